"""Comparing profiles between networks and between categories, and testing a difference against seed noise."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from sciatlas.algorithms.arrays import Flags, Floats

TIE = 1e-12
FALSE_DISCOVERY_RATE = 0.05


def is_higher(profile: Floats, reference: Floats) -> Flags:
    """Whether the profile is above the reference at half or more of its NSC values, which are the first axis."""
    return 2 * np.sum(profile - reference > TIE, axis=0) >= len(profile)


def top_third(profiles: Floats) -> Floats:
    """From categories x NSC, the share of NSC values at which each is in the top third. Ties share the last place."""
    places = math.ceil(len(profiles) / 3)
    last_place = np.sort(profiles, axis=0)[-places]
    above, tied = profiles - last_place > TIE, np.abs(profiles - last_place) <= TIE
    return np.mean(above + tied * (places - above.sum(axis=0)) / tied.sum(axis=0), axis=1)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    low, high = stats.binomtest(successes, trials).proportion_ci(0.95, "wilson")
    return float(low), float(high)


def against_noise(higher: Flags, lower: Flags, reseeded: Sequence[Flags]) -> tuple[str, float]:
    """Which way a network leans, and the p-value of that.

    The flags say for each topic whether the network is higher than text, whether it is lower, and whether each
    reseeded text network is higher. The network has to differ from every reseeding, so the largest p-value counts.
    """
    tallies = [(int(np.sum(higher & ~noise)), int(np.sum(noise & ~higher))) for noise in reseeded]
    p_value = max(
        float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0 for wins, losses in tallies
    )
    # Where reseeding changes little, a network can beat the noise and still be below text for most topics.
    signs = {np.sign(wins - losses) for wins, losses in tallies} | {np.sign(int(higher.sum()) - int(lower.sum()))}
    return "better" if signs == {1} else "worse" if signs == {-1} else "unsure", p_value


def verdicts(tests: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    """From one family's leanings and p-values to its verdicts and q-values, by Benjamini-Hochberg."""
    q_values = stats.false_discovery_control([p_value for _, p_value in tests])
    return [
        (leaning if q_value <= FALSE_DISCOVERY_RATE else "unsure", float(q_value))
        for (leaning, _), q_value in zip(tests, q_values, strict=True)
    ]
