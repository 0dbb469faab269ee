"""MeSH, as descriptor XML, ASCII descriptors or an mtrees file."""

import codecs
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

from sciatlas.errors import InputError, OtherFormat
from sciatlas.readers import compression, limits
from sciatlas.readers.lines import text_lines
from sciatlas.readers.xml import elements, text_of

ROOT = "DescriptorRecordSet"
# NLM names the compressed XML desc2026.gz.
SUFFIXES = (".xml", ".bin", *compression.SUFFIXES)
NEW_RECORD = "*NEWRECORD"

_TREE_LINE = re.compile(r"(?P<name>.+);\s*(?P<tree_number>[A-Z]\d\d(\.\d+)*)")
_REMEDY = "Give NLM's descriptor XML, its ASCII descriptors or an mtrees file."


class Descriptor(NamedTuple):
    ui: str | None
    name: str | None
    tree_numbers: list[str]
    entry_terms: Sequence[str] = ()


def read_mesh(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    """A topic for each tree number. A descriptor that has none, such as Female, gives a row without `topic_id`."""
    any_topic = False
    for ui, name, tree_numbers, entry_terms in _descriptors(stream):
        named = {"label": ui, "name": name, "synonyms": sorted(set(entry_terms) - {name})}
        for number in tree_numbers:
            steps = number.split(".")
            lineage = [number[0], *itertools.accumulate(steps, "{}.{}".format)]
            yield named | {"topic_id": number, "lineage": lineage, "depth": len(steps)}
            any_topic = True
        if not tree_numbers:
            yield named
    if not any_topic:
        raise InputError(f"holds no MeSH tree number. {_REMEDY}")


def _descriptors(stream: BinaryIO) -> Iterator[Descriptor]:
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    head = buffered.peek().removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith(b"<"):
        return _from_xml(buffered)
    lines = enumerate(text_lines(buffered), start=1)
    return _from_ascii(lines) if head.startswith(NEW_RECORD.encode()) else _from_mtrees(lines)


def _from_xml(stream: BinaryIO) -> Iterator[Descriptor]:
    for record in elements(stream, (ROOT,), ("DescriptorRecord",)):
        numbers = filter(None, map(text_of, record.iterfind("TreeNumberList/TreeNumber")))
        terms = filter(None, map(text_of, record.iterfind("ConceptList/Concept/TermList/Term/String")))
        ui, name = text_of(record.find("DescriptorUI")), text_of(record.find("DescriptorName/String"))
        yield Descriptor(ui, name, [*numbers], [*terms])


def _from_ascii(lines: Iterator[tuple[int, str]]) -> Iterator[Descriptor]:
    start = 0
    values: defaultdict[str, list[str]] = defaultdict(list)
    for number, line in itertools.chain(lines, [(0, NEW_RECORD)]):
        key, _, value = map(str.strip, line.partition("="))
        if key in ("UI", "MH", "MN") and value:
            values[key].append(value)
        elif key in ("ENTRY", "PRINT ENTRY"):
            values["ENTRY"].append(value.partition("|")[0])
        elif key == NEW_RECORD:
            if values["UI"] and values["MH"] and re.fullmatch(r"D\d{6,9}", values["UI"][0]):
                yield Descriptor(values["UI"][0], values["MH"][0], values["MN"], values["ENTRY"])
            elif start:
                unusable = InputError(f"the record at line {start} is no descriptor with `MH` and `UI`. {_REMEDY}")
                raise unusable if number else limits.cut_off(start)
            start, values = number, defaultdict(list)


def _from_mtrees(lines: Iterator[tuple[int, str]]) -> Iterator[Descriptor]:
    for number, line in lines:
        if found := _TREE_LINE.fullmatch(line.strip()):
            yield Descriptor(None, found["name"].strip(), [found["tree_number"]])
        elif line.strip():
            raise OtherFormat(f"line {number} is not `Name;TreeNumber` but {line.strip()[:60]!r}. {_REMEDY}")
