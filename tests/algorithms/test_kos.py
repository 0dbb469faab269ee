import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import AffinityPropagation

from sciatlas.algorithms.studies.kos import affinity, entries, usage
from sciatlas.algorithms.studies.kos.agreement import agreement
from sciatlas.algorithms.studies.kos.curation import Line
from sciatlas.algorithms.studies.kos.cutting import clusters_of
from sciatlas.algorithms.studies.kos.matching import Matcher
from sciatlas.algorithms.studies.kos.tree import average_linkage
from sciatlas.algorithms.studies.ranking import unit_vectors


def matched(terms, *texts):
    spellings = pa.array(terms, pa.string())
    matcher = Matcher(entries.phrases_of(spellings).to_pylist(), range(len(terms)))
    return [(row, terms[term]) for row, term in zip(*matcher.matches(pa.array(texts, pa.string())), strict=True)]


def test_the_papers_example_of_the_longer_phrase_first():
    terms = ["short-term memory", "visual short-term memory", "memory", "temporal lobe", "medial temporal lobe damage"]
    text = "Visual short term memory is impaired in patients with medial temporal lobe damage. Short-term memories too."
    assert [term for _, term in matched(terms, text)] == [terms[1], terms[4], terms[0]]


@given(
    st.lists(st.lists(st.sampled_from("xyz"), min_size=1, max_size=4).map(" ".join), max_size=6, unique=True),
    st.lists(st.lists(st.sampled_from("xyzw"), max_size=12), max_size=3),
)
def test_matching_equals_a_plain_search_from_the_longest_phrase_down(terms, texts):
    expected = []
    for row, words in enumerate(texts):
        free, found = list(words), {}
        for length in range(4, 0, -1):
            for start in range(len(words) - length + 1):
                if (phrase := " ".join(free[start : start + length])) in terms:
                    found[start], free[start : start + length] = phrase, "_" * length
        expected += [(row, found[start]) for start in sorted(found)]
    assert matched(terms, *map(" ".join, texts)) == expected


def test_no_phrase_runs_over_a_stop_and_an_acronym_needs_its_capitals():
    terms = ["heart rate", "WHO", "tumour cell", "Crohn's disease"]
    texts = ["the heart. Rate", "heart\nrate", "the heart", "rate", None, "who", "(WHO) tumor-cells, Crohn disease"]
    assert matched(terms, *texts) == [(6, term) for term in terms[1:]]


def test_an_acronym_is_told_from_a_word_and_a_sign_or_bracket_can_be_part_of_a_term():
    terms = ["PET", "pets", "eGFR", "EGFR", "PET scan", "HER2+", "HER2", "lipoprotein (a)", "lipoprotein"]
    text = "PET of a pet; eGFR, EGFR, a pet scan, HER2-positive or HER2, lipoprotein(a) as a lipoprotein"
    assert [term for _, term in matched(terms, text)] == terms
    assert len(set(entries.keys_of(pa.array(terms)).to_pylist())) == len(terms)


def test_keywords_are_tidied_and_their_variants_share_a_key():
    written = ["Body Mass Index (BMI)", "BODY MASS INDEX", "*the body-mass indices.", "fMRI", "Vitamin D", "COVID-19"]
    assert entries.tidied(pa.array(written)).to_pylist()[1::2] == ["body mass index", "fMRI", "COVID-19"]
    assert entries.keys_of(pa.array(written)).to_pylist() == ["bodymassindex"] * 3 + ["fMRI", "vitamind", "covid19"]
    spellings = ["methods", "background", "experiment 2", "no", "1.5", "", "a " * 11, "NO", "sample size", "asthma"]
    assert entries.are_terms(pa.array(spellings)).tolist() == [False] * 7 + [True] * 3


def test_the_minimums_are_the_papers_at_its_size_and_lower_below():
    assert entries.Minimums.scaled(613_184) == entries.Minimums(6, 3, 11)
    assert entries.Minimums.scaled(2523) == entries.Minimums(1, 2, 6)


