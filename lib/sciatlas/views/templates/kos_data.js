// The vocabulary as objects. A tree's leaves stand in a row, and a branch is a run of them.
const leaves = byRow(data.leaves);
const trees = Map.groupBy(leaves, (leaf) => leaf.kind);
const clusters = new Map(data.clusters.map((it) => [it.cluster_id, Object.assign(it, { children: [], leaves: [] })]));
const commonestFirst = (terms) => terms.toSorted((one, other) => other.listed - one.listed || other.papers - one.papers);
for (const cluster of clusters.values()) (cluster.parent = clusters.get(cluster.parent_id))?.children.push(cluster);
for (const leaf of commonestFirst(leaves)) (leaf.cluster = clusters.get(leaf.cluster_id))?.leaves.push(leaf);
const superclusters = Map.groupBy([...clusters.values()].filter((it) => !it.parent), (it) => it.kind);
for (const own of superclusters.values()) own.forEach((it, place) => (it.group = place + 1));
const colourOf = (cluster) => groupColour(cluster && (cluster.parent ?? cluster).group);
const finestOf = (kind) => (superclusters.get(kind) ?? []).flatMap((it) => it.children);

function halvesOf(branch) {
  const last = branch.slice(0, -1).reduce((latest, leaf, place) => (leaf.merge > branch[latest].merge ? place : latest), 0);
  return [branch.slice(0, last + 1), branch.slice(last + 1)];
}

// Null at the root.
function branchAbove(branch) {
  const row = trees.get(branch[0].kind);
  let [first, last] = [branch[0].position, branch.at(-1).position];
  const merge = Math.min(row[first - 1]?.merge ?? Infinity, row[last].merge ?? Infinity);
  if (merge === Infinity) return null;
  while (first > 0 && row[first - 1].merge <= merge) first--;
  while (last < row.length - 1 && row[last].merge <= merge) last++;
  return row.slice(first, last + 1);
}

// The terms by which a curation file finds a branch again: the commonest of each half, and of each cluster.
function anchorsOf(branch) {
  const parts = [...halvesOf(branch), ...Map.groupBy(branch, (it) => it.cluster).values()];
  return [...new Set(parts.map((part) => commonestFirst(part)[0].term))];
}

// A spreadsheet would run a cell that starts with a sign. Terms are found without their punctuation.
const curationLine = (action, terms, name = "") => `${action},"${terms.join("; ").replace(/^[=+@-]+/, "").replaceAll('"', '""')}",${name}`;
