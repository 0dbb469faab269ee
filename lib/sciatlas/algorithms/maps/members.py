"""What stands out in a cluster: its most central documents, and its strongest links."""

import numpy as np

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.compiling import compiled
from sciatlas.algorithms.graph import Edges, Graph
from sciatlas.algorithms.leiden_phases import Arrays


def ranks_within(groups: Ints, values: Floats) -> Ints:
    """From 1 for each group's highest value. The first of equals wins."""
    order = np.lexsort((-values, groups))
    ranks = np.empty(len(groups), np.int32)
    ranks[order] = np.arange(1, len(groups) + 1) - np.searchsorted(groups[order], groups[order])
    return ranks


def central_ranks(graph: Graph, cluster_of: Ints, documents: Ints) -> Ints:
    return ranks_within(cluster_of[documents], _weight_within(graph.arrays, cluster_of)[documents])


def strongest_links(graph: Graph, count: int) -> Edges:
    """Each edge, once, that is among that many strongest of either end."""
    own = np.repeat(np.arange(graph.nodes), np.diff(graph.starts))
    chosen = np.flatnonzero(ranks_within(own, graph.weights) <= count)
    lower, higher = np.sort([own[chosen], graph.others[chosen]], axis=0)
    once = np.unique(lower * graph.nodes + higher, return_index=True)[1]
    return lower[once], higher[once], graph.weights[chosen[once]]


@compiled
def _weight_within(graph: Arrays, cluster_of: Ints) -> Floats:
    starts, others, weights, _ = graph
    within = np.zeros(len(cluster_of))
    for node in range(len(cluster_of)):
        for edge in range(starts[node], starts[node + 1]):
            within[node] += weights[edge] * (cluster_of[others[edge]] == cluster_of[node])
    return within