@given(st.integers(2, 60), st.integers(0, 99))
def test_the_tree_is_that_of_scipys_average_linkage(count, seed):
    units = unit_vectors(np.random.default_rng(seed).normal(size=(count, 6)))
    order, tree = average_linkage(units)
    expected = squareform(cophenet(linkage(units[order], "average", "cosine")))
    heights = np.append(1 - tree.similarities[np.argsort(tree.joins)], 0)
    assert np.array([heights[tree.joins_with(place)] for place in range(count)]) == pytest.approx(expected, abs=1e-5)
    assert list(tree.branch(np.array([0, 1]))) == np.flatnonzero(expected[0] <= expected[0, 1]).tolist()


def test_equal_vectors_and_a_single_one_have_a_tree():
    order, tree = average_linkage(np.tile(np.eye(2), (5, 1)))
    assert (sorted(order), sorted(tree.similarities.round(6))) == (list(range(10)), [0] + [1] * 8)
    assert average_linkage(np.eye(1))[0].tolist() == [0]


def planted(groups, size, noise, seed=0):
    random = np.random.default_rng(seed)
    return unit_vectors(
        np.repeat(random.normal(size=(groups, 50)), size, 0) + noise * random.normal(size=(groups * size, 50))
    )


class Vocabulary:
    """Terms such as b3, the fourth of the second of some planted groups."""

    def __init__(self, units, size=6):
        order, self.tree = average_linkage(units)
        self.units, self.terms = units[order], [f"{chr(97 + it // size)}{it % size}" for it in order]

    def curated(self, *lines):
        typed = (line.split(",") for line in lines)
        found = [
            Line("line", action, np.array([*map(self.terms.index, terms.split())]), name)
            for action, terms, name in typed
        ]
        weights = np.array([9.0 if term.endswith("0") else 1 for term in self.terms])
        self.found = clusters_of(self.tree, self.terms, self.units, weights, found, 0)
        return {
            name: {term for term, it in zip(self.terms, self.found.cluster_of, strict=True) if it == number}
            for number, name in enumerate(self.found.names)
        }


def whole(*letters):
    return {f"{letter}{number}" for letter in letters for number in range(6)}


def test_the_automatic_cut_finds_planted_groups_and_names_them_by_their_leading_terms():
    clusters = Vocabulary(planted(8, 6, 0.4)).curated()
    assert {name[:2]: terms for name, terms in clusters.items()} == {f"{it}0": whole(it) for it in "abcdefgh"}


def test_the_cut_of_a_large_tree_has_no_giant_and_leaves_few_terms_out():
    vocabulary = Vocabulary(planted(5, 200, 2), 200)
    sizes = list(map(len, vocabulary.curated().values()))
    assert (min(sizes), max(sizes) <= 3 * 1000 / 63, sum(sizes) > 950) == (3, True, True)
    assert 8 <= len(vocabulary.found.parent_names) <= 20


def test_a_chain_of_single_terms_is_not_worn_away():
    noise = np.linspace(0.1, 3, 20)[:, None] * np.eye(20, 50, 1)
    assert list(map(len, Vocabulary(unit_vectors(np.eye(1, 50) + noise), 20).curated().values())) == [20]


@pytest.mark.parametrize("seed", range(3))
def test_one_curation_has_the_same_effect_on_each_rebuild(seed):
    vocabulary = Vocabulary(planted(8, 6, 0.4, seed))
    lines = ["rename,a1 a2 h1,Ants", "merge,b1 c2,Both", "discard cluster,d0 d1 h2,", "discard,e5,", "rename,f2,Ants"]
    clusters = vocabulary.curated(*lines, "choose,g0 g1 g2 g3 g4 g5,Geese", "group,a1 g1,Animals")
    assert (clusters["Ants"], clusters["Both"], clusters["Geese"]) == (whole("a", "f"), whole("b", "c"), whole("g"))
    assert set().union(*clusters.values()) == whole(*"abcefgh") - {"e5"}
    found = vocabulary.found
    grouped = {name for name, it in zip(found.names, found.parents, strict=True) if found.parent_names[it] == "Animals"}
    assert (grouped, found.notices) == ({"Ants", "Geese"}, ["line: discarded 6 terms."])


