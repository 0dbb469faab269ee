"""Ordinary inputs and set-ups on which a plain reading would go wrong without a word."""

import json

import pytest

import sciatlas
from sciatlas.api.connecting import connect
from sciatlas.config import load_config
from sciatlas.inputs.finder import InputFiles
from tests.support.project import article, article_set, deletion, keyed, rows, write_config, write_files

pytestmark = pytest.mark.usefixtures("interpreted")


def revised(pmid, title, year):
    date = f"<DateRevised><Year>{year}</Year><Month>01</Month><Day>01</Day></DateRevised>"
    return article(pmid, title).replace("</PMID>", f"</PMID>{date}", 1)


@pytest.fixture(scope="module")
def results(spark, tmp_path_factory):
    papers = [{"id": 101, "title": "With data", "data": []}, {"id": 102, "title": "With results", "results": [{}]}]
    files = {
        "pubmed/new.xml": article_set(revised(1, "New", 2026)),
        "pubmed/old.xml": article_set(revised(1, "Old", 2020)),
        "pubmed/part-00000.xml": article_set(revised(2, "Fetched", 2027)),
        "pubmed/pubmed26n0001.xml": article_set(*(revised(pmid, "Baseline", 2025) for pmid in (2, 3, 4))),
        "pubmed/pubmed26n0002.xml": article_set(revised(3, "Update", 2024), deletion(4)),
        "papers.jsonl": "\n".join(map(json.dumps, papers)),
        "labels.csv": "id,pmid,label\n1,101,mine\n2,,lost\n",
        "posts.csv": "document,element\n1,a\n2,b\n3,c\n101,d\n",
        "replies.csv": "child,parent\na,0\nb,a\nc,0\nd,c\n",
    }
    write_files(folder := tmp_path_factory.mktemp("ordinary"), files)
    config = write_config(
        folder,
        inputs={"pubmed": "pubmed", "documents": "papers.jsonl", "labels": "labels.csv"},
        corpus={"require_labels": False},
        sources={"posts": {"path": "posts.csv", "group": "replies.csv", "kinds": "pure"}},
    )
    mapping = "spark.databricks.delta.properties.defaults.columnMapping.mode"
    spark.conf.set(mapping, "name")
    try:
        return sciatlas.run(config, until="links", quiet=True)
    finally:
        spark.conf.unset(mapping)


def test_the_newest_revision_stands_but_nlms_series_applies_in_order(results):
    titles = keyed(results, "documents", "title")
    assert [titles.get(f"pmid:{number}") for number in (1, 2, 3, 4)] == ["New", "Fetched", "Update", None]


def test_a_row_of_json_with_a_list_named_data_is_no_page_of_an_api(results):
    assert keyed(results, "documents").keys() >= {"pmid:101", "pmid:102"}


def test_row_numbers_beside_pmids_are_no_pmids(results):
    assert list(keyed(results, "labels")) == [("pmid:101", "mine")]


def test_a_parent_of_0_ties_nothing_together(results):
    assert [row["element"] for row in rows(results, "nodes") if row["element"]] == ["a", "c"]


def test_a_sites_column_mapping_does_not_reach_the_tables(results):
    detail = results.warehouse.spark.sql(f"DESCRIBE DETAIL delta.`{results.warehouse.root / 'links'}`").first()
    assert (detail.properties["delta.columnMapping.mode"], detail.minReaderVersion) == ("none", 1)


@pytest.mark.parametrize("name", ["b.xls", "b.xls.gz", "b.csv.lz4"])
def test_a_table_in_a_folder_that_cannot_be_read_is_not_passed_over(spark, tmp_path, name):
    write_files(tmp_path, {"papers/a.csv": "id,title\n1,A\n", f"papers/{name}": b"?"})
    with pytest.raises(sciatlas.InputError, match=f"{name}: is in a form that is not read"):
        sciatlas.plan(write_config(tmp_path, inputs={"documents": "papers"}))


def test_the_encoding_of_medline_text_has_no_other_input_parsed_again(spark, tmp_path):
    write_files(tmp_path, {"a.xml": article_set(article(1)), "b.txt": "PMID- 2\n"})

    def signature(encoding):
        config = load_config(
            write_config(tmp_path, inputs={"pubmed": "a.xml", "medline": {"path": "b.txt", "encoding": encoding}})
        )
        return InputFiles(spark, config, connect(config)[1]).signature("inputs.pubmed")

    assert signature("utf-8") == signature("cp1252")
