import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciatlas.algorithms.comparison import against_noise, is_higher, top_third
from tests.support import reference


def first(count, of=20):
    return np.arange(of) < count


@pytest.mark.parametrize(
    ("gaps", "higher"), [([0.1, -0.3], True), ([0.3, -0.1, -0.1], False), ([0, 0], False), ([1e-13, 1e-13], False)]
)
def test_higher_means_at_half_or_more(gaps, higher):
    assert is_higher(0.5 + np.array(gaps), np.full(len(gaps), 0.5)) == higher


def test_the_papers_figure_2b():
    profiles = np.array([[0.9] * 7 + [0.5] * 3, [0.6] * 10, [0.1] * 10])
    assert top_third(profiles).tolist() == [0.7, 0.3, 0]


def test_ties_share_the_last_place():
    assert top_third(np.array([[0.9], [0.5], [0.5 + 1e-13], [0.1]])).tolist() == [1, 0.5, 0.5, 0]


@given(st.integers(0, 2**32), st.integers(1, 17))
def test_top_third_equals_the_reference_and_fills_its_places(seed, categories):
    profiles = np.random.default_rng(seed).integers(0, 4, (categories, 5)) / 4
    named = {(category, "bin"): values for category, values in enumerate(profiles.tolist())}
    assert top_third(profiles) == pytest.approx([reference.top_third(named, name) for name in range(categories)])
    assert top_third(profiles).sum() == pytest.approx(math.ceil(categories / 3))


def test_five_topics_cannot_be_significant():
    assert against_noise(first(5, 5), first(0, 5), [first(0, 5)]) == ("better", 2 / 32)


def test_only_topics_that_differ_from_the_noise_count():
    assert against_noise(first(2), ~first(2), [first(12)]) == ("worse", pytest.approx(2 / 1024))


def test_every_reseeding_has_to_be_cleared():
    assert against_noise(first(20), first(0), [first(5), first(18)]) == ("better", 0.5)


def test_a_network_that_is_mostly_below_text_is_never_better():
    assert against_noise(first(8), ~first(8), [first(0)])[0] == "unsure"


def test_a_network_that_equals_text_is_never_worse():
    assert against_noise(first(0), first(0), [first(12)])[0] == "unsure"
