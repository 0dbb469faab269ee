// One map on a canvas, with its labels above it.
const FAMILY = getComputedStyle(document.body).fontFamily;
// By level, where 0 is a paper.
const [WEIGHTS, SIZES] = [[400, 600, 600, 700], [12, 12, 13, 14]];
const [LINE, MOST_LABELS, SMALLEST_LABELLED, DOT] = [16, 150, 9, 4];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Pane {
  constructor(figure, onChoice) {
    Object.assign(this, { figure, onChoice, stage: figure.querySelector(".stage"), labels: figure.querySelector(".labels") });
    this.pen = figure.querySelector("canvas").getContext("2d");
    new ResizeObserver(() => this.draw()).observe(this.stage);
    figure.querySelectorAll(".zoom button").forEach((button, out) => (button.onclick = () => this.#zoom(out ? 1 / 1.6 : 1.6)));
    this.stage.onkeydown = (event) => this.#onKey(event);
    this.#followPointer();
  }

  show(atlas, colour, lit) {
    this.figure.hidden = !atlas;
    if (atlas && atlas !== this.atlas) [this.chosen, this.view] = [atlas.root, this.#viewOf(atlas.root)];
    Object.assign(this, { atlas, lit, fills: atlas?.clusters.map(colour) });
    this.draw();
  }

  // Choose a cluster or a paper, and fly to `framed`.
  choose(item, framed = item.level ? item : item.parent) {
    const [from, to, started] = [this.view, this.#viewOf(framed), performance.now()];
    const duration = matchMedia("(prefers-reduced-motion)").matches ? 1 : 350;
    const flight = () => {
      if (this.flight !== flight) return;
      const eased = 1 - (1 - Math.min(1, (performance.now() - started) / duration)) ** 3;
      const between = (name) => from[name] + eased * (to[name] - from[name]);
      this.view = { x: between("x"), y: between("y"), reach: between("reach") };
      this.draw();
      if (eased < 1) requestAnimationFrame(flight);
    };
    Object.assign(this, { chosen: item, flight });
    requestAnimationFrame(flight);
    this.onChoice(this);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!this.atlas || !width) return;
    Object.assign(this, { width, height, scale: Math.min(width, height) / 2 / this.view.reach });
    Object.assign(this.pen.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    const named = [];
    this.#drawWithin(this.atlas.root, true, named);
    if (this.chosen.parent) this.#circle(this.chosen, null, "#1b2430", 2.5);
    this.#label(named);
  }

  #viewOf({ x, y, radius }) {
    return { x, y, reach: 1.04 * radius };
  }

  #onScreen({ x, y, radius }) {
    const { view, scale } = this;
    return [(x - view.x) * scale + this.width / 2, (y - view.y) * scale + this.height / 2, radius ? radius * scale : DOT];
  }

  // An open cluster gives way to its parts. The whole map shows its fields, however large one of them is.
  #isOpen(cluster) {
    return cluster.radius > 0.5 * this.view.reach && (this.view.reach < this.atlas.root.radius || this.chosen === cluster);
  }

  #circle(item, fill, stroke, width = 1) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(...this.#onScreen(item), 0, 2 * Math.PI);
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    if (stroke) Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
  }

  #drawWithin(parent, isOpen, named) {
    for (const item of parent.level > 1 ? parent.children : isOpen ? this.atlas.papersOf(parent) : []) {
      const [x, y, radius] = this.#onScreen(item);
      if (x < -radius || y < -radius || x > this.width + radius || y > this.height + radius) continue;
      const [opens, isLit] = [isOpen && item.level && this.#isOpen(item), !this.lit || this.lit.has(item)];
      this.pen.globalAlpha = (item.level > 1 ? 0.1 : opens ? 0.35 : 1) * (isLit ? 1 : 0.2);
      this.#circle(item, item.level ? this.fills[item.place] : "#33475b");
      this.pen.globalAlpha = 1;
      if (item.level > 1) this.#circle(item, null, item.level > 2 ? "#b4bcc7" : "#fff");
      if (item.level) this.#drawWithin(item, opens, named);
      if (isOpen && !opens && isLit && (!item.level || radius >= SMALLEST_LABELLED)) named.push(item);
    }
  }

  // The weightiest first. One that would cover another is tried higher and lower, then shortened, then left out.
  #label(items) {
    const [boxes, elements] = [[], []];
    const weight = (item) => (item === this.chosen ? Infinity : (item.size ?? 0));
    for (const item of items.sort((one, other) => weight(other) - weight(one)).slice(0, 3 * MOST_LABELS)) {
      const [x, y, radius] = this.#onScreen(item);
      const phrases = item.level ? item.label.split("; ") : [item.title.length > 44 ? `${item.title.slice(0, 42)}…` : item.title];
      const ways = [phrases, phrases.slice(0, 1)];
      const shifts = item.level ? [0, -0.4, 0.4, -0.7, 0.7].map((share) => share * radius) : [DOT + LINE / 2];
      const font = `${SIZES[item.level]}px/${LINE}px ${FAMILY}`;
      const widthOf = (line, row) => Object.assign(this.pen, { font: `${row ? 400 : WEIGHTS[item.level]} ${font}` }).measureText(line).width;
      const tries = ways.flatMap((lines) => {
        const [width, height] = [Math.max(...lines.map(widthOf)) + 8, LINE * lines.length];
        // At the edge it moves inwards, as far as its circle reaches.
        const left = clamp(clamp(x - width / 2, 0, this.width - width), x - width / 2 - radius, x - width / 2 + radius);
        return shifts.map((shift) => ({ lines, width, height, left, top: y + shift - height / 2 }));
      });
      const box = tries.find((it) => this.#fits(it, boxes));
      if (!box || boxes.push(box) > MOST_LABELS) continue;
      const element = Object.assign(document.createElement("div"), { textContent: box.lines.join("\n") });
      Object.assign(element.style, { font, width: `${box.width}px`, translate: `${box.left}px ${box.top}px` });
      element.style.setProperty("--weight", WEIGHTS[item.level]);
      elements.push(element);
    }
    this.labels.replaceChildren(...elements);
  }

  #fits({ left, top, width, height }, boxes) {
    const isApart = (it) => left >= it.left + it.width || it.left >= left + width || top >= it.top + it.height + 3 || it.top >= top + height + 3;
    return left >= 0 && top >= 0 && left + width <= this.width && top + height <= this.height && boxes.every(isApart);
  }

  // What a click at that point means: the first cluster on the way down that is not open, or a paper.
  #itemAt({ offsetX, offsetY }) {
    const holds = (item) => {
      const [x, y, radius] = this.#onScreen(item);
      return Math.hypot(x - offsetX, y - offsetY) <= radius + (item.level ? 0 : DOT);
    };
    let item = this.atlas.root;
    do {
      const part = (item.level > 1 ? item.children : this.atlas.papersOf(item)).find(holds);
      if (!part) break;
      item = part;
    } while (item.level && this.#isOpen(item));
    return item;
  }

  #zoom(factor, offsetX = this.width / 2, offsetY = this.height / 2) {
    const reach = clamp(this.view.reach / factor, 0.3, 2 * this.atlas.root.radius);
    const pull = 1 - reach / this.view.reach;
    this.#move((offsetX - this.width / 2) * pull, (offsetY - this.height / 2) * pull, reach);
  }

  #move(right, down, reach = this.view.reach) {
    [this.flight, this.view] = [null, { x: this.view.x + right / this.scale, y: this.view.y + down / this.scale, reach }];
    this.draw();
  }

  #followPointer() {
    let [last, dragged] = [null, 0];
    const { stage } = this;
    stage.onpointerdown = (event) => {
      [last, dragged] = [event, 0];
      stage.setPointerCapture(event.pointerId);
    };
    stage.onpointermove = (event) => {
      if (last) {
        const [right, down] = [last.clientX - event.clientX, last.clientY - event.clientY];
        [last, dragged] = [event, dragged + Math.hypot(right, down)];
        this.#move(right, down);
      } else {
        const item = this.#itemAt(event);
        stage.title = item.parent ? (item.title ?? `${item.label} (${counted(item.size, "paper")})`) : "";
      }
    };
    stage.onpointerup = (event) => {
      if (last && dragged < 5) this.choose(this.#itemAt(event));
      last = null;
    };
    stage.onpointercancel = () => (last = null);
    stage.onwheel = (event) => {
      event.preventDefault();
      this.#zoom(2 ** (-event.deltaY / (event.deltaMode ? 12 : 300)), event.offsetX, event.offsetY);
    };
  }

  #onKey(event) {
    const { chosen } = this;
    const partsOf = (cluster) => (cluster.level > 1 ? cluster.children : this.atlas.papersOf(cluster));
    const [right, down] = ARROWS[event.key] ?? [];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (right !== undefined && event.shiftKey) {
      this.#move(80 * right, 80 * down);
    } else if (right !== undefined && chosen.parent) {
      // The nearest sibling that way, or else the next in the list, so that each can be reached.
      const siblings = partsOf(chosen.parent);
      const ahead = ({ x, y }) => (x - chosen.x) * right + (y - chosen.y) * down;
      const cost = (it) => Math.hypot(it.x - chosen.x, it.y - chosen.y) ** 3 / ahead(it) ** 2;
      const nearest = siblings.filter((it) => ahead(it) > 0).sort((one, other) => cost(one) - cost(other))[0];
      this.choose(nearest ?? siblings[(siblings.indexOf(chosen) + 1) % siblings.length], chosen.parent);
    } else if (right !== undefined || event.key === "Enter") {
      if (chosen.level) this.choose(partsOf(chosen)[0], chosen);
      else if (paperAddress(chosen)) open(paperAddress(chosen), "_blank", "noopener");
    } else if (event.key === "Escape" || event.key === "Backspace") {
      const above = chosen.parent ?? chosen;
      this.choose(above, above.parent ?? above);
    } else if ("+=-".includes(event.key)) {
      this.#zoom(event.key === "-" ? 1 / 1.6 : 1.6);
    } else {
      return;
    }
    event.preventDefault();
  }
}
