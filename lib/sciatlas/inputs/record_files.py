"""Files of papers as a frame of records, parsed on executors."""

import gc
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sciatlas.config.model import Where
from sciatlas.errors import InputError, OtherFormat
from sciatlas.files import Location
from sciatlas.inputs.cells import SCHEMES, of_scheme, paper_id, title_key
from sciatlas.inputs.table_files import parquet_file
from sciatlas.readers import archives, columnar, openalex
from sciatlas.readers.compression import decompress_stream, has_suffix
from sciatlas.readers.formats import FORMATS
from sciatlas.readers.records import BODY, HEAD, Fields, Record
from sciatlas.runtime.tasks import Columns, map_batches, run_tasks
from sciatlas.warehouse.parsed import RANK

BATCH_RECORDS = 500
COLLECT_AFTER = 100_000
# Small files share a task, up to this many bytes as they are stored.
TASK_BYTES = 32 << 20
# A record's number is its file's rank, followed by its own place in that file.
PLACE_BITS = 36

RECORD = pa.schema({"number": pa.int64(), "file": pa.string(), "has_body": pa.bool_()} | HEAD | BODY)
_BODIES = pa.schema({"number": pa.int64(), "title": pa.string()} | BODY)


@dataclass(frozen=True)
class RecordFiles:
    # The key under `inputs`.
    name: str
    # In the order in which they apply.
    files: Sequence[Location]
    encoding: str = "utf-8"

    def frame(self, spark: SparkSession, where: Where, sizes: Mapping[int, int]) -> DataFrame:
        """Every record of the files whose `sizes` are given by rank. Only those likely to pass `where` have a body."""
        is_likely = likely_to_pass(where)

        def parse(ranks: list[int]) -> Iterator[Columns]:
            rows = (
                _row(record, is_likely(record.head)) | place for rank in ranks for place, record in self._numbered(rank)
            )
            return _batches(rows, RECORD)

        records = run_tasks(spark, _tasks(spark, sizes), parse, from_arrow_schema(RECORD).toDDL())
        return unnumbered(records).withColumns(
            {scheme: of_scheme(paper_id(F.col(scheme)), scheme) for scheme in SCHEMES}
        )

    def bodies(self, wanted: DataFrame, sizes: Mapping[int, int]) -> DataFrame:
        """Read again the records whose `number` the frame holds, from their files alone."""
        by_file = wanted.groupBy(F.shiftright("number", PLACE_BITS)).agg(F.collect_list("number").alias("numbers"))

        def reread(numbers: set[int]) -> Iterator[Fields]:
            for place, record in self._numbered(rank := min(numbers) >> PLACE_BITS):
                if place["number"] in numbers:
                    yield record.whole() | place
                    numbers.remove(place["number"])
                    if not numbers:
                        return
            raise InputError(f"{self.files[rank]}: changed while it was being read. Run again.")

        def parse(batch: pa.RecordBatch) -> Iterator[Columns]:
            return _batches((row for numbers in batch["numbers"] for row in reread(set(numbers.as_py()))), _BODIES)

        tasks = len(_tasks(wanted.sparkSession, sizes))
        return unnumbered(
            map_batches(by_file.select("numbers").repartition(tasks), parse, from_arrow_schema(_BODIES).toDDL())
        )

    def records_in(self, file: Location) -> Iterator[tuple[str, Record]]:
        """Each record with the name of its file, which may lie in an archive."""
        suffixes, read, _ = FORMATS[self.name]
        if file.is_folder():
            raise OtherFormat(f"{file}: is a Delta table, and `inputs.{self.name}` reads files. Export it first.")
        if not file.info().size:
            raise InputError(f"{file}: is empty. Copy or download it again, or remove it.")
        if self.name == "openalex" and has_suffix(file.name, columnar.SUFFIXES):
            with parquet_file(file) as parquet:
                yield from ((str(file), record) for record in openalex.read_openalex_parquet(parquet))
            return
        with file.open() as stream:
            if not has_suffix(file.name, archives.TAR_SUFFIXES):
                yield from zip(itertools.repeat(str(file)), read(stream, file.name, self.encoding))
                return
            for member, source in archives.tar_members(stream, suffixes):
                try:
                    with decompress_stream(source, member) as content:
                        yield from zip(itertools.repeat(f"{file}/{member}"), read(content, member, self.encoding))
                except InputError as error:
                    raise type(error)(f"{member}: {error}") from None

    def _numbered(self, rank: int) -> Iterator[tuple[Fields, Record]]:
        file = self.files[rank]
        # A snapshot's folder dates the works that have no date of their own, and breaks ties.
        folder_date = "".join(re.findall(r"/updated_date=([^/]+)/", file.path))
        for number, (name, record) in enumerate(self.records_in(file), start=rank << PLACE_BITS):
            place = {"number": number, "file": name}
            if folder_date:
                place["updated"] = f"{record.head.get('updated') or folder_date} {folder_date}"
            yield place, record


def _tasks(spark: SparkSession, sizes: Mapping[int, int]) -> list[list[int]]:
    limit = min(TASK_BYTES, sum(sizes.values()) / (2 * spark.sparkContext.defaultParallelism))
    tasks: list[list[int]] = [[]]
    filled = 0
    for rank, size in sizes.items():
        if tasks[-1] and filled + size > limit:
            tasks.append([])
            filled = 0
        tasks[-1].append(rank)
        filled += size
    return tasks


def unnumbered(records: DataFrame) -> DataFrame:
    """Take `number` apart, since a file's rank changes as others come and go."""
    parts = {RANK: F.shiftright("number", PLACE_BITS), "place": F.col("number") % (1 << PLACE_BITS)}
    return records.withColumns(parts).drop("number")


def numbered(records: DataFrame) -> DataFrame:
    return records.withColumn("number", F.shiftleft(RANK, PLACE_BITS) + F.col("place")).drop(RANK, "place")


def slimmed(records: DataFrame) -> DataFrame:
    """Add `title_key`, which tells titles apart, and drop the title of a record that has no body."""
    key = title_key(F.col("title"))
    return records.withColumns(
        {"title_key": F.when(key.isNotNull(), F.xxhash64(key)), "title": F.when(F.col("has_body"), F.col("title"))}
    )


def likely_to_pass(where: Where) -> Callable[[Fields], bool]:
    """A guess that spares most second readings. What decides is the merged document, which no reader sees."""

    def is_likely(head: Fields) -> bool:
        return (
            not where.ids
            and (not where.years or where.years[0] <= (head.get("year") or 0) <= where.years[1])
            and where.has_pmid in (None, bool(head.get("pmid")))
            and where.retracted in (None, bool(head.get("retracted")))
            and (not where.types or any(kind in where.types for kind in head.get("types", ())))
            and (not where.languages or any(code in where.languages for code in head.get("languages", ())))
        )

    return is_likely


def _row(record: Record, with_body: bool) -> Fields:
    return (record.whole() if with_body else record.head) | {"has_body": with_body}


def _batches(rows: Iterable[Fields], schema: pa.Schema) -> Iterator[Columns]:
    rows = iter(rows)
    # Records hold no cycles, and by default Python would search each batch for them many times.
    gc.set_threshold(COLLECT_AFTER)
    while batch := list(itertools.islice(rows, BATCH_RECORDS)):
        yield dict(zip(schema.names, pa.array(batch, pa.struct(schema)).flatten(), strict=True))
