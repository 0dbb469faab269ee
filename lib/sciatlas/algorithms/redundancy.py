"""Groups of topics that hold nearly the same documents."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse import csgraph

from sciatlas.algorithms.arrays import Ints


def redundant_groups(topics: Sequence[Ints], threshold: float) -> Ints:
    """A group number for each topic, by complete linkage: all pairs in a group have Jaccard >= threshold.

    Of equally similar pairs, the one that comes first in `topics` is the closer.
    """
    similar = _jaccard(topics, threshold)
    count, groups = csgraph.connected_components(similar, directed=False)
    # Complete linkage never joins two components, and each is small enough for a dense matrix.
    for component in np.flatnonzero(np.bincount(groups) > 2):
        members = np.flatnonzero(groups == component)
        pairs = similar[members][:, members].toarray()[np.triu_indices(len(members), 1)]
        ranks = np.argsort(np.argsort(-pairs, kind="stable"))
        tree = hierarchy.linkage(ranks.astype(float), "complete")
        groups[members] = count + hierarchy.fcluster(tree, np.count_nonzero(pairs) - 0.5, "distance")
        count = groups.max() + 1
    return groups


def _jaccard(topics: Sequence[Ints], threshold: float) -> sparse.csr_array:
    sizes = np.array([len(topic) for topic in topics])
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    membership = sparse.csr_array((np.ones(offsets[-1], np.int32), np.concatenate(topics), offsets))
    shared = (membership @ membership.T).tocoo()
    jaccard = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)
    close = jaccard >= threshold
    return sparse.csr_array((jaccard[close], (shared.row[close], shared.col[close])), shape=shared.shape)
