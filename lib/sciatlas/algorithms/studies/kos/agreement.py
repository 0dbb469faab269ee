"""How well a tree of terms agrees with MeSH's, beside the same tree with its terms shuffled."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.studies.kos.tree import Tree

MOST_TERMS, SHUFFLES = 2000, 10
FEWEST_TERMS = 10


def agreement(
    tree: Tree, cluster_of: Ints, tree_numbers: Sequence[Collection[str]], seed: int
) -> dict[str, float | None]:
    """By place: each term's cluster, and its descriptor's tree numbers, if any. Empty if too few have one."""
    random = np.random.default_rng(seed)
    known = np.flatnonzero([bool(own) and cluster >= 0 for own, cluster in zip(tree_numbers, cluster_of, strict=True)])
    if len(known) < FEWEST_TERMS:
        return {}
    places = np.sort(random.permutation(known)[:MOST_TERMS])
    steps = [[number.split(".") for number in tree_numbers[place]] for place in places]
    are_kin = _shared([{tuple(it[:2]) for it in own} for own in steps]) > 0
    shared = _shared([{tuple(it[:depth]) for it in own for depth in range(1, len(it) + 1)} for own in steps])
    in_mesh = 2 * shared / (shared.diagonal() + shared.diagonal()[:, None])
    similarity_of_join = tree.similarities[np.argsort(tree.joins)]
    in_tree = np.array([similarity_of_join[tree.joins_with(place)[places]] for place in places])
    together = (cluster_of[places] == cluster_of[places, None]) & ~np.eye(len(places), dtype=bool)
    has_company, pairs = together.any(axis=1), np.triu_indices(len(places), 1)

    def figures(order: Ints) -> tuple[float, float]:
        kin = (are_kin[np.ix_(order, order)] & together).sum(axis=1)[has_company] / together.sum(axis=1)[has_company]
        with np.errstate(invalid="ignore"):
            correlation = np.corrcoef(in_tree[pairs], in_mesh[order[pairs[0]], order[pairs[1]]])[0, 1]
        return kin.mean() if len(kin) else np.nan, correlation

    found = figures(np.arange(len(places)))
    shuffled = np.mean([figures(random.permutation(len(places))) for _ in range(SHUFFLES)], axis=0)
    names = ("kinship", "correlation", "kinship_shuffled", "correlation_shuffled")
    return {name: None if np.isnan(it) else float(it) for name, it in zip(names, (*found, *shuffled), strict=True)}


def _shared(nodes: list[set[tuple[str, ...]]]) -> Floats:
    """How many nodes each two terms have in common."""
    from sklearn.preprocessing import MultiLabelBinarizer

    holds = sparse.csr_array(MultiLabelBinarizer(sparse_output=True).fit_transform(nodes), dtype=np.float64)
    return (holds @ holds.T).toarray()
