"""How well lists of partners from a field's early years foretell the links of its later years."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.studies.players.partners import ADVICE, LISTED, Collaboration

EARLY_SHARE = 0.7
FEWEST_PLAYERS, MOST_PLAYERS = 10, 5000


def trials(teams: sparse.csr_array, years: Floats, seed: int) -> Iterator[dict[str, Any]]:
    """Rows of `player_trials`. `teams` is papers x players, and a missing year is NaN.

    A list is tested if any of its candidates came true. One of partners to keep must also have had a choice.
    """
    known, counts = np.unique(years[~np.isnan(years)], return_counts=True)
    if len(known) < 2:
        return
    until = known[np.abs(np.cumsum(counts)[:-1] - EARLY_SHARE * counts.sum()).argmin()]
    early, late = (Collaboration.of(teams[is_taken]) for is_taken in (years <= until, years > until))
    active = int(np.count_nonzero(early.credit))
    as_early = np.argsort(late.order)[early.order[:active]]
    came, had = late.papers[as_early][:, as_early] > 0, early.papers[:active, :active] > 0
    outcomes = {"keep": came.multiply(had).tocsr(), "meet": came > had}
    for column, advice in enumerate(ADVICE):
        true = outcomes[advice]
        true.eliminate_zeros()
        is_tested = (np.diff(true.indptr) > 0) & (early.degrees[:active] > (LISTED if advice == "keep" else 0))
        players = np.random.default_rng(seed).permutation(np.flatnonzero(is_tested))[:MOST_PLAYERS]
        for method, lists in _lists(early, players, active) if len(players) >= FEWEST_PLAYERS else ():
            listed = lists[:, column]
            hits = (true[players[:, None], listed.clip(0)].toarray() & (listed >= 0)).sum(axis=1)
            yield {
                "advice": advice,
                "method": method,
                "until": int(until),
                "players": len(players),
                "precision": hits.mean() / LISTED,
                "error": hits.std(ddof=1) / LISTED / np.sqrt(len(players)),
                "recall": (hits / np.diff(true.indptr)[players]).mean(),
            }


def _lists(network: Collaboration, players: Ints, active: int) -> Iterator[tuple[str, Ints]]:
    strengths = np.maximum(network.weights.sum(axis=1), 1e-9)
    yield "resource allocation", network.best(players, network.allocation())[0]
    yield "weighted resource allocation", network.best(players, 1 / strengths, is_weighted=True)[0]
    yield "Adamic-Adar", network.best(players, 1 / np.log(np.maximum(network.degrees, 2)))[0]
    yield "common neighbours", network.best(players, np.ones(len(strengths)))[0]
    lists, links = np.full((len(players), len(ADVICE), LISTED), -1), network.papers
    for row, player in enumerate(players):
        partners = links.indices[links.indptr[player] : links.indptr[player + 1]]
        strangers = np.setdiff1d(np.arange(min(active, len(partners) + LISTED + 1)), [player, *partners])
        for column, popular in enumerate((partners[:LISTED], strangers[:LISTED])):
            lists[row, column, : len(popular)] = popular
    yield "popularity", lists
