import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sciatlas.algorithms.redundancy import redundant_groups
from tests.support import reference


def groups_of(topics, threshold=0.5):
    numbers = redundant_groups([np.array(sorted(topic)) for topic in topics], threshold)
    return {frozenset(np.flatnonzero(numbers == number).tolist()) for number in numbers}


def test_the_threshold_itself_is_redundant():
    assert groups_of([{1, 2}, {1, 2, 3, 4}, {8, 9}, {5, 6, 7, 8, 9}]) == {frozenset(g) for g in ({0, 1}, {2}, {3})}


def test_a_chain_is_no_group():
    assert groups_of([range(10), range(2, 12), range(5, 15)]) == {frozenset({0, 1}), frozenset({2})}


@given(st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=1, max_size=12), st.sampled_from([0.3, 0.5, 0.9]))
def test_equals_the_reference(topics, threshold):
    kept_for = reference.redundant({f"{number:02}": topic for number, topic in enumerate(topics)}, threshold)
    leaders = [kept_for.get(f"{number:02}", f"{number:02}") for number in range(len(topics))]
    expected = {frozenset(n for n, other in enumerate(leaders) if other == leader) for leader in leaders}
    assert groups_of(topics, threshold) == expected
