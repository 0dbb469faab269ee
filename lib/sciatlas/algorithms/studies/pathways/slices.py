"""Years joined into time slices, so that no topic dies only because a year has few papers."""

import numpy as np

from sciatlas.algorithms.arrays import Ints

MOST_SLICES = 40
# A slice has this many papers, and this share of them all.
LEAST_PAPERS, LEAST_SHARE = 30, 1 / 60


def time_slices(years: Ints) -> list[tuple[int, int]]:
    """Each slice's first and last year that has papers. Two distinct years are enough for two slices."""
    distinct, counts = np.unique(years, return_counts=True)
    if len(distinct) < 2:
        return [(year, year) for year in distinct.tolist()]
    least = max(LEAST_PAPERS, LEAST_SHARE * len(years))
    while len(starts := _starts(counts, least)) > MOST_SLICES:
        least *= 1.1
    if len(starts) < 2:
        starts = [0, 1 + int(np.abs(np.cumsum(counts)[:-1] - len(years) / 2).argmin())]
    return [(int(run[0]), int(run[-1])) for run in np.split(distinct, starts[1:])]


def _starts(counts: Ints, least: float) -> list[int]:
    """From the newest year back, so that a thin tail gathers by itself and swallows no full year."""
    starts, held = [], 0
    for place in reversed(range(len(counts))):
        held += counts[place]
        is_incomplete = place == len(counts) - 1 and 2 * held < counts[place - 1]
        if held >= least and not is_incomplete:
            starts.append(place)
            held = 0
    if 2 * held < least:
        starts = starts[:-1]
    return [0, *reversed(starts)]