def test_choosing_a_node_takes_its_whole_branch_and_no_more():
    vocabulary = Vocabulary(planted(8, 6, 0.4))
    half = max(vocabulary.tree.halves(vocabulary.tree.branch(np.arange(6))), key=len)
    terms = vocabulary.terms[half.start : half.stop]
    assert vocabulary.curated(f"choose,{terms[0]} {terms[-1]},Mine")["Mine"] == set(terms)


def test_terms_that_have_drifted_apart_do_not_swallow_the_tree():
    vocabulary = Vocabulary(planted(8, 6, 0.4))
    first, last = vocabulary.terms[0], vocabulary.terms[-1]
    assert vocabulary.curated(f"choose,{first} {last},Mine")["Mine"] == whole(first[0], last[0])
    assert "far apart, in a branch of 48 terms" in vocabulary.found.notices[0]
    assert sum(map(len, vocabulary.curated(f"discard,{first} {last},").values())) == 46


def test_two_names_survive_when_their_terms_fall_into_one_cluster():
    clusters = Vocabulary(planted(8, 6, 0.4)).curated("rename,a1,One", "rename,a2,Two")
    assert ("a1" in clusters["One"], "a2" in clusters["Two"], clusters["One"] | clusters["Two"]) == (
        True,
        True,
        whole("a"),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_exemplars_are_scikit_learns(seed):
    units = planted(12, 15, 1.5, seed)
    expected = AffinityPropagation(random_state=0).fit(units).cluster_centers_indices_
    assert sorted(affinity.exemplars(units, 0)) == expected.tolist()


def test_rounds_are_repeated_until_few_groups_are_left():
    units = unit_vectors(planted(4, 150, 0) + 0.7 * planted(40, 15, 0.3, seed=1))
    assert len(affinity.exemplars(units, 0)) > affinity.MOST_GROUPS
    order = np.random.default_rng(0).permutation(600)
    for taking_part in (600, 200):
        groups = affinity.groups_of(units[order], taking_part, 0)
        assert len(set(zip(groups, order // 150, strict=True))) == groups.max() == 4


@pytest.mark.parametrize("count", [1, 2, 30])
def test_papers_that_are_all_alike_are_one_group(count):
    assert affinity.groups_of(np.ones((count, 4), np.float32) / 2, 1000, 0).tolist() == [1] * count


def test_equation_one_shares_out_each_papers_weight():
    mentions, is_method = sparse.csr_array([[2, 1, 3, 1], [1, 0, 0, 0], [0, 4, 0, 2]]), np.arange(4) > 1
    found = usage.combinations(mentions, is_method, np.array([24, 5, 7])).toarray()
    assert found[:2, 2:] == pytest.approx(np.array([[12, 4], [6, 2 + 7]]))
    assert found.sum() == pytest.approx(24 + 7)


def test_a_tree_that_follows_mesh_agrees_with_it_and_a_shuffled_one_does_not():
    order, tree = average_linkage(planted(8, 10, 0.3))
    numbers = [[f"C0{it // 10}.1.{it}"] if it % 10 else [] for it in order]
    found = agreement(tree, order // 10, numbers, 0)
    assert (found["kinship"], found["correlation"] > 0.9) == (1, True)
    assert found["kinship_shuffled"] == pytest.approx(8 / 71, abs=0.03)
    assert found["correlation_shuffled"] == pytest.approx(0, abs=0.03)
    assert agreement(tree, order // 10, [[]] * 80, 0) == {}
