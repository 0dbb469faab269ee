import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sciatlas.algorithms.studies.landscape import landscape
from sciatlas.algorithms.studies.players.foresight import trials
from sciatlas.algorithms.studies.players.partners import Collaboration
from sciatlas.algorithms.studies.players.twins import joined


def as_matrix(teams):
    papers, players = zip(*((paper, player) for paper, team in enumerate(teams) for player in team), strict=True)
    return sparse.csr_array((np.ones(len(papers), np.float32), (papers, players)))


def as_graph(teams):
    return nx.Graph(pair for team in teams for pair in itertools.combinations(team, 2))


def random_teams(seed, papers, players=60, labs=1):
    rng = np.random.default_rng(seed)
    return [
        (rng.integers(labs) * players + rng.choice(players, rng.integers(1, 5), replace=False)).tolist()
        for _ in range(papers)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_both_lists_are_the_top_ten_by_networkx(seed):
    teams = random_teams(seed, 120)
    network, graph = Collaboration.of(as_matrix(teams)), as_graph(teams)
    graph = nx.relabel_nodes(graph, {old: new for new, old in enumerate(network.order)})
    partners, scores = network.best(np.arange(60), network.allocation())
    for player in graph:
        scored = nx.resource_allocation_index(graph, [(player, other) for other in graph if other != player])
        ranked = sorted((-round(score, 9), other) for _, other, score in scored)
        keep = [it for it in ranked if it[1] in graph[player]]
        for column, own in enumerate([keep, [it for it in ranked if it[0] and it not in keep]]):
            assert partners[player, column].tolist() == ([other for _, other in own] + [-1] * 10)[:10]
            assert scores[player, column, : len(own)] == pytest.approx([-score for score, _ in own[:10]])
        for other in graph[player]:
            shared = sorted(nx.common_neighbors(graph, player, other), key=lambda it: (graph.degree[it], it))
            counts, through = network.shared(np.array([player]), np.array([other]))
            assert (counts[0], through[0].tolist()) == (len(shared), (shared + [-1] * 5)[:5])


def test_weighted_allocation_follows_its_formula():
    # Player 0 has links of 2 and 1, so 1 and 2 get (2 + 1) / 3 through it.
    network = Collaboration.of(as_matrix([[0, 1], [0, 1], [0, 2]]))
    partners, scores = network.best(np.array([1]), 1 / network.weights.sum(axis=1), is_weighted=True)
    assert (partners[0, 1, 0], scores[0, 1, 0]) == (2, 1)


def test_the_trial_learns_from_the_early_years_alone():
    teams, years = random_teams(0, 1000, players=25, labs=20), np.repeat(np.arange(2000.0, 2010), 100)
    found = {row["method"]: row for row in trials(as_matrix(teams), years, 0) if row["advice"] == "meet"}
    early, late = as_graph(teams[:700]), as_graph(teams[700:])
    credit = np.bincount([player for team in teams[:700] for player in team])
    popular = sorted(np.flatnonzero(credit), key=lambda it: -credit[it])
    came = {it: (set(late[it]) & set(popular)) - set(early[it]) for it in early if it in late}
    hits = [
        len(true & set([it for it in popular if it != player and it not in early[player]][:10]))
        for player, true in came.items()
        if true
    ]
    assert [found["popularity"][it] for it in ("until", "players", "precision")] == [
        2006,
        len(hits),
        np.mean(hits) / 10,
    ]
    assert found["resource allocation"]["precision"] > 5 * found["popularity"]["precision"]
    assert list(trials(as_matrix(teams), np.full(1000, np.nan), 0)) == []


@pytest.mark.parametrize(
    ("teams", "orcids", "expected"),
    [
        ([[0, 2], [1, 2], [3]], [-1, -1], [0, 0, 2, 3]),
        ([[0, 2], [1, 3]], [5, -1], [0, 1, 2, 3]),
        ([[0, 2], [1, 2], [3]], [5, 6], [0, 1, 2, 3]),
        ([[0, 1, 2], [3]], [-1, -1], [0, 1, 2, 3]),
    ],
)
def test_namesakes_are_one_author_only_with_a_shared_partner_and_no_conflict(teams, orcids, expected):
    assert joined(as_matrix(teams), np.array([0, 0, 1, -1]), np.array([*orcids, -1, -1])).tolist() == expected


def test_a_large_landscape_draws_each_community_together_and_repeats_itself():
    rng, subject = np.random.default_rng(0), np.arange(120) % 3
    papers = (rng.random((600, 120)) < np.where(subject == np.arange(600)[:, None] % 3, 0.2, 0.01)).astype(float)
    found, again = (landscape(papers.T @ papers, 0) for _ in range(2))
    assert len(set(zip(subject, found.community, strict=True))) == found.community.max() == 3
    distances = np.linalg.norm(found.places[:, None] - found.places, axis=2) + 9 * np.eye(120)
    assert (subject[distances.argmin(axis=1)] == subject).all()
    assert np.array_equal(found.places, again.places)
