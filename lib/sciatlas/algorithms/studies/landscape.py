"""From the co-occurrences of terms to their similarities, communities and places (Zhang et al. 2020)."""

from dataclasses import dataclass

import numpy as np

from sciatlas.algorithms.arrays import Flags, Floats, Ints
from sciatlas.algorithms.studies.networks import centred, communities, spring_places

NEIGHBOURS = 12
# With fewer terms, t-SNE has too few neighbours to go by.
FEWEST_FOR_TSNE = 100


@dataclass(frozen=True)
class Landscape:
    community: Ints
    places: Floats
    # The pairs that occur together.
    first: Ints
    second: Ints
    similarity: Floats
    is_near: Flags


def salton(together: Floats) -> Floats:
    """The cosine between each two rows. Sums of whole numbers are exact, so no processor changes it."""
    products = together @ together.T
    lengths = np.sqrt(products.diagonal())
    products /= lengths[:, None]
    products /= lengths
    return np.minimum(products, 1, out=products)


def landscape(together: Floats, seed: int) -> Landscape:
    """`together` counts the papers of each pair of terms, and on its diagonal those of each term."""
    terms, similar = len(together), salton(together)
    np.fill_diagonal(similar, 0)
    is_near = np.zeros(similar.shape, np.bool_)
    for term, (row, counts) in enumerate(zip(similar, together, strict=True)):
        met = np.flatnonzero(row * counts)
        is_near[term, met[np.argsort(-row[met], kind="stable")[:NEIGHBOURS]]] = True
    is_near |= is_near.T
    # Nearly all pairs are somewhat alike, and their sum would drown the communities.
    ends = np.nonzero(np.triu(is_near))
    near = (ends[0], ends[1], similar[ends])
    places = spring_places(terms, near, seed) if terms < FEWEST_FOR_TSNE else _embedded(similar, seed)
    first, second = (it.astype(np.int32) for it in np.nonzero(np.triu(together > 0, 1)))
    return Landscape(
        communities(terms, near, seed), places, first, second, similar[first, second], is_near[first, second]
    )


def places_of(units: Floats, seed: int) -> Floats:
    """By t-SNE, for some hundred vectors."""
    if len(units) < 3:
        return np.array([[-1.0, 0], [1, 0]])[: len(units)]
    return _embedded(np.minimum(units @ units.T, 1), seed)


def _embedded(similar: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    distances = np.sqrt(1 - similar, dtype=np.float32)
    np.fill_diagonal(distances, 0)
    tsne = TSNE(
        perplexity=min(20, max(1, len(similar) // 5)),
        metric="precomputed",
        init="random",
        max_iter=600,
        random_state=seed % 2**32,
    )
    return centred(tsne.fit_transform(distances).astype(np.float64))
