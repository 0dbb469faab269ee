"""JSON objects as the rows of a table. A nested field is a column with a dotted name, such as `subj.author.url`."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, BinaryIO

import msgspec

from sciatlas.errors import InputError
from sciatlas.readers.json_values import json_values
from sciatlas.readers.rows import Row, header_fit

SUFFIXES = (".json", ".jsonl", ".ndjson")
HEADER_OBJECTS = 1000
MOST_ROWS_OF_AN_OBJECT = 1_000_000
# Where the pages of Crossref Event Data, Overton and iCite hold their objects.
_PAGE_FIELDS = ("message.events", "results", "data")


def find_names(stream: BinaryIO, wanted: Collection[str]) -> list[str]:
    """The fields of the first objects."""
    first = itertools.islice(_objects(stream, wanted), HEADER_OBJECTS)
    names = {name: None for _, found in first if isinstance(found, dict) for name in found}
    if not names:
        raise InputError("holds no JSON object. Give one a line, or an array of them.")
    return list(names)


def read_json_rows(stream: BinaryIO, names: Sequence[str], joined: Collection[str]) -> Iterator[Row]:
    """The named fields. An object gives one row for each item of a list, unless that is to be `joined`."""
    for position, found in _objects(stream, names):
        if isinstance(found, str):
            yield position, found
            continue
        found |= {name: " ".join(map(str, found[name])) for name in joined if isinstance(found.get(name), list)}
        choices = [value if isinstance(value := found.get(name), list) else [value] for name in names]
        if any(isinstance(item, dict | list) for items in choices for item in items):
            yield position, "a field holds objects, where one value or a list of values is needed"
        elif math.prod(map(len, choices)) > MOST_ROWS_OF_AN_OBJECT:
            yield position, f"its lists would give over {MOST_ROWS_OF_AN_OBJECT:,} rows"
        else:
            cells = (["" if item is None else str(item) for item in items] or [""] for items in choices)
            yield from ((position, row) for row in itertools.product(*cells))


def _objects(stream: BinaryIO, wanted: Collection[str]) -> Iterator[tuple[int, dict[str, Any] | str]]:
    """Each object with its nested fields flattened, or else what is wrong with it."""
    for position, text in json_values(stream):
        try:
            found = dict(_flattened(msgspec.json.decode(text, type=dict)))
            page = next((found[name] for name in _PAGE_FIELDS if isinstance(found.get(name), list)), None)
            objects = (
                [found]
                # A row can have a list named `data` too.
                if page is None or header_fit(found, wanted)
                else [dict(_flattened(item)) for item in msgspec.convert(page, list[dict[str, Any]])]
            )
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            yield position, str(error)
        else:
            yield from ((position, item) for item in objects)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
