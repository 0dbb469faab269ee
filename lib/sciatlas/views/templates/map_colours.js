// One scale for all maps that are shown: its legend, and for each map a function from a cluster to its colour.
function colouring(mode, atlases, topics) {
  const finest = atlases.flatMap((atlas) => atlas.finest);
  const scale = (title, ends, position) => ({
    title,
    ends,
    ramp: RAMPS[mode],
    colours: atlases.map((_, side) => (cluster) => {
      const at = position(cluster, side);
      return at === null ? BLANK : onRamp(RAMPS[mode], at);
    }),
  });
  const without = (title) => ({ title, colours: atlases.map(() => () => BLANK) });

  if (mode === "year") {
    const years = finest.map((it) => it.mean_year).filter(Boolean).sort((one, other) => one - other);
    if (years[0] === years.at(-1)) return without(years.length ? `All papers are of ${years[0]}.` : "No paper has a year.");
    const first = Math.floor(years[Math.floor(0.02 * years.length)]);
    const last = Math.max(first + 1, Math.ceil(years[Math.floor(0.98 * years.length)]));
    return scale("Mean year", [first, last], (it) => it.mean_year && (it.mean_year - first) / (last - first));
  }
  if (mode === "growth") {
    const since = atlases[0].facts.recent_from;
    if (!since) return without("Growth needs papers of two years or more.");
    const position = ({ growth }) => (growth === null ? null : 0.5 + Math.log(growth) / Math.log(9));
    return scale(`Papers since ${since}, against the whole map`, ["a third", "the same", "3 times"], position);
  }
  if (mode === "topic") {
    if (!topics) return without(atlases[0].topics.all.length ? "Search for a MeSH topic to light it." : "No paper has a label.");
    const most = Math.max(...topics.map(({ shares }) => shares.reduce((one, other) => Math.max(one, other))));
    const position = (cluster, side) => topics[side].shares[cluster.place] / most || null;
    return scale(`${topics[0].name}: share of the labelled papers`, ["0%", percent(most)], position);
  }
  return { colours: atlases.map(() => (cluster) => cluster.colour) };
}
