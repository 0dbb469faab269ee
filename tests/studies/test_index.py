"""The search index, on a few synthetic papers."""

import random
import sqlite3
import tempfile
from contextlib import closing

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import fs

from sciatlas.errors import InputError
from sciatlas.files import Location, Storage
from sciatlas.index.building import build_index
from sciatlas.index.searching import Completion, Index

TEXT, TEXTS = pa.string(), pa.list_(pa.string())
SCHEMAS = {
    "papers": {
        **{"doc_id": TEXT, "title": TEXT, "abstract": TEXT, "year": pa.int32()},
        **{"journal": TEXT, "doi": TEXT, "keywords": TEXTS},
    },
    "vectors": {"doc_id": TEXT, "embedding": pa.list_(pa.float32())},
    "tags": {"doc_id": TEXT, "tag": TEXT, "name": TEXT},
    "terms": {"term": TEXT, "forms": TEXTS, "doc_ids": TEXTS},
    "aliases": {"alias": TEXT, "doc_id": TEXT},
}
MARKUP = """=1+1 <img src=x onerror="alert(1)"> </script> "quoted" & 'single'"""
ROWS = {
    "papers": [
        ("pmid:1", "Rheumatoid arthritis in mice", "Gene therapy of joints.", 2001, "Joints", "10.1000/a+b", None),
        ("pmid:2", "RA and the heart", "Cardiovascular gene therapies", 2010, None, None, ["risk", None, "factor"]),
        ("pmid:3", "Sjögren\u2019s syndrome", "β-blockers, ά and NOT gene", 2010, "Eyes", None, ["dry eye"]),
        ("pmid:4", MARKUP, "Cardiology of the heart", 1999, "<b>J</b>", None, []),
        ("doi:10.1000/x,y", "Therapy", "A heart study", 2020, None, "10.1000/x,y", None),
        ("My paper", None, None, None, None, None, None),
    ],
    "vectors": [
        *[("pmid:1", [2, 0]), ("pmid:2", [3, 1]), ("pmid:3", [-1, 1]), ("pmid:4", [1, 1])],
        *[("My paper", None), ("pmid:99", [1, 0])],
    ],
    "tags": [
        *[(doc_id, "D1", "Arthritis, Rheumatoid") for doc_id in ("pmid:1", "pmid:3", "pmid:3", "pmid:99")],
        *[(doc_id, "D2", "Humans") for doc_id in ("pmid:1", "pmid:2", "pmid:3")],
        *[("pmid:4", "D3", None), ("pmid:4", None, None), ("pmid:4", "D4", MARKUP)],
    ],
    "terms": [
        ("rheumatoid arthritis", ["RA", None], ["pmid:1", "pmid:2", "pmid:99", None]),
        ("heart", None, ["pmid:2", "pmid:4", "doi:10.1000/x,y"]),
        ("rare disease", [], ["pmid:1", "pmid:2", "pmid:3"]),
        ("human", ["humans"], ["pmid:2"]),
        ("elsewhere", [], ["pmid:99"]),
        (None, None, None),
    ],
    "aliases": [("openalex:W7", "pmid:1"), ("pmcid:PMC8", "pmid:1"), ("pmid:99", "pmid:99"), (None, "pmid:2")],
}
FACTS = {"study": "joints", "field": "the whole corpus", "semantic": "Doc2Vec", "tags": "MeSH"}


def build(path, rows=ROWS, facts=FACTS, batch_rows=2):
    tables = {
        name: pa.Table.from_pylist(
            [dict(zip(columns, it, strict=True)) for it in rows.get(name, [])], pa.schema(columns)
        )
        for name, columns in SCHEMAS.items()
    }
    build_index(path, **{name: iter(table.to_batches(batch_rows)) for name, table in tables.items()}, facts=facts)
    return Storage(path.parent).locate(path.name)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index.opened(build(tmp_path_factory.mktemp("index") / "odd ?#%41 name.sqlite")) as index:
        yield index


def doc_ids(index, *groups):
    return index.search(groups, []).table()["doc_id"].to_pylist()


@pytest.mark.parametrize(
    ("term", "numbers"),
    [
        ("GENE therapy", [1, 2]),
        ("gene therapies", [1, 2]),
        ("therapy gene", []),
        ("mice gene", []),
        ("dry eyes", [3]),
        ("risk factor", []),
        ("cardio", []),
        ("cardio*", [2, 4]),
        ("gene t*", [1, 2]),
        ("sjogren's", [3]),
        ("Β blocker", [3]),  # noqa: RUF001
        ("ά", [3]),
        ("RA", [1, 2]),
        ("rheumatoid arthritis", [1, 2]),
        ("rheumatoid", [1]),
        ("Arthritis, Rheumatoid", [1, 3]),
        ("huma*", [1, 2, 3]),
        ("D3", [4]),
        ("NOT gene", [3]),
        ("gene OR heart", []),
        ("title:heart", []),
        ('"quoted', [4]),
        ("*", []),
        ("¶", []),
    ],
)
def test_a_term_matches_phrases_terms_and_tags(index, term, numbers):
    assert sorted(doc_ids(index, [term])) == [f"pmid:{number}" for number in numbers]


@given(st.text() | st.text("\"'*^:()-+{}\0 aNEAR¶"))
def test_no_text_is_query_syntax(index, text):
    index.search([[text, f"{text}*"]], [])
    index.complete(text)


def test_groups_are_or_within_and_and_between(index):
    assert doc_ids(index, ["mice", "heart"], [], ["gene"]) == ["pmid:2", "pmid:1"]
    assert index.search([["mice", "heart"], ["gene"]], []).matches == {"mice": 1, "heart": 3, "gene": 3}


