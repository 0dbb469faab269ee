"""What text files and spreadsheets share: finding the header, and rows as batches of columns."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

HEADER_SEARCH_LINES = 20
BATCH_ROWS = 20_000
BATCH_CHARACTERS = 32 << 20
# How R, pandas, databases and spreadsheets write an empty cell.
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N")

# A row's position, and its cells or else why it is rejected.
Row = tuple[int, Sequence[str] | str]
# `position`, `rejected`, and a column of text for each role.
Batch = dict[str, Any]


def column_key(name: str) -> str:
    """A column's name without the differences that people do not see: case, spaces and underscores."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def header_fit(names: Iterable[str], wanted: Collection[str]) -> int:
    return len(set(map(column_key, names)) & set(map(column_key, wanted)))


def batches(rows: Iterator[Row], places: Mapping[str, int], is_typed: bool = False) -> Iterator[Batch]:
    """`places` gives each role's place in a row."""
    missing = pa.array([""] if is_typed else MISSING)
    while batch := _next_rows(rows):
        reasons = [cells if isinstance(cells, str) else None for _, cells in batch]
        blank = [""] * (max(places.values()) + 1)
        usable = [blank if isinstance(cells, str) else cells for _, cells in batch]
        yield {
            "position": pa.array([position for position, _ in batch], pa.int64()),
            "rejected": pa.array(reasons, pa.string()),
        } | {role: _cells([cells[place] for cells in usable], missing) for role, place in places.items()}


def _next_rows(rows: Iterator[Row]) -> list[Row]:
    batch: list[Row] = []
    characters = 0
    for row in itertools.islice(rows, BATCH_ROWS):
        batch.append(row)
        if (characters := characters + len("".join(row[1]))) > BATCH_CHARACTERS:
            break
    return batch


def _cells(values: list[str], missing: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(pa.array(values, pa.string()))
    return pc.if_else(pc.is_in(cells, missing), None, cells)
