"""The `embeddings` step: a vector for each document that needs one, from the model or from the user's table."""

import math
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from sciatlas.algorithms.arrays import Papers
from sciatlas.config import Config
from sciatlas.engine.checkpoints import Checkpoints
from sciatlas.engine.sizes import Cost
from sciatlas.engine.step import Context, Step
from sciatlas.errors import InputError
from sciatlas.files import Location
from sciatlas.inputs.finder import VECTORS, InputFiles
from sciatlas.inputs.text_model import TextModel
from sciatlas.runtime.devices import task_device
from sciatlas.runtime.frames import parquet_in
from sciatlas.runtime.memory import MIB, Budget, kept
from sciatlas.runtime.tasks import Columns, list_array, map_partitions, run_tasks
from sciatlas.warehouse.tables.clustering import EMBEDDINGS, NODES, TEXT_VECTORS
from sciatlas.warehouse.tables.corpus import ALIASES, DOCUMENTS

PRECOMPUTED = "precomputed"
# Tasks this short keep the progress bar moving, until there would be too many of them.
TEXTS_PER_TASK = 200
MOST_TASKS = 5000
TRIAL_TEXTS = 4
# Estimates are for a model of SPECTER's shape.
DIMENSIONS = 768
TASK_BYTES = 2100 * MIB
SECONDS_PER_TEXT = 0.22
NO_VECTOR = "no vector"
MODEL = "The text model"


def text_sources(config: Config) -> list[str]:
    return [name for name, source in config.sources.items() if source.needs_text]


def compute(context: Context) -> None:
    resume_vectors(context)
    members = context.read_all(NODES).where(F.col("source").isin(text_sources(context.config))).select("doc_id")
    documents = context.read(DOCUMENTS).join(members, "doc_id", "left_semi")
    if members.isEmpty():
        vectors = EMBEDDINGS.frame(context.spark)
    elif not set(context.units) & set(text_sources(context.config)):
        vectors = context.read(EMBEDDINGS).join(members, "doc_id", "left_semi")
    else:
        vectors = vectors_of(context, documents)
    context.write(EMBEDDINGS, vectors)


def resume_vectors(context: Context) -> None:
    context.resume(TEXT_VECTORS)
    for earlier_run in context.checkpoint_folder.children():
        _store_finished(context, context.checkpoint_folder.at(earlier_run.path), may_be_stored=True)


def vectors_of(context: Context, documents: DataFrame, *, needs_all: bool = True) -> DataFrame:
    if context.config.text.embeddings:
        return _precomputed(context, documents, needs_all)
    return _embedded(context, documents)


