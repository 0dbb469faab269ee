// What the side panel says.
const clusterChoice = (pane, amount = (it) => count(it.size)) => (cluster) =>
  choice(cluster.label, amount(cluster), () => pane.choose(cluster), pane.fills[cluster.place]);

const paperEntry = (pane, withCluster) => (paper) => {
  const where = withCluster && element("button", { className: "muted", onclick: () => pane.choose(paper) }, `in ${paper.parent.label}`);
  return element("li", { ariaCurrent: paper === pane.chosen || null }, paperLine(paper), where);
};

function yearBars(years) {
  const known = Object.keys(years).map(Number);
  const last = Math.max(...known);
  const [first, most] = [Math.max(Math.min(...known), last - 79), Math.max(...Object.values(years))];
  const bar = (_, place) => {
    const papers = years[first + place] ?? 0;
    return element("i", { title: `${first + place}: ${count(papers)}`, style: `height: ${(100 * papers) / most}%` });
  };
  return [
    element("div", { className: "years", role: "img", ariaLabel: `Papers by year, ${first} to ${last}` }, Array.from({ length: last - first + 1 }, bar)),
    element("div", { className: "ends" }, element("span", {}, `${first}`), element("span", {}, `${last}`)),
  ];
}

function mapPanel(pane, topic) {
  const { facts, root, clusters, finest } = pane.atlas;
  const levels = [3, 2, 1].map((level) => count(clusters.filter((it) => it.level === level).length));
  const unplaced = Object.entries(facts.unplaced).map(([reason, papers]) => `${count(papers)} (${reason})`);
  const held = (it) => topic.shares[it.place] * it.labelled;
  const richest = topic ? finest.filter(held).sort((one, other) => held(other) - held(one)) : [];
  return [
    element("h2", {}, facts.name),
    note(`${counted(root.size, "paper")} from the network ${facts.network}, on three levels of ${levels[0]}, ${levels[1]} and ${levels[2]} clusters.`),
    unplaced.length && note(`Not placed: ${unplaced.join(", ")}.`),
    facts.papers_each &&
      note(`This page carries ${count(facts.papers_shown)} of the papers: the ${count(facts.papers_each)} most central of each finest cluster. The table map_members has them all.`),
    ...section(`Most papers on ${topic?.name}`, topic, listOf(richest, clusterChoice(pane, (it) => percent(topic.shares[it.place])), "", 8)),
    topic && pane.atlas.topics.least && note(`Shares under ${percent(pane.atlas.topics.least)} are left out, but for a topic's best clusters.`),
    ...section("Fields", true, listOf(root.children, clusterChoice(pane))),
  ];
}

function clusterPanel(pane, topic, light) {
  const { atlas, chosen } = pane;
  const cluster = chosen.level ? chosen : chosen.parent;
  const { terms, mesh, journals, years, central } = atlas.details[cluster.place];
  const trail = [];
  for (let above = cluster.parent; above; above = above.parent) trail.unshift(above);
  const papers = cluster.level > 1 ? central.map((place) => atlas.papers[place]) : atlas.papersOf(cluster);
  const facts = [counted(cluster.size, "paper"), `level ${cluster.level}, id ${cluster.cluster_id}`];
  if (cluster.growth !== null) facts.push(`growth ${cluster.growth.toFixed(1)}`);
  if (topic) facts.push(`${percent(topic.shares[cluster.place])} on ${topic.name}`);
  const link = (text, onclick) => element("button", { onclick }, text);
  return [
    element("p", { className: "trail" }, joined(trail.map((above) => link(above.label, () => pane.choose(above))), " › ")),
    element("h2", {}, cluster.label),
    note(facts.join(" · ")),
    ...section("This paper", !chosen.level, listOf(chosen.level ? [] : [chosen], paperEntry(pane), "papers")),
    ...section("Parts", cluster.level > 1, listOf(cluster.children, clusterChoice(pane))),
    ...section("Top terms", terms.length, element("p", {}, terms.join(", "))),
    ...section("MeSH", mesh.length, element("p", {}, joined(mesh.map((name) => link(name, () => light(name))), "; "))),
    ...section("Journals", journals.length, element("p", {}, journals.join("; "))),
    ...(Object.keys(years).length > 1 ? section("Years", true, ...yearBars(years)) : []),
    ...section(papers.length < cluster.size ? `The ${counted(papers.length, "most central paper")}` : "Papers, the most central first", papers.length, listOf(papers, paperEntry(pane), "papers")),
  ];
}

function searchPanel(pane, { topics, clusters, papers }, light) {
  const { papers_each: isBounded, papers_shown: shown } = pane.atlas.facts;
  return [
    !(topics.length || clusters.length || papers.length) && note("Nothing has all of these words."),
    ...section("MeSH topics to light", topics.length, listOf(topics, (it) => choice(it.name, count(it.size), () => light(it.name)), "topics", 6)),
    ...section("Clusters", clusters.length, listOf(clusters, clusterChoice(pane), "clusters", 12)),
    ...section("Papers", papers.length, listOf(papers, paperEntry(pane, true), "papers")),
    isBounded && note(`Only the ${count(shown)} papers that this page carries were searched.`),
  ];
}
