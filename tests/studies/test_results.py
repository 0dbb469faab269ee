"""Each analysis of the synthetic subjects, beside plain Python."""

import itertools
import json
import math
import urllib.request
from collections import Counter, defaultdict

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import sciatlas
from sciatlas.algorithms.studies.terms.queries import parsed
from sciatlas.index.searching import Index
from sciatlas.steps.studies.field import matches
from sciatlas.steps.studies.terms import _phrases
from tests.support.subjects import CROWD, CROWDED, WORDS


def test_a_study_builds_only_what_it_needs(studied):
    assert studied.results.run.status == "partial"
    assert not {"taxonomy", "links", "embeddings", "clusters", "maps"} & set(studied.results.tables)
    assert [studied.field[it] for it in ("field", "papers", "first_year", "last_year")] == [
        "the whole corpus",
        240,
        2010,
        2015,
    ]


def test_variants_are_joined_and_an_acronym_means_what_its_paper_or_its_field_says(studied, papers):
    found = defaultdict(set)
    for row in studied.rows("study_terms"):
        found[row["term"]].add(row["doc_id"])

    def having(*words):
        return {paper.doc_id for paper in papers if any(word in paper.abstract for word in words)}

    assert found["heart tumor"] == having("tumo")
    assert found["atrial fibrillation"] == having("atrial")
    assert found["ammonium fixation"] == having("ammonium")
    assert found["dark matter"] == having("DM") > having("dark")
    extra = {"heart tumor", "atrial fibrillation", "ammonium fixation", "dark matter"}
    assert found.keys() == extra.union(*map(str.split, WORDS.values()))
    forms = {row["term"]: row["forms"] for row in studied.rows("study_vocabulary")}
    assert forms["heart tumor"] == ["heart tumor", "heart tumour", "heart-tumor"]
    assert (forms["dark matter"], forms["atrial fibrillation"]) == (["DM", "dark matter"], ["atrial fibrillation"])
    counts = [row["terms"] for row in studied.rows("study_cleaning")]
    assert [before - after for before, after in itertools.pairwise(counts)][:3] == [2, 2, 2]
    assert counts[-1] == len(found)


def test_the_landscape_has_saltons_cosine_of_the_cooccurrences_and_the_planted_communities(studied):
    terms, together = defaultdict(list), defaultdict(Counter)
    for row in studied.rows("study_terms"):
        terms[row["doc_id"]].append(row["term"])
    for one, other in (pair for own in terms.values() for pair in itertools.product(own, own)):
        together[one][other] += 1
    links = studied.rows("landscape_links")
    assert 2 * len(links) == sum(len(others) - 1 for others in together.values())
    for link in links:
        one, other = together[link["term"]], together[link["other"]]
        cosine = sum(one[it] * other[it] for it in one) / math.hypot(*one.values()) / math.hypot(*other.values())
        assert (link["papers"], link["similarity"]) == (one[link["other"]], pytest.approx(cosine))
    mapped = {row["term"]: row for row in studied.rows("landscape_terms")}
    assert {term: row["papers"] for term, row in mapped.items()} == {term: it[term] for term, it in together.items()}
    assert sorted(tuple({mapped[it]["community"] for it in own.split()}) for own in WORDS.values()) == [
        (1,),
        (2,),
        (3,),
    ]


def test_players_are_linked_and_advised_as_networkx_has_it(studied, papers):
    names = {(row["kind"], row["player"]): row["name"] for row in studied.rows("players")}
    graph = nx.Graph()
    for paper in (paper for paper in papers if paper.pmid != CROWDED):
        for pair in itertools.combinations([f"Ann {name}" for name, _ in paper.authors], 2):
            graph.add_edge(*pair, weight=graph.edges.get(pair, {}).get("weight", 0) + 1 / (len(paper.authors) - 1))
    links = [row for row in studied.rows("player_links") if row["kind"] == "author"]
    assert len(links) == len(graph.edges)
    for row in links:
        assert row["weight"] == pytest.approx(
            graph[names["author", row["player"]]][names["author", row["partner"]]]["weight"]
        )

    advised = sciatlas.partners(studied, "heartb, ann")
    assert {row["advice"] for row in advised} == {"keep", "meet"}
    for row in advised:
        ((_, _, score),) = nx.resource_allocation_index(graph, [("Ann Heartb", row["name"])])
        assert (row["score"], row["advice"] == "keep") == (pytest.approx(score), row["name"] in graph["Ann Heartb"])
        assert set(row["through"]) <= (shared := set(nx.common_neighbors(graph, "Ann Heartb", row["name"])))
        assert (row["shared"], len(row["through"])) == (len(shared), min(5, len(shared)))
    with pytest.raises(sciatlas.InputError, match="--for Nobody: the study corpus has no such author"):
        sciatlas.partners(studied, "Nobody")


def test_a_paper_with_5000_authors_links_none_and_outranks_none(studied):
    authors = [row for row in studied.rows("players") if row["kind"] == "author"]
    crowd = [row for row in authors if "Crowd" in row["name"]]
    assert crowd == authors[-CROWD:]
    assert {(row["papers"], row["partners"], row["group_id"]) for row in crowd} == {(1, 0, None)}


def test_institutions_and_countries_come_from_the_affiliations(studied, papers):
    found = {(row["kind"], row["name"]): row["papers"] for row in studied.rows("players") if row["kind"] != "author"}
    for player, word in {("institution", "University of Oslo"): "Oslo", ("country", "United States"): "Yale"}.items():
        assert found[player] == sum(any(word in place for _, place in paper.authors) for paper in papers)
    assert Counter(kind for kind, _ in found) == {"institution": 7, "country": 7}


