"""Groups of papers by repeated rounds of affinity propagation (Frey and Dueck 2007)."""

import numpy as np

from sciatlas.algorithms.arrays import Flags, Floats, Ints
from sciatlas.algorithms.compiling import compiled
from sciatlas.algorithms.leiden import numbered_by_size
from sciatlas.algorithms.studies.ranking import unit_vectors

MOST_GROUPS = 10
# As scikit-learn has them by default.
DAMPING, MOST_SWEEPS, STEADY_SWEEPS = 0.5, 200, 15
BYTES_PER_PAIR = 13


def groups_of(units: Floats, taking_part: int, seed: int) -> Ints:
    """Numbered from 1 by size. Past the first `taking_part`, a paper only joins its nearest exemplar."""
    chosen = units[exemplars(units[:taking_part], seed)]
    groups = np.concatenate([(it @ chosen.T).argmax(axis=1) for it in np.array_split(units, 1 + len(units) // 10_000)])
    while (count := (groups := np.unique(groups, return_inverse=True)[1]).max() + 1) > MOST_GROUPS:
        centres = np.zeros((count, units.shape[1]), np.float32)
        np.add.at(centres, groups, units)
        centres = unit_vectors(centres)
        if not 1 < len(leaders := exemplars(centres, seed)) < count:
            break
        groups = (centres @ centres[leaders].T).argmax(axis=1)[groups]
    return numbered_by_size(groups) + 1


def exemplars(units: Floats, seed: int) -> Ints:
    """The similarity is minus the squared distance, less a constant and halved. Its median is the preference."""
    # The copy keeps BLAS from a routine for symmetric products that is slower here.
    similar = units @ units.T.copy()
    if len(units) < 3 or np.ptp(similar) < 1e-6:
        return np.zeros(1, np.int64)
    np.fill_diagonal(similar, np.median(similar))
    # Papers that are exactly alike would keep each other from becoming exemplars.
    similar += np.random.default_rng(seed).uniform(0, 1e-5, len(units)).astype(np.float32)
    if not len(found := np.flatnonzero(_propagated(similar))):
        return np.zeros(1, np.int64)
    owner = similar[:, found].argmax(axis=1)
    owner[found] = np.arange(len(found))
    members = (np.flatnonzero(owner == group) for group in range(len(found)))
    return np.array([own[similar[np.ix_(own, own)].sum(axis=0).argmax()] for own in members])


@compiled
def _propagated(similar: Floats) -> Flags:
    """One pass over the matrices does a sweep's availabilities and the next sweep's responsibilities."""
    count, zero, keep, take = len(similar), np.float32(0), np.float32(DAMPING), np.float32(1 - DAMPING)
    responsible, available = np.zeros_like(similar), np.zeros_like(similar)
    support, is_exemplar, steady = np.zeros(count, np.float32), np.zeros(count, np.bool_), 0
    for sweep in range(MOST_SWEEPS + 1):
        next_support, steady = np.zeros(count, np.float32), steady + 1
        for row in range(count):
            s, r, a = similar[row], responsible[row], available[row]
            own = keep * a[row] + take * (support[row] - r[row])
            for other in range(count):
                a[other] = keep * a[other] + take * min(zero, support[other] - max(zero, r[other]))
            a[row] = own
            if (own + r[row] > 0) != is_exemplar[row]:
                is_exemplar[row], steady = not is_exemplar[row], 1
            top, best, second = 0, np.float32(-np.inf), np.float32(-np.inf)
            for other in range(count):
                value = a[other] + s[other]
                if value > best:
                    top, best, second = other, value, best
                elif value > second:
                    second = value
            at_top = keep * r[top] + take * (s[top] - second)
            for other in range(count):
                r[other] = keep * r[other] + take * (s[other] - best)
            r[top] = at_top
            for other in range(count):
                next_support[other] += max(zero, r[other])
            next_support[row] += min(zero, r[row])
        support = next_support
        if sweep > STEADY_SWEEPS and steady >= STEADY_SWEEPS and is_exemplar.any():
            break
    return is_exemplar