def _embedded(context: Context, documents: DataFrame) -> DataFrame:
    model = context.inputs.model
    texts = documents.withColumn("text_hash", F.sha2(F.to_json(F.array("title", "abstract")), 256))
    distinct = texts.select("text_hash", "title", "abstract").dropDuplicates(["text_hash"])
    precision, budget = _precision(context, distinct), Budget.of(context.spark)
    made_by = {"model": model.identity, "precision": precision}
    finished = Checkpoints(context.checkpoint_folder / uuid.uuid4().hex, TEXT_VECTORS.ddl)

    def stored() -> DataFrame:
        return context.read(TEXT_VECTORS).where((F.col("model") == model.identity) & (F.col("precision") == precision))

    def embed(batch: pa.RecordBatch) -> Iterator[Columns]:
        with budget.held(MODEL, TASK_BYTES, keeping=(model, precision)), task_device(budget) as device:
            # Imported here because it takes seconds, and only the executors that embed need it.
            from sciatlas.algorithms.encoding import Encoder

            encoder = kept((model, precision), lambda: Encoder(model.get_local_directory(), precision, device))
            vectors = encoder.encode(_papers(batch))
        yield made_by | {"text_hash": batch["text_hash"], "embedding": list_array(vectors)}

    def embed_once(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        task = TaskContext.get()
        for _ in finished.once(task and task.partitionId(), lambda: (rows for it in batches for rows in embed(it))):
            yield {"done": True}

    missing = context.stage(distinct.join(stored(), "text_hash", "left_anti"))
    if tasks := min(MOST_TASKS, math.ceil(missing.count() / TEXTS_PER_TASK)):
        batched = missing.repartition(tasks, "text_hash")
        map_partitions(batched, embed_once, "done boolean", TASK_BYTES).collect()
        _store_finished(context, finished.folder, may_be_stored=False)
    return texts.join(stored(), "text_hash")


def _store_finished(context: Context, folder: Location, may_be_stored: bool) -> None:
    """Each task of a run leaves its vectors in a file, where a kill does not take them."""
    if not any(file.extension == "parquet" for file in folder.children()):
        return
    vectors, key = parquet_in(context.spark, folder, TEXT_VECTORS.ddl), list(TEXT_VECTORS.key)
    context.append(
        TEXT_VECTORS, vectors.join(context.read(TEXT_VECTORS), key, "left_anti") if may_be_stored else vectors
    )


def _precision(context: Context, texts: DataFrame) -> str:
    """Once a warehouse has vectors, their precision stays, whichever machine runs next."""
    if context.config.text.precision != "auto":
        return context.config.text.precision
    stored = context.read(TEXT_VECTORS).where(F.col("model") == context.inputs.model.identity)
    if earlier := stored.groupBy("precision").count().orderBy(F.desc("count"), "precision").first():
        return earlier.precision
    sample = _papers(texts.orderBy("text_hash").limit(TRIAL_TEXTS).toArrow())
    return tried_precision(context.spark, context.inputs.model, sample) if sample else "float32"


def tried_precision(spark: SparkSession, model: TextModel, sample: Papers) -> str:
    """The best on a worker."""
    budget = Budget.of(spark)

    def trial(papers: Papers) -> Iterator[Columns]:
        with budget.held(MODEL, TASK_BYTES), task_device(budget) as device:
            from sciatlas.algorithms.encoding import best_precision

            yield {"best": best_precision(model.get_local_directory(), device, papers)}

    return run_tasks(spark, [sample], trial, "best string", TASK_BYTES).collect()[0].best


def _papers(texts: pa.RecordBatch | pa.Table) -> Papers:
    return list(zip(texts["title"].to_pylist(), texts["abstract"].to_pylist(), strict=True))


def _precomputed(context: Context, documents: DataFrame, needs_all: bool) -> DataFrame:
    given = context.input(VECTORS).where("selected").select(F.col("id").alias("alias"), "embedding").dropna()
    # A paper that was merged from several records may have a vector under each of its ids.
    given = given.join(context.read(ALIASES), "alias").join(documents, "doc_id", "left_semi")
    preferred = Window.partitionBy("doc_id").orderBy(F.col("alias") != F.col("doc_id"), "alias")
    _require_sound(documents, given, needs_all)
    chosen = given.withColumn("choice", F.row_number().over(preferred)).where("choice = 1")
    return chosen.withColumn("model", F.lit(PRECOMPUTED))


def _require_sound(documents: DataFrame, given: DataFrame, needs_all: bool) -> None:
    # Built-ins that take a lambda are many times slower. `array_contains` gives null where it meets one.
    extreme = F.greatest(F.array_max("embedding"), -F.array_min("embedding"))
    is_broken = F.coalesce(
        F.array_contains("embedding", F.lit(np.nan).cast("float")) | extreme.isin(0, np.inf), F.lit(True)
    )
    by_alias = given.select(
        "doc_id",
        "alias",
        is_broken.alias("is_broken"),
        F.size("embedding").alias("size"),
        F.xxhash64("embedding").alias("hash"),
    )
    described = by_alias.groupBy("doc_id", "alias").agg(
        (F.min("hash") != F.max("hash")).alias("conflicting"),
        F.max("is_broken").alias("is_broken"),
        F.max("size").alias("size"),
    )
    vectors = (
        documents.select("doc_id")
        .join(described, "doc_id", "left")
        .groupBy("doc_id")
        .agg(*(F.max(name).alias(name) for name in ("conflicting", "is_broken", "size")))
    )
    faults = {
        NO_VECTOR: F.col("size").isNull(),
        "two different vectors": F.col("conflicting"),
        "a vector that is all zeros, or holds a null, NaN or infinity": F.col("is_broken"),
    }
    total, shortest, longest, *findings = vectors.agg(
        F.count("*"),
        F.min("size"),
        F.max("size"),
        *(F.struct(F.count_if(fault), F.min(F.when(fault, F.col("doc_id")))) for fault in faults.values()),
    ).collect()[0]
    for fault, (count, example) in zip(faults, findings, strict=True):
        if count and (needs_all or count == total or fault != NO_VECTOR):
            raise InputError(
                f"`{VECTORS}`: {count:,} of the {total:,} documents to compare have {fault}, such as {example}. "
                f"Mend the table and check `{VECTORS}.id_type`, or remove `{VECTORS}` to have the model embed them all."
            )
    if shortest != longest:
        raise InputError(
            f"`{VECTORS}`: vectors have from {shortest} to {longest} numbers. Make them all with one model."
        )


def vector_settings(config: Config, inputs: InputFiles) -> Any:
    return PRECOMPUTED if config.text.embeddings else (inputs.model.identity, config.text.precision)


def embedding_cost(config: Config, texts: int) -> Cost:
    if config.text.embeddings or not texts:
        return Cost(2e-4 * texts, 4 * DIMENSIONS * texts)
    return Cost(SECONDS_PER_TEXT * texts, 8 * DIMENSIONS * texts, TASK_BYTES, 20, (MODEL, ""))


STEP = Step(
    "embeddings",
    "get a vector for each text",
    compute,
    reads=(DOCUMENTS, ALIASES, NODES),
    writes=(TEXT_VECTORS, EMBEDDINGS),
    inputs=lambda config, source: [VECTORS] if config.sources[source].needs_text else [],
    depends_on=lambda config, inputs, source: (
        vector_settings(config, inputs) if config.sources[source].needs_text else None
    ),
    needs_model=lambda config, source: config.sources[source].needs_text and not config.text.embeddings,
    # Texts that have a stored vector are counted too.
    cost=lambda config, sizes: embedding_cost(config, max(sizes.documents("text", "mixed"), default=0)),
    on_removal=compute,
)
