"""Granularity and accuracy of a clustering (Waltman, Boyack, Colavizza and van Eck 2020)."""

import numpy as np

from sciatlas.algorithms.arrays import Ints


def granularity(cluster_of: Ints) -> float:
    return float(len(cluster_of) / np.sum(np.bincount(cluster_of).astype(np.float64) ** 2))


class Relatedness:
    """Documents are related through groups: the two ends of a citation, an author's papers, those with one label.

    Each of a document's groups weighs the same, and spreads that weight evenly over its other members.
    """

    def __init__(self, documents: Ints, groups: Ints) -> None:
        _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        is_shared = sizes[group_of] > 1
        self._documents, self._groups = documents[is_shared], group_of[is_shared].astype(np.int64)
        self._others, self._counts = sizes[self._groups] - 1, np.bincount(self._documents)

    def __bool__(self) -> bool:
        return bool(len(self._documents))

    def accuracy(self, cluster_of: Ints) -> float:
        """The mean share of a document's relatedness that stays in its cluster, over those that have any."""
        pairs = self._groups << 32 | cluster_of[self._documents]
        _, pair_of, together = np.unique(pairs, return_inverse=True, return_counts=True)
        within = np.bincount(self._documents, (together[pair_of] - 1) / self._others)
        return float(np.mean(within[self._counts > 0] / self._counts[self._counts > 0]))
