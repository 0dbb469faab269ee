"""Merging small clusters into their neighbours (Waltman and van Eck 2012)."""

import heapq

import numpy as np

from sciatlas.algorithms.arrays import Ints
from sciatlas.algorithms.compiling import compiled
from sciatlas.algorithms.graph import Graph
from sciatlas.algorithms.leiden import contracted, renumbered
from sciatlas.algorithms.leiden_phases import Arrays


def without_small_clusters(graph: Graph, membership: Ints, min_size: int) -> Ints:
    """Each node's cluster, numbered without gaps. A small cluster stays only if no edge leaves it."""
    cluster_of, clusters = renumbered(membership)
    return renumbered(_merge(contracted(graph, cluster_of, clusters).arrays, min_size))[0][cluster_of]


@compiled
def _merge(graph: Arrays, min_size: int) -> Ints:
    """The lightest cluster joins the neighbour with the most weight to it per document, until none is left to."""
    starts, others, weights, _ = graph
    sizes, count = graph[3].astype(np.int64), len(starts) - 1
    # The members of a cluster are a chain that starts at the node that it is named after.
    cluster_of, following, last = np.arange(count), np.full(count, -1), np.arange(count)
    ties = np.zeros(count)
    waiting = [(sizes[node], node) for node in range(count) if sizes[node] < min_size]
    heapq.heapify(waiting)
    while waiting:
        size, small = heapq.heappop(waiting)
        if cluster_of[small] != small or sizes[small] != size:
            continue
        members, tied = [small], [small]
        while following[members[-1]] >= 0:
            members.append(following[members[-1]])
        for node in members:
            for edge in range(starts[node], starts[node + 1]):
                other = cluster_of[others[edge]]
                if other != small and sizes[other]:
                    if not ties[other]:
                        tied.append(other)
                    ties[other] += weights[edge]
        best, strongest = small, 0.0
        for other in tied[1:]:
            strength, ties[other] = ties[other] / sizes[other], 0
            if strength > strongest:
                best, strongest = other, strength
        if best != small:
            for node in members:
                cluster_of[node] = best
            following[last[best]], last[best] = small, last[small]
            sizes[best] += size
            if size and sizes[best] < min_size:
                heapq.heappush(waiting, (sizes[best], best))
    return cluster_of
