"""What papers' mentions say of the clusters. A matrix of mentions has a row for each paper and a column for each id."""

import numpy as np
from scipy import sparse

from sciatlas.algorithms.arrays import Flags, Floats, Ints

FEATURES = 10


def combinations(mentions: sparse.csr_array, is_method: Flags, weights: Floats | Ints) -> sparse.coo_array:
    """Keywords x methods: equation 1 of Huangfu, Zeng and Wang, summed over the papers."""
    keywords, methods = (mentions @ sparse.diags_array(it.astype(np.float64)) for it in (~is_method, is_method))
    pairs = np.maximum(keywords.sum(axis=1) * methods.sum(axis=1), 1)
    found = (keywords.T @ (sparse.diags_array(weights / pairs) @ methods)).tocoo()
    found.eliminate_zeros()
    return found


def coverage(mentions: sparse.csr_array, papers: Ints) -> Floats:
    """The share of these papers that mention each cluster."""
    return np.bincount(mentions[papers].indices, minlength=mentions.shape[1]) / len(papers)


def features(shares: Floats, differences: Floats, order_by: Floats, is_method: Flags) -> list[dict[str, object]]:
    order = np.argsort(-order_by, kind="stable")
    order = order[order_by[order] > 0]
    first = np.concatenate([order[is_method[order] == kind][:FEATURES] for kind in (False, True)])
    return [{"cluster_id": int(it), "coverage": shares[it], "difference": differences[it]} for it in first]
