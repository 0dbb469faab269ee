"""Clusters as nested circles that never overlap, with related ones side by side."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.graph import Graph

DIRECTIONS = np.exp(2j * np.pi * np.arange(60) / 60)
# As shares of a radius: the room around a circle on each level, and a parent's margin.
GAPS, MARGIN = (0.05, 0.04, 0.05), 0.04
# How much a circle seeks the middle, beside its relatives.
COMPACTNESS = 1.5


def nested_circles(graphs: Sequence[Graph], parents: Sequence[Ints], earlier: Sequence[Floats]) -> list[Floats]:
    """For each level, rows of x, y and radius. On the first level, a circle's area follows its size.

    `earlier` has x and y from the centre of the parent in the map before, or NaN.
    """
    radii: Floats = np.sqrt(graphs[0].sizes)
    offsets, all_radii = [], []
    for graph, parent_of, hints, gap in zip(
        graphs, [*parents, np.zeros(graphs[-1].nodes, int)], earlier, GAPS, strict=True
    ):
        links = graph.matrix
        order = np.lexsort((-radii, np.isnan(hints[:, 0]), parent_of))
        places, outer = np.zeros(graph.nodes, complex), []
        for family in np.split(order, np.flatnonzero(np.diff(parent_of[order])) + 1):
            ties = links[family][:, family] @ sparse.diags_array(1 / graph.sizes[family])
            places[family] = _packed(radii[family] * (1 + gap), ties, hints[family] @ np.array([1, 1j]))
            outer.append((np.abs(places[family]) + radii[family]).max() * (1 + MARGIN))
        offsets.append(places)
        all_radii.append(radii)
        radii = np.array(outer)
    for level in reversed(range(len(parents))):
        offsets[level] += offsets[level + 1][parents[level]]
    return [np.column_stack([at.real, at.imag, radius]) for at, radius in zip(offsets, all_radii, strict=True)]


def _packed(radii: Floats, ties: sparse.csr_array, hints: np.ndarray) -> np.ndarray:
    """One circle after another, each as near to its relatives as there is room. Places are complex numbers."""
    places = np.zeros(len(radii), complex)
    for new, hint in enumerate(hints):
        span = slice(*ties.indptr[new : new + 2])
        relatives, pull = ties.indices[span], ties.data[span] ** 2 * (ties.indices[span] < new)
        is_new = np.isnan(hint)
        aim = hint if not is_new else pull @ places[relatives] / pull.sum() if pull.any() else 0
        distances = _nearest_room(places[:new] - aim, radii[:new] + radii[new])
        spots, middle = (
            aim + distances * DIRECTIONS,
            np.average(places[: max(1, new)], weights=radii[: max(1, new)] ** 2),
        )
        places[new] = spots[np.argmin(distances**2 + is_new * COMPACTNESS * np.abs(spots - middle) ** 2)]
    return places - _centre(places, radii)


def _nearest_room(others: np.ndarray, clearance: Floats) -> Floats:
    """In each direction from 0, the first distance that is clear of all the others."""
    turned = others / DIRECTIONS[:, None]
    half = np.sqrt(np.maximum(0, clearance**2 - turned.imag**2))
    enters = np.where(half > 0, turned.real - half, np.inf)
    order = np.argsort(enters, axis=1)
    enters, leaves = (np.take_along_axis(it, order, 1) for it in (enters, turned.real + half))
    reached = np.maximum.accumulate(np.pad(leaves, ((0, 0), (1, 0))), axis=1)
    is_gap = np.pad(enters, ((0, 0), (0, 1)), constant_values=np.inf) >= reached
    return reached[np.arange(len(reached)), is_gap.argmax(axis=1)]


def _centre(places: np.ndarray, radii: Floats) -> complex:
    """Of nearly the smallest circle around them all, by ever smaller steps towards the farthest."""
    centre = complex(np.average(places, weights=radii**2))
    for step in range(10, 70 if len(places) > 1 else 0):
        far = np.argmax(np.abs(places - centre) + radii)
        centre += (places[far] - centre + radii[far] * np.exp(1j * np.angle(places[far] - centre))) / step
    return centre
