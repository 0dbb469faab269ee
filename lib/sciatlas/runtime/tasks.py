"""Array code inside Spark tasks."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.resource import ResourceProfileBuilder, TaskResourceRequests
from pyspark.sql import DataFrame, SparkSession

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.errors import InputError, marked
from sciatlas.runtime.frames import schemas, small_frame
from sciatlas.runtime.memory import Budget

# Columns by name. A value that is no list or array stands for the same value in every row.
Columns = dict[str, Any]


def run_tasks[Item](
    spark: SparkSession,
    items: Sequence[Item],
    work: Callable[[Item], Iterable[Columns]],
    ddl: str,
    task_bytes: float = 0,
) -> DataFrame:
    """One task for each item."""
    if not items:
        return small_frame(spark, ddl, [])
    return map_batches(
        spark.range(len(items), numPartitions=len(items)),
        lambda batch: (columns for index in batch["id"].to_pylist() for columns in work(items[index])),
        ddl,
        task_bytes,
    )


def map_batches(
    frame: DataFrame, work: Callable[[pa.RecordBatch], Iterable[Columns]], ddl: str, task_bytes: float = 0
) -> DataFrame:
    return map_partitions(
        frame, lambda batches: (columns for batch in batches for columns in work(batch)), ddl, task_bytes
    )


def map_partitions(
    frame: DataFrame, work: Callable[[Iterator[pa.RecordBatch]], Iterable[Columns]], ddl: str, task_bytes: float = 0
) -> DataFrame:
    """Give `work` the Arrow batches of each partition. NaN in its results becomes null.

    `task_bytes` is for work that may need more than one core's share of an executor's Python memory.
    """
    spark_schema, schema = schemas(ddl)

    def batches(inputs: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        try:
            for columns in work(batch for batch in inputs if batch.num_rows):
                yield record_batch(columns, schema)
        except InputError as error:
            raise RuntimeError(marked(error)) from None

    cores = Budget.of(frame.sparkSession).cores_for(task_bytes) if task_bytes else None
    settings = frame.sparkSession.sparkContext.getConf().getAll() if cores else []
    profile = ResourceProfileBuilder().require(task_requests(dict(settings), cores)).build if cores else None
    return frame.mapInArrow(batches, spark_schema, profile=profile)


def task_requests(settings: Mapping[str, str], cores: int) -> TaskResourceRequests:
    """A profile replaces all that a task asks for by default, so it repeats that, a GPU above all."""
    requests = TaskResourceRequests().cpus(max(cores, int(settings.get("spark.task.cpus", 1))))
    for name, amount in settings.items():
        if found := re.fullmatch(r"spark\.task\.resource\.(\w+)\.amount", name):
            requests.resource(found[1], float(amount))
    return requests


def map_groups(
    frame: DataFrame, keys: Sequence[str], work: Callable[[pd.DataFrame], Iterable[Columns]], ddl: str
) -> DataFrame:
    """Give `work` the rows of each group. The keys are added to its results, and NaN there becomes null."""
    spark_schema, schema = schemas(ddl)

    def group(key: tuple[pa.Scalar, ...], rows: pa.Table) -> pa.Table:
        names = {name: value.as_py() for name, value in zip(keys, key, strict=True)}
        results = work(rows.drop_columns(list(keys)).to_pandas().assign(**names))
        return pa.Table.from_batches([record_batch(names | columns, schema) for columns in results], schema)

    return spread(frame, *keys).groupBy(*keys).applyInArrow(group, spark_schema)


def spread(frame: DataFrame, *keys: str) -> DataFrame:
    """Adaptive execution would merge partitions by their bytes, which say little about the work in them."""
    return frame.repartition(int(frame.sparkSession.conf.get("spark.sql.shuffle.partitions") or 1), *keys)


def columns_of(batch: pa.RecordBatch | pa.Table) -> Columns:
    return dict(zip(batch.schema.names, batch.columns, strict=True))


def list_array(matrix: Floats | Ints) -> pa.Array:
    """Each row as a list, without a copy."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def record_batch(columns: Columns, schema: pa.Schema) -> pa.RecordBatch:
    def is_constant(value: Any) -> bool:
        return isinstance(value, str) or not hasattr(value, "__len__")

    values: list[Any] = [columns.get(name) for name in schema.names]
    rows = next((len(value) for value in values if not is_constant(value)), 1)
    arrays = []
    for field, value in zip(schema, values, strict=True):
        if is_constant(value):
            arrays.append(pa.repeat(pa.scalar(value, field.type, from_pandas=True), rows))
        else:
            array = value if isinstance(value, pa.Array) else pa.array(value, from_pandas=True)
            # A pandas column of strings is backed by Arrow, and can convert to several chunks.
            if isinstance(array, pa.ChunkedArray):
                array = array.combine_chunks()
            arrays.append(array.cast(field.type))
    return pa.record_batch(arrays, schema)
