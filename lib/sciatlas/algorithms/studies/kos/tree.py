"""The average-linkage tree of terms under the cosine.

The mean cosine between two clusters is the product of their mean vectors, so no matrix of distances is kept.
"""

from dataclasses import dataclass

import numpy as np

from sciatlas.algorithms.arrays import Floats, Ints

PRODUCTS_AT_ONCE = 1 << 25
# The places from its first leaf to its last.
Branch = range


@dataclass(frozen=True)
class Tree:
    """The leaves stand in a row in which every branch is a run. Each join is the gap between two neighbours."""

    # For the gap after each place but the last: the number of its join, which rises towards the root.
    joins: Ints
    # The mean cosine between that join's two sides.
    similarities: Floats

    def branch(self, places: Ints) -> Branch:
        """The smallest that holds these."""
        first, last = int(places.min()), int(places.max())
        later = np.flatnonzero(self.joins > self.joins[first:last].max(initial=-1))
        return Branch(later[later < first].max(initial=-1) + 1, later[later >= last].min(initial=len(self.joins)) + 1)

    def joins_with(self, place: int) -> Ints:
        """For each leaf, the join at which it meets this one, which itself has -1."""
        before, after = (np.maximum.accumulate(it) for it in (self.joins[:place][::-1], self.joins[place:]))
        return np.concatenate([before[::-1], [-1], after])

    def halves(self, branch: Branch) -> tuple[Branch, Branch]:
        middle = branch.start + int(self.joins[branch.start : branch.stop - 1].argmax()) + 1
        return Branch(branch.start, middle), Branch(middle, branch.stop)


def average_linkage(units: Floats) -> tuple[Ints, Tree]:
    """The row of `units` at each place, and the tree.

    Each round joins all pairs that are each other's nearest, which gives the same tree as one join at a time.
    """
    count = len(units)
    means, sizes = np.array(units, np.float32), np.ones(count, np.float32)
    first, last, latest = np.arange(count), np.arange(count), np.full(count, np.inf)
    nearest, best, stale = np.zeros(count, np.int64), np.zeros(count, np.float32), np.arange(count)
    following, similarity, order = np.full(count, -1), np.zeros(count), []
    while len(means) > 1:
        for rows in np.array_split(stale, 1 + len(stale) * len(means) // PRODUCTS_AT_ONCE):
            products = means[rows] @ means.T
            products[np.arange(len(rows)), rows] = -np.inf
            nearest[rows] = products.argmax(axis=1)
            best[rows] = products[np.arange(len(rows)), nearest[rows]]
        places = np.arange(len(means))
        one = np.flatnonzero((nearest[nearest] == places) & (places < nearest))
        # Rounding can make near ties point in a circle.
        one = one if len(one) else np.array([best.argmax()])
        other = nearest[one]

        latest[one] = np.minimum.reduce([best[one], latest[one], latest[other]])
        following[last[one]], similarity[last[one]] = first[other], latest[one]
        order.append(last[one])
        last[one], share = last[other], (sizes[one] / (sizes[one] + sizes[other]))[:, None]
        means[one] = share * means[one] + (1 - share) * means[other]
        sizes[one] += sizes[other]

        # A join comes no nearer to a third cluster than its nearer part was, so only their followers search anew.
        is_stale, stays = np.isin(nearest, [one, other]), ~np.isin(places, other)
        nearest = (np.cumsum(stays) - 1)[nearest[stays]]
        means, sizes, best = means[stays], sizes[stays], best[stays]
        first, last, latest = first[stays], last[stays], latest[stays]
        stale = np.flatnonzero(is_stale[stays])

    items, joins = first.tolist(), np.zeros(count, np.int64)
    while len(items) < count:
        items.append(following[items[-1]])
    joined = np.concatenate([*order, np.empty(0, np.int64)])
    joins[joined[np.argsort(-similarity[joined], kind="stable")]] = np.arange(len(joined))
    return np.array(items), Tree(joins[items[:-1]], similarity[items[:-1]])
