import numpy as np
import pytest

from sciatlas.algorithms.accuracy import Relatedness, granularity
from sciatlas.algorithms.showing import Shown, View, best_solutions, clears_noise


def test_granularity_and_accuracy_of_a_path():
    cluster_of = np.array([0, 0, 0, 1])
    path = Relatedness(np.array([0, 1, 1, 2, 2, 3, 3]), np.array([7, 7, 8, 8, 9, 9, 5]))
    assert (granularity(cluster_of), path.accuracy(cluster_of)) == (0.4, 0.625)


def test_a_view_counts_only_its_own_documents():
    topic, cluster_of = (np.zeros(10, int), np.arange(10)), np.arange(40) // 20
    assert View(*topic, np.arange(40) >= 0).shown(cluster_of, 0.5) == Shown(0.5, 0.5, 1)
    assert View(*topic, (np.arange(40) < 6) | (np.arange(40) > 17)).shown(cluster_of, 0.5).purity == 6 / 8
    assert not len(View(*topic, np.arange(40) > 5).topics)


def test_a_topic_in_many_clusters_is_marked_down_and_crumbs_are_no_map():
    view = View(np.zeros(120, int), np.arange(120), np.ones(480, bool))
    solutions = {1 / size: np.arange(480) // size for size in (1, 10, 240)}
    assert [view.shown(it, 0.5).score for it in solutions.values()] == pytest.approx([3 / 60, 3 / 6, 0.5])
    assert best_solutions(solutions.items(), [view], 0.5)[0].typical_size == 240
    assert (clears_noise([3, 4], [1, 2]), clears_noise([2, 9], [1, 2])) == (True, False)
