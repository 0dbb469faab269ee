"""The real records in ../shared/data."""

import gzip
import itertools
import runpy
import shutil
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

import sciatlas
from sciatlas.algorithms.encoding import Encoder
from sciatlas.config.model import Text
from sciatlas.files import Storage
from sciatlas.inputs.text_model import resolve_model
from sciatlas.readers.mesh import read_mesh
from sciatlas.readers.openalex import read_openalex
from tests.support.project import ROOT, keyed, rows, whole, write_config

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def synergy_config(spark, shared, tmp_path_factory):
    return write_config(
        tmp_path_factory.mktemp("synergy"),
        inputs={"openalex": str(shared / "openalex-synergy"), "mesh": str(shared / "mesh" / "desc-rebuilt.xml.gz")},
        text={"embeddings": str(shared / "openalex-synergy-specter.parquet")},
    )


@pytest.fixture(scope="module")
def synergy(synergy_config):
    return sciatlas.run(synergy_config, quiet=True)


def test_further_seeds_of_the_text_network_are_almost_always_unsure(synergy, synergy_config):
    results = sciatlas.run(synergy_config, until="comparisons", overrides={"noise.seeds": 6}, quiet=True)
    rates = runpy.run_path(str(ROOT / "benchmarks" / "false_verdicts.py"))["verdict_rates"](results, seeds=1, trials=10)
    assert rates["reseeded beside pure"] <= 0.05
    assert rates["pure"] >= 0.5


def test_the_pathways_of_the_nine_reviews_are_a_readable_tree_that_follows_them(synergy, synergy_config, shared):
    study = sciatlas.pathways(synergy_config, quiet=True)
    topics = study.rows("pathway_topics")
    assert 9 <= len(topics) == len({row["label"] for row in topics}) <= 300
    doc_ids, review_of = keyed(study.results, "aliases", "doc_id"), {}
    for path in (shared / "openalex-synergy").iterdir():
        with gzip.open(path) as stream:
            review_of |= {doc_ids[record.head["openalex"]]: path.name for record in read_openalex(stream)}
    cells = Counter((row["topic_id"], review_of[row["doc_id"]]) for row in study.rows("pathway_papers"))
    main = {topic: (review, papers) for (topic, review), papers in reversed(cells.most_common())}
    assert sum(papers for _, papers in main.values()) >= 0.8 * cells.total()
    assert len({review for review, _ in main.values()}) == 9


def test_a_snowball_from_one_review_stays_in_it_and_saturates(synergy, synergy_config, shared, tmp_path):
    doc_ids = keyed(synergy, "aliases", "doc_id")
    with gzip.open(shared / "openalex-synergy" / "Oud_2018.jsonl.gz") as stream:
        cited = {doc_ids[it.head["openalex"]]: it.body()["times_cited"] for it in read_openalex(stream)}
    (tmp_path / "seeds.txt").write_text("\n".join(sorted(cited, key=cited.get)[-30::3]))
    papers = sciatlas.snowball(synergy_config, seeds=tmp_path / "seeds.txt", quiet=True).rows("reading_lists")
    found = sum(row["doc_id"] in cited for row in papers)
    assert (found / len(papers) > 0.9, found / len(cited) > 0.5) == (True, True), (found, len(papers))
    assert 20 <= sum(row["saturated"] for row in papers) < len(papers) / 2


def test_synergy_gives_the_counts_of_an_independent_implementation(synergy):
    assert keyed(synergy, "sources", "documents", "isolated", "elements", "links") == {
        "citation": (5299, 731, 19515, 89625),
        "author": (2364, 0, 2369, 6361),
    }
    topics = rows(synergy, "topics")
    for source, expected in {"citation": [362, 395, 879], "author": [184, 212, 508]}.items():
        reasons = Counter(topic["reason"] for topic in topics if topic["source"] == source)
        survivors = itertools.accumulate(
            reasons[reason] for reason in (None, "too few topics in category", "redundant")
        )
        assert list(survivors) == expected
        assert {topic["size_bin"] for topic in topics if topic["source"] == source and topic["kept"]} == {
            "41-80",
            "81-160",
        }


def test_two_works_that_claim_one_pmid_stay_two(synergy):
    titles = keyed(synergy, "documents", "title")
    assert len(titles) == 7233
    assert titles["pmid:12090863"].startswith("Cardiovascular")
    assert titles["openalex:W4251833922"].startswith("Noncardiovascular")


@pytest.fixture(scope="module")
def codeathon(spark, shared, tmp_path_factory):
    folder = shared / "pubmed-codeathon"
    config = write_config(
        tmp_path_factory.mktemp("codeathon"),
        inputs={"pubmed": str(folder), "mesh": str(shared / "mesh" / "mtrees2022.bin.gz")},
        sources={"search": {"path": str(folder / "query-pmids.csv.gz"), "document": "pmid", "element": "query"}},
    )
    return sciatlas.run(config, until="topics", quiet=True)


