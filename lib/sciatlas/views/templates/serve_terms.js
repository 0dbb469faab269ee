// One group of terms: its chips, and a box that completes what is typed.
import { fetched, remover } from "./serve_parts.js";

const PAUSE_MS = 80;

export function termBox(number, onchange) {
  let [terms, offers, active, tagKind, timer] = [[], [], -1, "tag"];
  const chips = element("span", { className: "chips" });
  const list = element("ul", { className: "offers", id: `offers-${number}`, role: "listbox", hidden: true });
  const input = element("input", { role: "combobox", ariaLabel: `Terms of group ${number}`, ariaAutoComplete: "list", autocomplete: "off", spellcheck: false });
  input.setAttribute("aria-controls", list.id);
  const box = element("div", { className: "box", onclick: () => input.focus() }, chips, input, list);

  function activate(place) {
    active = place;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function offer(given) {
    offers = given;
    const option = ({ name, is_tag: isTag, papers }, place) => {
      const about = papers ? `${isTag ? tagKind : "term"} of ${counted(papers, "paper")}` : "as typed";
      return element("li", { role: "option", id: `${list.id}-${place}`, onclick: () => add(name) }, element("span", {}, name), element("small", {}, about));
    };
    list.replaceChildren(...offers.map(option));
    list.hidden = !offers.length;
    input.ariaExpanded = !list.hidden;
    activate(-1);
  }

  function close() {
    clearTimeout(timer);
    timer = null;
    offer([]);
  }

  function add(term) {
    input.value = "";
    close();
    if (term && !terms.includes(term)) onchange([...terms, term]);
  }

  function complete() {
    const text = input.value.trim();
    if (!text) return close();
    clearTimeout(timer);
    activate(-1);
    const own = setTimeout(async () => {
      const known = await fetched(`completions.json?${new URLSearchParams({ text })}`).catch(() => []);
      const asTyped = known.some(({ name }) => name.toLowerCase() === text.toLowerCase()) ? [] : [{ name: text }];
      if (timer === own) offer([...known, ...asTyped].filter(({ name }) => !terms.includes(name)));
    }, PAUSE_MS);
    timer = own;
  }

  input.oninput = complete;
  input.onblur = close;
  // A click on an offer must not take the focus, which would close the list before the click lands.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    // The arrows pass through the typed text, at -1, between the last offer and the first.
    if (step && offers.length) activate(((active + step + offers.length + 2) % (offers.length + 1)) - 1);
    else if (step) complete();
    else if (event.key === "Enter") add(offers[active]?.name ?? input.value.trim());
    else if (event.key === "Escape") close();
    else if (event.key === "Backspace" && !input.value && terms.length && !event.repeat) onchange(terms.slice(0, -1));
    else return;
    event.preventDefault();
  };

  function show(shown, matches, tags) {
    [terms, tagKind] = [shown, { keywords: "keyword", labels: "label" }[tags] ?? tags];
    const chip = (term, place) => {
      const papers = matches.get(term);
      const amount = papers !== undefined && element("small", { title: `Matches ${counted(papers, "paper")}` }, count(papers));
      const remove = remover(term, () => onchange(terms.filter((it) => it !== term)));
      const made = element("span", { className: papers === 0 ? "chip nothing" : "chip" }, element("span", {}, term), amount, remove);
      return place ? [element("span", { className: "or" }, "or"), made] : made;
    };
    chips.replaceChildren(...terms.flatMap(chip));
    input.placeholder = terms.length ? "or …" : "Type a term, and press Enter";
  }

  close();
  return { node: element("div", { className: "terms" }, box), input, show };
}
