import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy, spearmanr

from benchmarks.neighbouring import Neighbours
from sciatlas.algorithms.studies.snowball import convergence, saturation, topics
from sciatlas.algorithms.studies.snowball.paths import search_paths, without_cycles
from sciatlas.algorithms.studies.terms.cleaning import Renaming
from sciatlas.algorithms.terms import noun_phrases

PAPERS = 7
CITATIONS = st.lists(st.tuples(*[st.integers(0, PAPERS - 1)] * 2), max_size=14)


def ends(edges):
    return np.array(edges, int).reshape(-1, 2).T


def enumerated(edges):
    """Every path from a source to a sink, with the preprints of cycles made by networkx."""
    graph = nx.DiGraph([(one, other) for one, other in edges if one != other])
    graph.add_nodes_from(range(PAPERS))
    part = {paper: own for own in nx.strongly_connected_components(graph) for paper in own}
    preprint = {paper: (paper, "preprint") if len(part[paper]) > 1 else paper for paper in graph}
    acyclic = nx.DiGraph((a, preprint[b]) if b in part[a] else (preprint[a], b) for a, b in graph.edges)
    acyclic.add_nodes_from(graph)
    acyclic.add_edges_from((paper, twin) for paper, twin in preprint.items() if paper != twin)
    outer = [("source", it) for it in acyclic if not acyclic.in_degree(it)]
    acyclic.add_edges_from(outer + [(it, "sink") for it in acyclic if not acyclic.out_degree(it)])
    return [list(itertools.pairwise(path)) for path in nx.all_simple_paths(acyclic, "source", "sink")]


def owner(node):
    return node[0] if isinstance(node, tuple) else node


@given(CITATIONS, st.booleans())
def test_search_path_counts_and_the_main_path_equal_those_by_enumeration(edges, is_acyclic):
    edges = [sorted(edge) for edge in edges] if is_acyclic else edges
    paths = [[edge for edge in path if owner(edge[0]) != owner(edge[1])] for path in enumerated(edges)]
    counts = Counter(edge for path in paths for edge in path)
    found = search_paths(PAPERS, *ends(edges))
    expected = [sum(count for edge, count in counts.items() if paper in map(owner, edge)) for paper in range(PAPERS)]
    assert np.exp(found.weights) == pytest.approx(expected)
    totals = [sum(map(counts.get, path)) for path in paths]
    best = [
        [owner(head) for _, head in path[-2::-1]] for path, it in zip(paths, totals, strict=True) if it == max(totals)
    ]
    assert found.main_path in best


@given(CITATIONS)
def test_preprints_leave_no_cycle(edges):
    tails, heads, _ = without_cycles(PAPERS, *ends(edges))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(zip(tails, heads, strict=True)))


def test_counts_past_the_largest_float_stay_exact_as_logarithms():
    layers = 1100
    edges = [(2 * layer + a, 2 * layer + 2 + b) for layer in range(layers - 1) for a in (0, 1) for b in (0, 1)]
    found = search_paths(2 * layers, *ends(edges))
    assert found.weights == pytest.approx(layers * np.log(2), rel=1e-9)
    assert len(found.main_path) == layers


def test_the_worked_example_of_thd():
    earlier, later = np.array([10, 6, 5, 4, 4, 3, 0.0]), np.array([16, 9, 12, 8, 6, 5, 4.0])
    assert (saturation.retained(earlier).tolist(), saturation.retained(later).tolist()) == ([0, 1], [0, 2])
    found = saturation.difference(earlier, later)
    assert (found.thd, found.epsilon, found.relative, found.is_saturated) == (0.75, 12, 0.75 / 1.75, True)
    assert not saturation.difference(np.zeros(3), np.zeros(3)).is_saturated


def test_a_term_holds_at_most_one_preposition_and_none_from_another_text():
    texts = pa.array(["The repair of cartilage in the knee. A defect of bone in joint space", "of bone marrow"])
    found = noun_phrases(texts, linked=True)["term"].to_pylist()
    assert {"repair of cartilage", "defect of bone", "bone marrow"} <= set(found)
    assert max(len({"of", "in"} & set(term.split())) for term in found) == 1
    nested = noun_phrases(texts, nested=True, linked=True)["term"].to_pylist()
    assert not any({term.split()[0], term.split()[-1]} & {"of", "in"} for term in nested)


