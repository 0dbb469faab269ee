"""The shipped seven-source configuration finds what was planted in synthetic links."""

import pytest

from tests.support import planted
from tests.support.project import keyed, rows


@pytest.fixture(scope="module")
def comparisons(planted_run):
    return rows(planted_run, "comparisons")


@pytest.mark.parametrize(("source", "category"), planted.FAVOURED.items())
@pytest.mark.parametrize("coverage", [0.25, 0.5, 0.75])
def test_each_source_is_found_to_favour_its_category(comparisons, source, category, coverage):
    own = {
        row["category"]: row for row in comparisons if (row["network"], row["coverage"]) == (f"{source}/pure", coverage)
    }
    assert max(own, key=lambda name: own[name]["purity_gain"]) == category
    assert (own[category]["verdict"], own[category]["absolute_difference"]) == ("better", 1)
    assert own[category]["top_third"] == 1
    assert own[planted.FAVOURED_BY_TEXT]["absolute_difference"] == 0


def test_replies_and_priorities_make_one_element_of_four_rows(planted_run):
    papers = planted.TOPICS * planted.TOPIC_SIZE
    sources = keyed(planted_run, "sources", "documents", "elements", "links")
    for source in planted.FAVOURED.keys() - {"citation"}:
        assert sources[source] == (papers, 3 * papers / 4, 3 * papers), source
