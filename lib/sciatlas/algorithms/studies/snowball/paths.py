"""Search path counts and the main path of a citation network (Batagelj 2003). Counts are kept as logarithms."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.compiling import compiled

# Equal counts must tie, however their logarithms were rounded.
DIGITS = 9


@dataclass(frozen=True)
class SearchPaths:
    # For each paper, the natural logarithm of the sum of the counts on its edges.
    weights: Floats
    # The papers on the path whose edges have the highest sum, from the cited to the citing.
    main_path: list[int]


def without_cycles(papers: int, citing: Ints, cited: Ints) -> tuple[Ints, Ints, Ints]:
    """The edges, and the papers that have a preprint. Preprints are numbered from `papers`.

    A paper on a cycle cites its preprint. The cycle's other papers cite the preprint in its place, and the preprint
    has its references that lead out of the cycle.
    """
    is_edge = citing != cited
    graph = sparse.csr_array((np.ones(is_edge.sum(), bool), (citing[is_edge], cited[is_edge])), (papers, papers))
    citing, cited = graph.tocoo().coords
    part = connected_components(graph, connection="strong")[1]
    twinned = np.flatnonzero(np.bincount(part)[part] > 1)
    preprint = np.arange(papers)
    preprint[twinned] = papers + np.arange(len(twinned))
    is_inside = part[citing] == part[cited]
    tails, heads = np.where(is_inside, citing, preprint[citing]), np.where(is_inside, preprint[cited], cited)
    return np.concatenate([tails, twinned]), np.concatenate([heads, preprint[twinned]]), twinned


def search_paths(papers: int, citing: Ints, cited: Ints) -> SearchPaths:
    import igraph

    tails, heads, twinned = without_cycles(papers, citing, cited)
    owner = np.concatenate([np.arange(papers), twinned])
    nodes = len(owner)
    place = np.argsort(igraph.Graph(nodes, np.column_stack([tails, heads]), directed=True).topological_sorting())
    order = np.lexsort((heads, place[tails]))
    tails, heads = tails[order], heads[order]
    firsts, lasts = (np.flatnonzero(np.bincount(ends, minlength=nodes) == 0) for ends in (heads, tails))
    source, sink = nodes, nodes + 1
    tails = np.concatenate([np.full(len(firsts), source), tails, lasts])
    heads = np.concatenate([firsts, heads, np.full(len(lasts), sink)])

    counts = _paths_from(source, tails, heads, nodes + 2)[tails]
    counts += _paths_from(sink, heads[::-1].copy(), tails[::-1].copy(), nodes + 2)[heads]
    # A paper and its preprint are one, so the edge between them is none of its edges.
    owner = np.append(owner, [papers, papers + 1])
    between, weights = owner[tails] != owner[heads], np.full(papers + 2, -np.inf)
    for ends in (tails, heads):
        np.logaddexp.at(weights, owner[ends[between]], counts[between])

    before, path = _best_before(tails, heads, np.where(between, counts, -np.inf), nodes + 2), [sink]
    while path[-1] != source:
        path.append(before[path[-1]])
    return SearchPaths(weights[:papers].round(DIGITS), list(dict.fromkeys(owner[path[1:-1]].tolist())))


@compiled
def _paths_from(start: int, tails: Ints, heads: Ints, nodes: int) -> Floats:
    """An edge comes after all that lead to its tail."""
    paths = np.full(nodes, -np.inf)
    paths[start] = 0
    for edge in range(len(tails)):
        paths[heads[edge]] = np.logaddexp(paths[heads[edge]], paths[tails[edge]])
    return paths


@compiled
def _best_before(tails: Ints, heads: Ints, counts: Floats, nodes: int) -> Ints:
    best, before = np.full(nodes, -np.inf), np.full(nodes, -1)
    for edge in range(len(tails)):
        total = np.logaddexp(best[tails[edge]], counts[edge])
        if total > best[heads[edge]] + 10.0**-DIGITS:
            best[heads[edge]], before[heads[edge]] = total, tails[edge]
    return before