def test_without_a_core_all_papers_go_newest_first_with_no_scores(index):
    table = index.search([], []).table()
    assert table["doc_id"].to_pylist() == ["doi:10.1000/x,y", "pmid:2", "pmid:3", "pmid:1", "pmid:4", "My paper"]
    assert table["rank"].to_pylist() == [1, 2, 3, 4, 5, 6]
    assert [column.null_count for column in table.columns[2:]] == [6] * 5
    assert table.schema == index.search([], ["1"]).table().schema == index.search([["none"]], ["1"]).table().schema


def test_the_three_rankings_leave_out_the_core(index):
    found = index.search([], ["1"])
    assert found.core == ["pmid:1"]
    assert found.table().to_pydict() == {
        "doc_id": ["pmid:2", "pmid:4", "pmid:3", "My paper", "doi:10.1000/x,y"],
        "rank": [1, 2, 3, 4, 5],
        "dominated": [3, 2, 2, 0, 0],
        "semantic_rank": [1, 2, 3, 4, 5],
        "semantic_score": pytest.approx([0.9**0.5, 0.5**0.5, -(0.5**0.5), None, None]),
        "mesh_rank": [2, 3, 1, 4, 5],
        "mesh_score": [0.5, 0, 1, 0, 0],
    }


@pytest.mark.parametrize(
    "typed",
    [
        *["1", " 001\n", "PMID: 1", "pmid 1;", "https://pubmed.ncbi.nlm.nih.gov/1/", "1, 1\tw7"],
        *["10.1000/A+B", "DOI: 10.1000/a+b.", "https://doi.org/10.1000%2Fa+b", "https://openalex.org/W7"],
        *["OPENALEX:w7", "pmc8", "https://pmc.ncbi.nlm.nih.gov/articles/PMC8/"],
    ],
)
def test_core_ids_are_taken_as_people_type_them(index, typed):
    assert index.search([], [typed]).core == ["pmid:1"]


def test_an_id_may_hold_a_comma_or_a_space(index):
    core = index.search([], ["my PAPER", "10.1000/x,y", "3,2", ""]).core
    assert core == ["My paper", "doi:10.1000/x,y", "pmid:3", "pmid:2"]
    assert [paper["year"] for paper in index.papers(core)] == [None, 2020, 2010, 2010]


def test_unknown_ids_are_named(index):
    with pytest.raises(InputError, match="'99' is no paper of this study"):
        index.search([], ["1 99"])
    with pytest.raises(InputError, match=r"'100', .* '109' and 2 more are no papers of this study"):
        index.search([], list(map(str, range(100, 112))))


@pytest.mark.parametrize(
    ("groups", "core", "said"),
    [
        ([["gene"]], ["1"], []),
        ([["gene", "zebra"]], [], ["No paper matches 'zebra'."]),
        ([["mice"], ["heart"]], [], ["a term of every group"]),
        ([["mice"]], ["1"], ["is in the core"]),
        ([], ["My paper"], ["The core has no vector", "The core has no MeSH headings"]),
        ([["gene"]], ["1", "My paper"], ["semantic ranking rests on 1 of 2", "MeSH headings rests on 1 of 2"]),
        ([["heart"]], ["1"], ["without a vector come last in the semantic ranking: 1 of 3"]),
    ],
)
def test_notices_say_what_is_missing(index, groups, core, said):
    for part, notice in zip(said, index.search(groups, core).notices, strict=True):
        assert part in notice


def test_completion_offers_what_is_spelled_in_full_and_then_the_commonest(index):
    assert index.complete("ra") == [Completion("rheumatoid arthritis", False, 2), Completion("rare disease", False, 3)]
    assert [it.name for it in index.complete("ARTH")] == ["Arthritis, Rheumatoid", "rheumatoid arthritis"]
    assert index.complete("hum") == [Completion("Humans", True, 3), Completion("human", False, 1)]
    assert index.complete("elsew") == index.complete(" ") == []


def test_the_order_of_rows_changes_no_answer(index, tmp_path):
    shuffled = {name: random.Random(1).sample(rows, len(rows)) for name, rows in ROWS.items()}
    with Index.opened(build(tmp_path / "index", shuffled, batch_rows=100)) as other:
        assert other.facts == FACTS
        assert other.complete("r") == index.complete("r")
        for core in ([], ["1"], ["My paper"]):
            assert other.search([], core).table() == index.search([], core).table()


def test_an_index_needs_nothing_but_papers_and_not_even_those(tmp_path):
    with Index.opened(build(tmp_path / "index", {"papers": ROWS["papers"]})) as bare:
        assert bare.search([["heart"]], ["2"]).table()["dominated"].to_pylist() == [0, 0]
    with Index.opened(build(tmp_path / "index", {})) as empty:
        assert doc_ids(empty) == doc_ids(empty, ["a*"]) == empty.complete("a") == []


def test_a_file_that_is_not_local_is_copied_and_no_copy_is_left(tmp_path, monkeypatch):
    build(tmp_path / "index")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    remote = Location("other://index", fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "index")
    with Index.opened(remote) as index:
        (tmp_path / "index").write_bytes(b"")
        assert doc_ids(index, ["mice"]) == ["pmid:1"]
    assert list(scratch.iterdir()) == []


def test_a_missing_damaged_or_older_file_says_how_to_build_it(tmp_path):
    older, cut = build(tmp_path / "older"), build(tmp_path / "cut")
    with closing(sqlite3.connect(older.path)) as database:
        database.execute("PRAGMA user_version = 0")
    cut.write(cut.read()[:20_000])
    for location, problem in ((older, "of this version"), (cut, "cannot be read"), (cut.parent / "none", "no such")):
        with pytest.raises(InputError, match=f"{problem}.*`sciatlas search`"):
            Index(location)
