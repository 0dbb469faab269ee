"""The rows of `inputs.documents` as records."""

import re

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import arrow_udf

from sciatlas.inputs.cells import SCHEMES, of_scheme, paper_id, title_key, year_in
from sciatlas.inputs.tables import TableFiles
from sciatlas.readers.fields import kind_of_paper
from sciatlas.readers.records import HEAD

_SEPARATOR = re.compile(r"\s*;\s*")
_KIND_TYPE = pa.struct({name: HEAD[name] for name in ("types", "languages")})


def paper_rows(table: TableFiles, parsed: DataFrame) -> DataFrame:
    """Rows that the table's own `where` drops stay in the frame, and are not `selected`."""
    rows = parsed.withColumns(
        {scheme: of_scheme(paper_id(F.col(scheme)), scheme) for scheme in ("pmid", "doi")}
        | {name: F.trim(F.regexp_replace(name, r"(?U)\s+", " ")) for name in ("title", "abstract")}
        | {"year": year_in(F.col("year")), "number": F.monotonically_increasing_id(), "has_body": F.lit(True)}
    )
    main = F.col("id")
    two_pmids = "the id is read as a PMID, but the row has another; set `id_type: own` for ids of your own"
    rows = rows.withColumn("conflict", F.when(of_scheme(main, "pmid") != F.col("pmid"), two_pmids))
    ids = {scheme: of_scheme(main, scheme) for scheme in SCHEMES}
    ids |= {scheme: F.coalesce(ids[scheme], scheme) for scheme in ("pmid", "doi")}
    rows = rows.withColumns(ids | {"own": F.when(of_scheme(main, *SCHEMES).isNull(), main)})

    # Rows that repeat an id are merged, which must not splice two different papers.
    any_id = F.when(F.col("selected"), F.coalesce("id", "pmid", "doi"))
    letters = title_key(F.col("title"))
    fault = (
        F.when(any_id.isNull(), "no id")
        .when(F.col("conflict").isNotNull(), F.col("conflict"))
        .when(
            letters != F.min(letters).over(sharing(any_id, "number")), "another row has this id and a different title"
        )
    )
    rows = rows.withColumn("rejected", F.coalesce("rejected", F.when(F.col("selected"), fault)))
    if table.has("type") or table.has("language"):
        parse_kinds = arrow_udf(_parse_kinds, "types array<string>, languages array<string>")  # type: ignore[call-overload]
        rows = rows.withColumn("kind", parse_kinds("type", "language")).select("*", "kind.*")
    return rows.drop("id", "conflict", "type", "language", "kind")


def sharing(value: Column, unique: str) -> WindowSpec:
    """Rows with the same value. Those without one stand alone, rather than in one huge group."""
    return Window.partitionBy(value, F.when(value.isNull(), F.col(unique)))


def _parse_kinds(types: pa.Array, languages: pa.Array) -> pa.Array:
    """Normalize the semicolon-separated cells of `type` and `language`, as the record readers do."""
    kinds = map(kind_of_paper, _split_cells(types), _split_cells(languages), strict=True)
    return pa.array(list(kinds), _KIND_TYPE)


def _split_cells(cells: pa.Array) -> list[list[str]]:
    return [_SEPARATOR.split(cell or "") for cell in cells.to_pylist()]