def c_values(texts, papers, renaming=None):
    found = saturation.Candidates.of(pa.array(texts), renaming or Renaming())
    return {term: it for term, it in zip(found.terms.to_pylist(), found.c_values(papers), strict=True) if it}


def test_c_values_discount_what_longer_candidates_explain():
    texts = ["A bone marrow cell. The bone marrow cells. A bone marrow tumour. A bone marrow tumor."] * 2
    texts[0] += " The bone marrow. The bone marrow. The control group."
    texts[1] += " The marrow cell."
    assert c_values(texts, 1) == pytest.approx(
        {"bone marrow cell": 2 * np.log2(3), "bone marrow tumor": 2 * np.log2(3), "bone marrow": 6 - 2}
    )
    assert c_values(texts, 2)["marrow cell"] == 5 - 4
    renamed = Renaming(["bonemarrowtumor", "bonemarrowcell"], ["bonecancer", ""], ["bone cancer", ""])
    assert c_values(texts, 1, renamed).keys() == {"bone cancer", "bone marrow"}


def test_fewer_than_twenty_more_papers_are_no_test():
    candidates = saturation.Candidates.of(
        pa.array(["The bone marrow. A knee joint space. A heart valve."] * 79), Renaming()
    )
    assert [(size, it.thd) for size, it in saturation.differences(candidates)] == [(20, 0), (40, 0)]


def test_a_ranking_that_still_grows_has_not_converged():
    papers = [f"p{number:03}" for number in range(300)]
    swapped = [*papers[:50][::-1], *papers[50:200]]
    assert convergence.correlation(papers, swapped) == pytest.approx(spearmanr(papers[:200], swapped)[0])
    assert convergence.correlation(papers[:200], papers) == 1
    assert not convergence.has_converged(5, convergence.correlation(papers[:20], papers))
    assert (convergence.has_converged(2, 1), convergence.has_converged(3, 1)) == (False, True)


def test_the_factor_restores_pairs_of_a_low_rank():
    planted = np.kron(np.eye(3), np.random.default_rng(0).random((10, 1)))
    factor = topics.symmetric_factor(pairs := planted @ planted.T / 100, 5, 0)
    assert factor.min() >= 0
    assert np.linalg.norm(factor @ factor.T - pairs) < 0.02 * np.linalg.norm(pairs)


def test_the_divergence_is_the_least_from_the_paper_to_a_seed():
    papers, seeds = np.array([[0.7, 0.2, 0.1], [0, 0, 0]]), np.array([[0.1, 0.1, 0.8], [0.5, 0.5, 0], [0, 0, 0]])
    found = topics.divergences(papers, seeds)
    assert found[0] == pytest.approx(min(entropy(papers[0] + 1e-6, seed + 1e-6) for seed in seeds[:2]))
    assert np.isnan(found[1])


def test_the_topic_model_tells_neighbouring_fields_apart():
    texts = pa.array([*Neighbours.generated(300, 3, 0).texts, None, "Unheard words"])
    shares = topics.TopicModel.fitted(texts, 0).topics_of(texts)
    found = topics.divergences(shares, shares[:30:3])
    assert shares.sum(axis=1) == pytest.approx([1] * 300 + [0, 0])
    assert np.mean(np.argsort(found)[:100] % 3 == 0) > 0.95


def test_the_threshold_keeps_a_share_or_follows_the_seeds_within_bounds():
    candidates = np.append(np.arange(1, 101) / 100, np.nan)

    def threshold(seeds, keep=None):
        return topics.threshold(candidates, candidates, np.array(seeds), keep)

    near = [[0.5, 0.5], [0.8, 0.2]]
    assert (threshold(near, 0.4), threshold(near, 1)) == (0.4, np.inf)
    assert threshold(near) == pytest.approx(3 * np.mean([entropy(*near), entropy(*near[::-1])]), rel=1e-4)
    assert (threshold([[0.5, 0.5]]), threshold([[1.0, 0], [0, 1]])) == (0.3, 0.95)
