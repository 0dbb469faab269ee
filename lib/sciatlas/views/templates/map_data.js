// One map's data. Each part is parsed when it is first needed.

class Atlas {
  #parts = {};

  constructor(name) {
    this.name = name;
    this.facts = this.#part("outline");
    this.clusters = byRow(this.facts.clusters);
    this.root = { level: 4, label: name, x: 0, y: 0, radius: 0, size: 0, children: [] };
    for (const cluster of this.clusters) {
      cluster.children = [];
      cluster.parent = this.clusters[cluster.parent] ?? this.root;
      cluster.parent.children.push(cluster);
    }
    for (const field of this.root.children) {
      this.root.size += field.size;
      this.root.radius = Math.max(this.root.radius, Math.hypot(field.x, field.y) + field.radius);
    }
    this.finest = this.clusters.filter((cluster) => cluster.level === 1);
  }

  #part(part, shape = (data) => data) {
    const block = () => document.querySelector(`script[data-map="${CSS.escape(this.name)}"][data-part="${part}"]`);
    return (this.#parts[part] ??= shape(JSON.parse(block().textContent)));
  }

  get details() {
    return this.#part("details", byRow);
  }

  // The most central paper lies in the middle of its cluster, and the others wind outwards.
  get papers() {
    return this.#part("papers", ({ place, ...columns }) => {
      const papers = byRow(columns);
      for (const cluster of this.finest) cluster.papers = [];
      for (const paper of papers) (paper.parent = this.clusters[place[paper.place]]).papers.push(paper);
      for (const { papers: own, x, y, radius } of this.finest) {
        own.forEach((paper, rank) => {
          const [reach, angle] = [0.88 * radius * Math.sqrt(rank / own.length), rank * 2.39996];
          Object.assign(paper, { level: 0, x: x + reach * Math.cos(angle), y: y + reach * Math.sin(angle) });
        });
      }
      return papers;
    });
  }

  papersOf(cluster) {
    return this.papers && cluster.papers;
  }

  get topics() {
    return this.#part("topics", ({ least, bits, ...columns }) => ({ least, bits, all: byRow(columns) }));
  }

  // A topic with its share of each cluster's labelled papers, by the cluster's place.
  topic(name) {
    const { all, bits } = this.topics;
    const found = all.find((topic) => topic.name === name);
    const bytes = Uint8Array.from(atob(found?.shares ?? ""), (letter) => letter.charCodeAt(0));
    const [shares, steps] = [new Float32Array(this.clusters.length), 2 ** bits - 1];
    for (const packed of new Uint32Array(bytes.buffer)) shares[packed >>> bits] = (packed & steps) / steps;
    return { name, size: found?.size ?? 0, shares };
  }

  // Purity and NSC at half of the topic's papers. Null if the page carries too few of its shares.
  concentration({ size, shares }) {
    const held = this.finest.map(({ place, labelled }) => [Math.round(shares[place] * labelled), labelled]);
    let [found, papers, clusters] = [0, 0, 0];
    for (const [own, labelled] of held.sort((one, other) => other[0] - one[0] || one[1] - other[1])) {
      if (!own) break;
      [found, papers, clusters] = [found + own, papers + labelled, clusters + 1];
      if (2 * found >= size) return { purity: found / papers, clusters };
    }
    return null;
  }

  search(query) {
    const words = plain(query).split(/\s+/);
    const among = (items, text) =>
      items.filter((item) => ((item.text ??= plain(text(item))), words.every((word) => item.text.includes(word))));
    const first = (items, name) => {
      const fit = (item) => (plain(name(item)) === words.join(" ")) + words.every((it) => plain(name(item)).includes(it));
      return items.map((item) => [fit(item), item]).sort((one, other) => other[0] - one[0]).map((pair) => pair[1]);
    };
    return {
      topics: first(among(this.topics.all, (it) => `${it.name} ${it.numbers ?? ""}`), (it) => it.name),
      clusters: first(among(this.clusters, (it) => `${it.label} ${this.details[it.place].terms}`), (it) => it.label),
      papers: among(this.papers, (it) => `${it.title} ${it.doc_id} ${it.doi ?? ""}`),
    };
  }
}
