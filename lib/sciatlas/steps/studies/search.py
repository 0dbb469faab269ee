"""The steps of `search`: a vector for each paper, the index that `serve` also reads, and the results of one search."""

import shutil
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sciatlas.algorithms.studies.doc2vec import document_vectors
from sciatlas.config import Config
from sciatlas.engine.step import Step, pending_file
from sciatlas.errors import InputError
from sciatlas.files import Location
from sciatlas.index.building import build_index
from sciatlas.index.layout import FORMAT
from sciatlas.index.searching import Index
from sciatlas.inputs.finder import VECTORS, InputFiles
from sciatlas.runtime.memory import MIB
from sciatlas.runtime.tasks import columns_of, list_array
from sciatlas.steps.clustering.embeddings import resume_vectors, vector_settings, vectors_of
from sciatlas.steps.studies.each import NOTICES, Frames, Rows, Studying, each_study, per_paper
from sciatlas.steps.studies.terms import texts_of, title_and_abstract
from sciatlas.warehouse.arrays import Arrays
from sciatlas.warehouse.tables.clustering import TEXT_VECTORS
from sciatlas.warehouse.tables.corpus import ALIASES, DOCUMENTS, LABELS
from sciatlas.warehouse.tables.studies import (
    SEARCH_INDEXES,
    SEARCH_RESULTS,
    SEARCH_VECTORS,
    STUDIES,
    STUDY_PAPERS,
    STUDY_TERMS,
    STUDY_VOCABULARY,
)

INDEX_FILE = "search/{}.sqlite"
BYTES_PER_PAPER = 7000
ROWS_AT_ONCE = 8192


def _uses_model(config: Config, study: str) -> bool:
    chosen = config.studies[study].vectors
    return chosen == "model" or (chosen is None and bool(config.text.embeddings))


def _task_bytes(study: Studying) -> int:
    return 600 * MIB + BYTES_PER_PAPER * study.field["papers"]


def _vectors(study: Studying) -> Frames:
    context = study.context
    if _uses_model(context.config, study.name):
        resume_vectors(context)
        texts = texts_of(study).where(F.coalesce("title", "abstract").isNotNull())
        return {SEARCH_VECTORS: vectors_of(context, texts, needs_all=False)}
    texts_file = context.scratch.arrays(texts_of(study).select("doc_id", title_and_abstract()))
    return study.in_tasks(
        [partial(_trained, texts_file, context.config.clustering.seed)], [SEARCH_VECTORS], _task_bytes(study)
    )


def _trained(papers: Arrays, seed: int) -> Rows:
    table = papers.read(["doc_id", "text"])
    order = pc.sort_indices(table["doc_id"]).to_pylist()
    vectors = document_vectors((table["text"][row].as_py() for row in order), len(table), seed)
    yield SEARCH_VECTORS, {"doc_id": table["doc_id"].take(order).combine_chunks(), "embedding": list_array(vectors)}


def _index(study: Studying) -> Frames:
    context, members = study.context, study.read(STUDY_PAPERS).select("doc_id")
    tags, kind = _tags(study, members)
    terms = study.read(STUDY_TERMS).groupBy("term").agg(F.collect_list("doc_id").alias("doc_ids"))
    frames = {
        "papers": texts_of(study).select("doc_id", "title", "abstract", "year", "journal", "doi", "keywords"),
        "tags": tags,
        "terms": terms.join(study.read(STUDY_VOCABULARY).select("term", "forms"), "term"),
        "aliases": context.read(ALIASES).join(members, "doc_id", "left_semi"),
    }
    staging = {name: context.start(partial(context.scratch.arrays, frame)) for name, frame in frames.items()}
    parts = {name: (staged.result(), frames[name].columns) for name, staged in staging.items()}
    parts["vectors"] = study.arrays(SEARCH_VECTORS), ["doc_id", "embedding"]
    text = context.config.text
    semantic = (
        "Doc2Vec"
        if not _uses_model(context.config, study.name)
        else "the given vectors"
        if text.embeddings
        else Path(text.model).name
    )
    facts = {"semantic": semantic, "tags": kind}
    described = facts | {"study": study.name, "field": study.field["field"]}
    study.in_tasks(
        [partial(_built, context.file(INDEX_FILE.format(study.name)), parts, described)], [], _task_bytes(study)
    )
    return {SEARCH_INDEXES: SEARCH_INDEXES.frame(context.spark, [facts])}


