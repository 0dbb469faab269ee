"""CSV and TSV files as people save them."""

import csv
import itertools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from sciatlas.errors import InputError
from sciatlas.readers import limits
from sciatlas.readers.lines import text_lines
from sciatlas.readers.rows import HEADER_SEARCH_LINES, Row, header_fit

SUFFIXES = (".csv", ".tsv", ".txt", ".zip")

SEPARATORS = ",\t;|"
LONGEST_CELL = 10_000_000


@dataclass(frozen=True)
class Layout:
    """How one file is written, and where its header is. Line 0 stands for none."""

    encoding: str
    quoted: bool
    separator: str
    header_line: int
    names: tuple[str, ...]


def find_layout(stream: BinaryIO, wanted: Collection[str], encoding: str, quoted: bool) -> Layout:
    """Take as header the first line, under any separator, that holds the most of the wanted columns."""
    head = list(itertools.islice(text_lines(stream, encoding), HEADER_SEARCH_LINES))
    try:
        layouts = [
            Layout(encoding, quoted, separator, number, tuple(next(_reader([line], separator, quoted, strict=False))))
            for number, line in enumerate(head, start=1)
            if line.strip()
            for separator in SEPARATORS
        ]
    except csv.Error:
        raise InputError(f"has a cell over the limit of {LONGEST_CELL:,} characters. Check the path.") from None
    if not layouts:
        raise InputError("is empty. A table needs a header line and rows.")
    return max(layouts, key=lambda layout: (header_fit(layout.names, wanted), -layout.header_line, len(layout.names)))


def read_delimited(stream: BinaryIO, layout: Layout, needed: int, is_typed: bool = False) -> Iterator[Row]:
    """The rows below the header, each with the line on which it starts and at least `needed` cells."""
    last_line = ""

    def lines() -> Iterator[str]:
        nonlocal last_line
        for line in itertools.islice(text_lines(stream, layout.encoding), layout.header_line, None):
            yield (last_line := line)

    # Arrow's faster reader would let an unclosed quote swallow the rows after it without a word.
    reader = _reader(lines(), layout.separator, layout.quoted, strict=True)
    header, position = list(layout.names), layout.header_line + 1
    width = max(place for place, name in enumerate(header, start=1) if name.strip())
    any_short = False
    try:
        for row in reader:
            if is_typed:
                row.extend([""] * (width - len(row)))
            if len(row) < width and any(row):
                if not last_line.endswith("\n") and not any_short:
                    raise limits.cut_off(position)
                any_short = True
            if not any(row) or row == header:
                pass
            elif len(row) < needed or any(row[len(header) :]):
                yield position, _misfit(len(row), layout)
            else:
                yield position, row
            position = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {position} has a stray or unclosed quote, or too long a cell ({error}). "
            "Mend it, or set `quoted: false` if quotes in this file are plain text."
        ) from None


def _misfit(cells: int, layout: Layout) -> str:
    return (
        f"the row has {cells} cells and the header {len(layout.names)}; "
        f"cells that hold {layout.separator!r} or a line break need quotes"
    )


def _reader(lines: Iterable[str], separator: str, quoted: bool, strict: bool) -> Any:
    csv.field_size_limit(LONGEST_CELL)
    return csv.reader(
        lines, delimiter=separator, quotechar='"' if quoted else None, skipinitialspace=True, strict=strict
    )
