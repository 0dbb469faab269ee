"""Embedding on executors, with a tiny model of random weights."""

import numpy as np
import pytest

import sciatlas
from sciatlas.algorithms.encoding import Encoder
from sciatlas.algorithms.products import PRECISIONS
from tests.support.project import keyed, write_config, write_csv
from tests.support.tiny_model import WORDS, save_model

PAPERS = [(1, "heart", "cell gene"), (2, "heart", "cell gene"), (3, "lung", ""), (4, "", "trial"), (5, "gene", "gene")]


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model")


@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8", "float16"])
def test_the_faster_layers_give_the_models_own_vectors_in_order(tmp_path, model, precision, pooling):
    model[1].pooling_mode = pooling
    model.save(str(tmp_path / "pooled"))
    rng = np.random.default_rng(0)
    papers = [(rng.choice(WORDS), " ".join(rng.choice(WORDS, length))) for length in (700, 0, 3, 90, 4, 1, 91)]
    expected = model.encode([f"{title}[SEP]{abstract}" for title, abstract in papers], normalize_embeddings=True)
    found = Encoder(str(tmp_path / "pooled"), precision, model.device).encode(papers)
    assert found == pytest.approx(expected, abs=1e-5 if precision == "float32" else 0.02)


def test_a_text_that_overflows_is_embedded_again_in_float32(tmp_path, model):
    encoder, papers = (
        Encoder(str(tmp_path / "model"), "bfloat16", model.device),
        [("heart", ""), ("lung", "cell " * 9)],
    )
    expected = encoder.encode(papers)
    encoder._model[0].auto_model.embeddings.word_embeddings.weight[model.tokenizer.vocab["lung"]] = np.inf
    assert encoder.encode(papers) == pytest.approx(expected, abs=0.02)


def test_each_text_is_embedded_once_and_only_where_a_source_needs_it(spark, tmp_path, model):
    write_csv(tmp_path / "papers.csv", ["id", "title", "abstract"], PAPERS)
    write_csv(tmp_path / "links.csv", ["document", "element"], [(1, "a"), (2, "a"), (3, "a"), (4, "a")])
    sources = {"policy": {"path": "links.csv"}}
    config = write_config(tmp_path, inputs={"documents": "papers.csv"}, sources=sources, text={"model": "model"})
    vectors = keyed(sciatlas.run(config, until="embeddings", quiet=True), "embeddings", "embedding")
    expected = model.encode(["heart[SEP]cell gene"] * 2 + ["lung[SEP]", "[SEP]trial"], normalize_embeddings=True)
    assert list(vectors) == ["pmid:1", "pmid:2", "pmid:3", "pmid:4"]
    assert np.sum(expected * list(vectors.values()), axis=1).min() >= 0.999

    # A mark on the stored vectors shows whether they are used again, even after a run that needed none.
    spark.sql(f"UPDATE delta.`{tmp_path}/warehouse/text_vectors` SET embedding = array_repeat(float(7), 16)")
    sciatlas.run(config, until="embeddings", overrides={"sources.policy.kinds": "pure"}, quiet=True)
    wider = sciatlas.run(config, until="embeddings", overrides={"sources.citation.kinds": "text"}, quiet=True)
    assert [vector[0] == 7 for vector in keyed(wider, "embeddings", "embedding").values()] == [True] * 4 + [False]
    assert dict(wider.table("text_vectors").groupBy("precision").count().collect()) in [
        {name: 4} for name in PRECISIONS[model.device.type]
    ]


@pytest.mark.slow
def test_a_new_snapshot_embeds_only_new_and_changed_texts(spark, tmp_path, model):
    write_csv(tmp_path / "papers.csv", ["id", "title", "abstract"], PAPERS)
    settings = {"inputs": {"documents": "papers.csv"}, "sources": {"citation": {"kinds": "text"}}}
    config = write_config(tmp_path, **settings, text={"model": "model", "precision": "float32"})
    assert sciatlas.run(config, until="embeddings", quiet=True).run.rows["text_vectors"] == 4
    write_csv(
        tmp_path / "papers.csv", ["id", "title", "abstract"], [*PAPERS[1:4], (5, "gene", "lung"), (6, "lung", "")]
    )
    second = sciatlas.run(config, until="embeddings", quiet=True)
    assert second.run.rows["text_vectors"] == 5
    vectors = keyed(second, "embeddings", "embedding")
    assert list(vectors) == [f"pmid:{number}" for number in range(2, 7)]
    assert vectors["pmid:5"] == pytest.approx(model.encode("gene[SEP]lung", normalize_embeddings=True), abs=1e-5)