def _tags(study: Studying, members: DataFrame) -> tuple[DataFrame, str]:
    labels = study.context.read(LABELS).join(members, "doc_id", "left_semi")
    labels = labels.select("doc_id", F.col("label").alias("tag"), "name")
    total, named = labels.agg(F.count("*"), F.count("name")).collect()[0]
    if total:
        return labels, "MeSH" if named else "labels"
    keywords = texts_of(study).select("doc_id", F.explode("keywords").alias("name"))
    return keywords.withColumn("tag", F.lower("name")), "keywords"


def _built(target: Location, parts: Mapping[str, tuple[Arrays, list[str]]], facts: Mapping[str, str]) -> Rows:
    with tempfile.TemporaryDirectory(prefix="sciatlas-") as folder:
        streams = {name: files.batches(columns, ROWS_AT_ONCE) for name, (files, columns) in parts.items()}
        build_index(path := Path(folder) / "index", **streams, facts=facts)
        with path.open("rb") as built, target.writing() as stream:
            shutil.copyfileobj(built, stream, 16 * MIB)
    return ()


def _results(study: Studying) -> Frames:
    warehouse, name, settings = study.context.warehouse, INDEX_FILE.format(study.name), study.settings
    if not study.rows(SEARCH_INDEXES):
        raise InputError("It has no index.")
    file = pending if (pending := pending_file(warehouse, name)).exists() else warehouse.root / name

    def search() -> Rows:
        with Index.opened(file) as index:
            found = index.search(settings.groups, settings.core)
        yield from ((SEARCH_RESULTS, columns_of(it)) for it in found.table().to_batches())
        yield NOTICES, {"notice": pa.array(found.notices, pa.string())}

    return study.in_tasks([search], [SEARCH_RESULTS, NOTICES], _task_bytes(study))


def _vector_source(config: Config, inputs: InputFiles, study: str) -> Any:
    return vector_settings(config, inputs) if _uses_model(config, study) else ("doc2vec", config.clustering.seed)


VECTORS_STEP = Step(
    "search_vectors",
    "get a vector for each paper",
    each_study(_vectors),
    reads=(DOCUMENTS, ALIASES, STUDIES, STUDY_PAPERS),
    writes=(TEXT_VECTORS, SEARCH_VECTORS),
    inputs=lambda config, study: [VECTORS] * _uses_model(config, study),
    depends_on=_vector_source,
    needs_model=lambda config, study: _uses_model(config, study) and not config.text.embeddings,
    cost=per_paper(2e-3),
    unit="study",
    serves=("search",),
)
INDEX_STEP = Step(
    "search_index",
    "build the index",
    each_study(_index),
    reads=(DOCUMENTS, ALIASES, LABELS, STUDIES, STUDY_PAPERS, STUDY_TERMS, STUDY_VOCABULARY, SEARCH_VECTORS),
    writes=(SEARCH_INDEXES,),
    files=(INDEX_FILE,),
    version=FORMAT,
    cost=per_paper(8e-4),
    unit="study",
    serves=("search",),
)
STEP = Step(
    "search",
    "find and rank the papers",
    each_study(_results),
    reads=(STUDIES, SEARCH_INDEXES),
    writes=(SEARCH_RESULTS,),
    depends_on=lambda config, inputs, study: (config.studies[study].groups, config.studies[study].core),
    unit="study",
    serves=("search",),
)