def test_codeathon_with_mtrees_and_a_real_link_table(codeathon):
    assert keyed(codeathon, "inputs", "records", "rejected") == {"pubmed": (6776 + 107, 0)}
    assert keyed(codeathon, "sources", "rows") == {"search": 7206}
    assert codeathon.table("topics").where("kept").count() > 100


def test_the_rules_tell_authors_apart_better_than_names_alone(codeathon):
    scores = runpy.run_path(str(ROOT / "benchmarks" / "author_names.py"))["pair_scores"](codeathon)
    precision, recall, _ = scores.pop("rules")
    assert precision > max(by_name[0] for by_name in scores.values())
    assert min(precision, recall) >= 0.9


def test_init_finds_every_sample_and_the_run_accounts_for_their_records(spark, shared, tmp_path):
    for name in ("format-samples", "pmc-jats"):
        shutil.copytree(shared / name, tmp_path / name, copy_function=shutil.copyfile)
    sciatlas.init(tmp_path, output=tmp_path / "config.yaml", quiet=True)
    with pytest.raises(sciatlas.InputError, match=r"medline-legacy\.txt\.gz: ends in the middle"):
        sciatlas.run(tmp_path / "config.yaml", until="links", quiet=True)
    (legacy := tmp_path / "format-samples" / "medline-legacy.txt.gz").parent.chmod(0o755)
    legacy.write_bytes(gzip.compress(gzip.decompress(legacy.read_bytes()).rpartition(b"PMID-")[0]))
    results = sciatlas.run(tmp_path / "config.yaml", until="links", quiet=True)
    counts = keyed(results, "inputs", "files", "records", "rejected")
    assert (counts["medline"], counts["openalex"], counts["jats"]) == ((3, 405, 0), (3, 127, 0), (1, 2523, 0))
    assert keyed(results, "sources", "rows")["crossref_events"] == 5
    citations = keyed(results, "citations")
    assert {("pmid:1", "pmid:4972128"), ("pmid:27354968", "pmid:1")} <= citations.keys()
    assert ("doi:10.1002/jrs.5400", "doi:10.1002/jrs.5302") in citations
    assert results.table("documents").where("size(methods) > 0").count() > 2000


@pytest.mark.parametrize("name", ["desc2015-sample.xml.gz", "desc2017-sample.xml.gz"])
def test_nlms_own_descriptor_xml(shared, name):
    with gzip.open(shared / "mesh" / name) as stream:
        first = next(read_mesh(stream))
    assert (first["label"], first["name"], first["topic_id"][:4]) == ("D000001", "Calcimycin", "D03.")


def test_the_2015_sample_ends_inside_a_record_and_is_refused_as_a_whole(shared):
    with (
        gzip.open(shared / "mesh" / "desc2015-sample.xml.gz") as stream,
        pytest.raises(sciatlas.InputError, match="not complete"),
    ):
        list(read_mesh(stream))


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_specter_gives_the_precomputed_vectors(shared, precision):
    with gzip.open(shared / "openalex-synergy" / "Sep_2021.jsonl.gz") as stream:
        works = whole(itertools.islice(read_openalex(stream), 4))
    given = dict(zip(*pq.read_table(shared / "openalex-synergy-specter.parquet").to_pydict().values(), strict=True))
    model_directory = resolve_model(Text().model, Storage(shared)).get_local_directory()
    vectors = Encoder(model_directory, precision, torch.device("cpu")).encode(
        [(work["title"], work["abstract"]) for work in works]
    )
    expected = np.array([given[work["openalex"].replace("openalex:", "https://openalex.org/")] for work in works])
    assert np.min(np.sum(vectors * expected, axis=1) / np.linalg.norm(expected, axis=1)) >= 0.999


def test_the_nine_reviews_are_on_the_top_level_of_the_default_map(synergy, synergy_config):
    fields = [row["label"].lower() for row in sciatlas.map(synergy_config, quiet=True).clusters if row["level"] == 3]
    subjects = "cartilage|borderline|baclofen|systematic review|biosimilar|cortisol|menopaus|recognition|emicizumab"
    found = {subject: [label for label in fields if subject in label] for subject in subjects.split("|")}
    assert all(found.values()), fields
    assert len({labels[0] for labels in found.values()}) == 9


def test_a_real_map_keeps_its_ids_when_a_twentieth_of_the_papers_are_new(synergy, synergy_config, tmp_path):
    old = [row["doc_id"] for place, row in enumerate(rows(synergy, "documents")) if place % 20]
    place = {"warehouse": str(tmp_path / "warehouse")}
    before = sciatlas.map(synergy_config, overrides=place | {"corpus.where.ids": old}, quiet=True)
    sciatlas.run(synergy_config, until="corpus", overrides=place, quiet=True)
    after = sciatlas.map(synergy_config, overrides=place, quiet=True)
    assert (before.levels[0]["documents"], after.levels[0]["documents"]) == (6871, 7233)
    earlier, later = (keyed(it.results, "map_members", "cluster_id") for it in (before, after))
    for level in after.levels:
        assert np.mean([later[key] == it for key, it in earlier.items() if key[1] == level["level"]]) >= 0.9
        assert level["quality"] >= 0.99 * level["fresh_quality"]