def test_pathways_are_one_tree_over_all_papers(studied):
    topics = studied.rows("pathway_topics")
    assert [(row["born"], row["topic_id"]) for row in topics if row["parent_id"] is None] == [(2010, 1)]
    assert {row["topic_id"]: row["papers"] for row in topics} == Counter(
        it["topic_id"] for it in studied.rows("pathway_papers")
    )
    assert sum(row["papers"] for row in topics) == 240
    assert [row["first_year"] for row in studied.rows("pathway_slices")] == list(range(2010, 2016))


def test_the_search_finds_and_within_or_and_ranks_the_cores_subject_first(studied, papers):
    def has(paper, *words):
        return any(word in paper.title + paper.abstract for word in words)

    wanted = {it.doc_id: it.subject for it in papers if has(it, "aorta", "clay") and has(it, "stent", "peat")}
    found = sorted(studied.rows("search_results"), key=lambda row: row["rank"])
    assert {row["doc_id"] for row in found} == wanted.keys() - {"pmid:3", "pmid:6"}
    assert [subject for subject, _ in itertools.groupby(wanted[row["doc_id"]] for row in found)] == ["heart", "soil"]
    assert {(wanted[row["doc_id"]], row["mesh_score"]) for row in found} == {("heart", 1), ("soil", 0)}


def test_a_query_and_the_index_agree_on_what_a_phrase_matches(studied):
    phrases = [
        "aorta",
        "Aortas",
        "heart tumours",
        "heart tumo*",
        "super*",
        "the clay",
        "aort",
        "galaxies",
        "onerror=throw",
    ]
    documents = studied.results.table("documents")
    chosen = (
        documents.select("doc_id", *(matches(parsed(it)).alias(f"_{n}") for n, it in enumerate(phrases)))
        .toArrow()
        .to_pandas()
    )
    with Index.opened(studied.results.warehouse.root / "search/corpus.sqlite") as index:
        found = [set(index.search([[phrase]], []).table()["doc_id"].to_pylist()) for phrase in phrases]
    for number, phrase in enumerate(phrases):
        in_text = set(chosen.doc_id[chosen[f"_{number}"]])
        # Only the search knows the other spellings of a term.
        assert in_text < found[number] if phrase == "heart tumours" else in_text == found[number], phrase
    assert [bool(it) for it in found] == [phrase != "aort" for phrase in phrases]


def test_a_query_ignores_accents_and_no_phrase_crosses_fields(spark):
    texts = [
        ("Sjögren's syndrome", None, None),
        ("Dry", "Eye disease", ["dry", "eye"]),
        (None, "A dry-eye; in mice", []),
        (None, None, ["Dry eyes", "Ёлка ένζυμο"]),
    ]
    documents = spark.createDataFrame(texts, "title string, abstract string, keywords array<string>")
    queries = {"sjogren": [1, 0, 0, 0], "dry eye": [0, 0, 1, 1], "(dry AND eye) OR SJÖGREN NOT mice": [1, 1, 0, 1]}
    queries |= {"ёлка ΈΝΖΥΜΟ": [0, 0, 0, 1]}
    found = documents.select(*(matches(parsed(it)).cast("int") for it in queries)).collect()
    assert list(map(list, zip(*found, strict=True))) == list(queries.values())


def test_the_networks_are_exported_for_vosviewer(studied, config, tmp_path):
    files = sciatlas.export(config, study="corpus", into=tmp_path)
    tables = {f"corpus-{name}.csv" for name in ("terms", "players", "topics", "search")}
    assert (len(files), {file.name for file in files if file.suffix == ".csv"}) == (12 + len(tables), tables)
    network = json.loads((tmp_path / "corpus-terms.json").read_text())["network"]
    terms = {row["term"]: (row["community"], row["papers"]) for row in studied.rows("landscape_terms")}
    assert {it["label"]: (it["cluster"], it["weights"]["Papers"]) for it in network["items"]} == terms
    assert len(network["links"]) == sum(row["is_near"] for row in studied.rows("landscape_links"))
    items = pd.read_csv(tmp_path / "corpus-authors-map.txt", sep="\t")
    links = pd.read_csv(tmp_path / "corpus-authors-network.txt", sep="\t", header=None)
    assert (len(items), items.id.is_unique, links[2].min() > 0) == (500, True, True)
    assert set(links[0]) | set(links[1]) <= set(items.id)


def test_the_server_leads_to_the_studys_pages(studied, config):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with sciatlas.serve(config, port=0) as address:
        start = opener.open(address).read().decode()
        page = opener.open(f"{address.rstrip('/')}/report/studies/corpus/index.html").read()
    assert address.startswith("http://127.0.0.1:")
    assert "report/studies/corpus/pathways.html" in start
    assert page == studied.page().read()


def test_a_paper_without_text_does_not_shift_the_acronyms_of_the_others():
    texts = [None, "We saw atrial fibrillation (AF).", "We saw ammonium fixation (AF)."]
    batch = pa.record_batch({"doc_id": list("abc"), "title": pa.nulls(3, pa.string()), "abstract": texts})
    found = [row for part in _phrases(batch) for row in pa.table(part).to_pylist() if row["meant"]]
    assert {it["doc_id"]: it["meant"] for it in found} == {"b": "atrial fibrillation", "c": "ammonium fixation"}
