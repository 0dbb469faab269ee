"""Whether the head of the ranking has stopped changing from one iteration to the next."""

import statistics
from collections.abc import Sequence

HEAD = 200
TOLERANCE, FEWEST_ITERATIONS = 0.01, 3


def correlation(earlier: Sequence[str], later: Sequence[str]) -> float:
    """Spearman's, over the papers in either head. Those that a head lacks share its last place."""
    heads = [{paper: rank for rank, paper in enumerate(ranking[:HEAD])} for ranking in (earlier, later)]
    papers = sorted(heads[0].keys() | heads[1].keys())
    if len(papers) < 2:
        return 1.0
    ranks = [[head.get(paper, (len(head) + len(papers) - 1) / 2) for paper in papers] for head in heads]
    return round(statistics.correlation(*ranks), 9)


def has_converged(iteration: int, correlation: float) -> bool:
    return iteration >= FEWEST_ITERATIONS and 1 - correlation < TOLERANCE
