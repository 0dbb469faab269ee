"""How near papers are to a core collection: by their vectors, by their tags, and by both (Zhang et al. 2020)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sciatlas.algorithms.arrays import Floats, Ints

# The semantic score where a vector is missing, which loses to every cosine.
NO_SCORE = -np.inf
# Few enough rows to stay in the processor's cache between being gathered and being multiplied.
BLOCK = 128


@dataclass(frozen=True)
class Rankings:
    """Three scores for each found paper, and for each score the papers' positions with the best first."""

    semantic: Floats
    mesh: Floats
    dominated: Ints
    by_semantic: Ints
    by_mesh: Ints
    by_dominated: Ints


def rankings(semantic: Floats, mesh: Floats) -> Rankings:
    """Ties go by the semantic score, then by position."""
    dominated = dominated_counts(semantic, mesh)
    by_semantic = np.argsort(-semantic, kind="stable")
    by_mesh, by_dominated = (by_semantic[np.argsort(-it[by_semantic], kind="stable")] for it in (mesh, dominated))
    return Rankings(semantic, mesh, dominated, by_semantic, by_mesh, by_dominated)


def unit_vectors(vectors: Floats) -> Floats:
    """A row that is zero or not finite becomes zero, which stands for no vector."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
    is_usable = np.isfinite(lengths) & (lengths > 0)
    return np.divide(vectors, lengths, out=np.zeros(vectors.shape, np.float32), where=is_usable)


def semantic_scores(units: Floats, core: Ints, found: Ints) -> Floats:
    """The cosine of each found row of `units` with the mean of the core's rows."""
    (centre,) = unit_vectors(units[np.sort(core)].sum(axis=0, keepdims=True))
    scores = np.full(len(found), NO_SCORE, np.float32)
    for start in range(0, len(found) if centre.any() else 0, BLOCK):
        block = units[found[start : start + BLOCK]]
        # Unlike BLAS, this sums every row in the same order, so that equal vectors tie.
        cosines = np.einsum("ij,j->i", block, centre).clip(-1, 1)
        zeros = np.flatnonzero(cosines == 0)
        cosines[zeros[~block[zeros].any(axis=1)]] = NO_SCORE
        scores[start : start + BLOCK] = cosines
    return scores


def mesh_grades(tags: sparse.csr_array, core: Ints, found: Ints) -> Floats:
    """The share of the core's tags that each found paper has. `tags` has a row of flags for each paper."""
    in_core = np.zeros(tags.shape[1], np.int32)
    in_core[tags[core].indices] = 1
    return (tags @ in_core)[found] / max(in_core.sum(), 1)


def dominated_counts(first: Floats, second: Floats) -> Ints:
    """How many others each item dominates: it is no worse on both scores, and better on one.

    In the order of `first`, an item dominates the earlier ones with a lower `second`. A radix sort by the rank of
    `second` meets each such pair once, at the highest bit in which the two differ, so this takes n log n.
    """
    order = np.lexsort((second, first))
    levels = np.unique(second, return_inverse=True)[1]
    counts = np.zeros(len(order), np.int64)
    for bit in reversed(range(int(levels.max(initial=0)).bit_length())):
        leading = levels[order] >> bit
        is_low = leading & 1 == 0
        lows_before = np.cumsum(is_low) - is_low
        counts[order] += np.where(is_low, 0, lows_before - lows_before[_run_starts(leading >> 1)])
        order = np.concatenate([order[is_low], order[~is_low]])
    # Those that tie on `second` now lie together, still in the order of `first`.
    level_starts = _run_starts(levels[order])
    counts[order] += np.maximum(_run_starts(first[order]) - level_starts, 0)
    return counts


def _run_starts(values: Ints | Floats) -> Ints:
    """For each value, where its run of equal values begins."""
    return np.maximum.accumulate(np.where(values != np.roll(values, 1), np.arange(len(values)), 0))
