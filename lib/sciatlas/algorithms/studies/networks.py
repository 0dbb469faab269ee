"""Communities and places for the nodes of a weighted network."""

import random
from typing import Any

import numpy as np

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.graph import Edges
from sciatlas.algorithms.leiden import numbered_by_size

LEIDEN_ITERATIONS, STRONGEST_LINKS = 3, 3


def communities(nodes: int, edges: Edges, seed: int) -> Ints:
    """Leiden under modularity, which needs no resolution to suit the network. Numbered from 1 by size."""
    found = _network(nodes, edges, seed).community_leiden("modularity", edges[2].data, n_iterations=LEIDEN_ITERATIONS)
    return numbered_by_size(np.array(found.membership)) + 1


def spring_places(nodes: int, edges: Edges, seed: int) -> Floats:
    """Rows of x and y, for some hundred nodes."""
    weights = np.zeros((nodes, nodes))
    weights[edges[0], edges[1]] = weights[edges[1], edges[0]] = edges[2]
    # With all of its links, a dense network would shrink to one ball.
    weakest = np.sort(weights, axis=1)[:, -min(nodes, STRONGEST_LINKS), None]
    is_strong = (weights >= weakest) & (weights > 0)
    first, second = np.nonzero(np.triu(is_strong | is_strong.T))
    places = np.array(_network(nodes, (first, second), seed).layout_fruchterman_reingold(niter=1000, grid=False).coords)
    # Unlinked nodes fly far out. They are drawn in, so that the others have room.
    places -= np.median(places, axis=0)
    distances = np.hypot(*places.T)
    even = np.sqrt((np.searchsorted(np.sort(distances), distances) + 0.5) / nodes)
    return centred(places * (even / np.maximum(distances, 1e-9))[:, None])


def centred(places: Floats) -> Floats:
    """From -1 to 1, and wider than tall."""
    places = places - places.mean(axis=0)
    places = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return np.round(places / (np.abs(places).max() or 1), 4)


def _network(nodes: int, edges: Edges | tuple[Ints, Ints], seed: int) -> Any:
    import igraph

    igraph.set_random_number_generator(random.Random(seed))
    return igraph.Graph(nodes, zip(edges[0].tolist(), edges[1].tolist(), strict=True))
