"""OpenAlex works as JSON or Parquet, and its lists of deleted and merged ids."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Annotated, Any, BinaryIO

import msgspec
import pyarrow.parquet as pq

from sciatlas.errors import OtherFormat
from sciatlas.readers import columnar, compression, fields
from sciatlas.readers.json_values import json_values
from sciatlas.readers.lines import text_lines
from sciatlas.readers.records import Fields, Record, rejected

# A snapshot's files are named part_000.gz.
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", *columnar.SUFFIXES, *compression.SUFFIXES)
ID_LISTS = (".csv",)
# OpenAlex's stand-ins for an unknown and a deleted author.
PLACEHOLDER_AUTHORS = frozenset({"A9999999999", "A5317838346"})
# Where the API cuts a work's authors in a list of works.
LISTED_AUTHORS = 100
# A file that starts with this many unusable records is of another kind.
FIRST_RECORDS = 1000
PARQUET_ROWS = 500

_WORK_ID = re.compile(r"(?:https?://openalex\.org/)?[Ww]?([0-9]{1,18})")
_PARTICLE = re.compile(r"(?i)van|von|der|den|de|del|della|di|da|dos|la|le|ten|ter|al|el")
Index = dict[str, list[int]]


class _Named(msgspec.Struct, gc=False):
    id: str | None = None
    display_name: str | None = None
    orcid: str | None = None


class _Ids(msgspec.Struct, gc=False):
    pmid: str | int | None = None
    pmcid: str | int | None = None
    doi: str | None = None


class _Heading(msgspec.Struct, gc=False):
    descriptor_ui: str | None = None
    descriptor_name: str | None = None
    is_major_topic: bool | None = None


class _Institution(msgspec.Struct, gc=False):
    id: str | None = None
    display_name: str | None = None
    country_code: str | None = None


class _Authorship(msgspec.Struct, gc=False):
    author: _Named | None = None
    raw_author_name: str | None = None
    raw_orcid: str | None = None
    raw_affiliation_string: str | None = None
    raw_affiliation_strings: list[str | None] | None = None
    institutions: list[_Institution | None] | None = None


class _Location(msgspec.Struct, gc=False):
    source: _Named | None = None


class _Biblio(msgspec.Struct, gc=False):
    volume: str | int | None = None
    issue: str | int | None = None
    first_page: str | int | None = None
    last_page: str | int | None = None


class _Work(msgspec.Struct, gc=False):
    id: str | None = None
    doi: str | None = None
    ids: _Ids | None = None
    title: str | None = None
    display_name: str | None = None
    publication_year: Annotated[int, msgspec.Meta(ge=0, le=9999)] | None = None
    updated_date: Any = None
    type: str | None = None
    language: str | None = None
    is_retracted: bool | None = None
    cited_by_count: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] | None = None
    # Parquet holds the index as JSON text.
    abstract_inverted_index: Index | str | None = None
    mesh: list[_Heading] | None = None
    referenced_works: list[str | None] | None = None
    authorships: list[_Authorship] | None = None
    authors_count: int | None = None
    is_authors_truncated: bool | None = None
    primary_location: _Location | None = None
    host_venue: _Named | None = None
    biblio: _Biblio | None = None
    # Only a page of the API has these.
    results: list[msgspec.Raw] | None = None


_decode_work = msgspec.json.Decoder(_Work, strict=False).decode
_decode_index = msgspec.json.Decoder(Index | None).decode


def read_openalex(stream: BinaryIO) -> Iterator[Record]:
    """From works or from pages of the API. `position` is the line on which each starts."""
    values = json_values(stream)
    return _of_works(record for line, value in values for record in _records(line, partial(_decode_work, value)))


def read_openalex_parquet(file: pq.ParquetFile) -> Iterator[Record]:
    """`position` is the row."""
    names = [name for name in _Work.__struct_fields__ if name in file.schema_arrow.names]
    if "id" not in names:
        raise OtherFormat("holds no OpenAlex work, since it has no column `id`. Check the path.")
    batches = file.iter_batches(PARQUET_ROWS, columns=names, use_threads=False)
    rows = enumerate((row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy")), start=1)
    converted = (_records(number, partial(msgspec.convert, row, _Work, strict=False)) for number, row in rows)
    return _of_works(itertools.chain.from_iterable(converted))


def read_id_list(stream: BinaryIO) -> Iterator[Record]:
    """deleted_ids.csv, or a file of merged_ids."""
    lines = ([cell.strip('" \n') for cell in line.split(",")] for line in text_lines(stream))
    header = next(lines, [])
    # Both columns, since a table that only lists works must never delete them.
    is_deleted = {"work_id", "deleted_date"} <= set(header)
    if not (is_deleted or {"id", "merge_into_id"} <= set(header)):
        raise OtherFormat("is no list of OpenAlex's deleted or merged ids. Give other tables as `inputs.documents`.")
    for position, cells in enumerate(lines, start=2):
        row = dict(zip(header, cells, strict=True)) if len(cells) == len(header) else {}
        work, survivor = _work_id(row.get("work_id" if is_deleted else "id")), _work_id(row.get("merge_into_id"))
        if work and (is_deleted or survivor):
            yield Record(
                {"position": position, "openalex": work}
                | ({"deleted": True} if is_deleted else {"merged_into": survivor})
            )
        elif any(cells):
            yield rejected(position, "no whole row with the id of a work")


def _of_works(records: Iterable[Record]) -> Iterator[Record]:
    records = iter(records)
    problems: list[Record] = []
    for record in itertools.islice(records, FIRST_RECORDS):
        if "rejected" not in record.head:
            return itertools.chain(problems, [record], records)
        problems.append(record)
    if problems:
        first = problems[0].head
        raise OtherFormat(
            f"holds no OpenAlex work (at {first['position']}: {first['rejected']}). "
            "Give JSON Lines in UTF-8, pages of the API, or Parquet."
        )
    return records


def _records(position: int, decode: Callable[[], _Work]) -> Iterator[Record]:
    try:
        work = decode()
    except (msgspec.DecodeError, UnicodeError) as error:
        yield rejected(position, str(error))
    except RecursionError:
        yield rejected(position, "nested too deeply")
    else:
        if work.id is None and work.results is not None:
            for result in work.results:
                yield from _records(position, partial(_decode_work, result))
        elif work.id and "w" in work.id.lower() and (work_id := _work_id(work.id)):
            yield Record(_head(work) | {"position": position, "openalex": work_id}, partial(_body, work))
        else:
            yield rejected(position, "no valid id of a work")


def _work_id(text: str | None) -> str | None:
    found = _WORK_ID.fullmatch((text or "").strip())
    return f"openalex:W{found[1]}" if found else None


def _head(work: _Work) -> Fields:
    ids, updated = work.ids or _Ids(), work.updated_date
    cited = filter(None, work.referenced_works or ())
    return {
        "pmid": str(ids.pmid) if ids.pmid else None,
        "pmcid": fields.pmcid_of(str(ids.pmcid).rstrip("/").rpartition("/")[2]) if ids.pmcid else None,
        "doi": work.doi or ids.doi,
        "updated": updated.isoformat() if isinstance(updated, date) else updated and str(updated).replace(" ", "T"),
        "year": work.publication_year,
        "title": fields.one_line(work.title or work.display_name),
        "retracted": work.is_retracted,
        "references": [url.replace("https://openalex.org/W", "openalex:W") for url in cited],
        **fields.kind_of_paper([work.type], [work.language]),
    }


def _body(work: _Work) -> Fields:
    labels: dict[str, Fields] = {}
    # A descriptor is listed once for each of its qualifiers.
    for heading in work.mesh or ():
        if label := heading.descriptor_ui or heading.descriptor_name:
            major = bool(heading.is_major_topic) or (label in labels and labels[label]["major"])
            labels[label] = {"label": label, "name": heading.descriptor_name, "major": major}
    source = (work.primary_location and work.primary_location.source) or work.host_venue
    volume, issue, *pages = (str(it) if it else None for it in msgspec.structs.astuple(work.biblio or _Biblio()))
    return {
        "abstract": _abstract(work.abstract_inverted_index),
        "journal": source.display_name if source else None,
        "volume": volume,
        "issue": issue,
        "pages": fields.page_range(*pages),
        "labels": list(labels.values()),
        "authors_cut": _authors_cut(work),
        "times_cited": work.cited_by_count,
        **fields.authors(list(map(_author, work.authorships or ()))),
    }


def _abstract(index: Index | str | None) -> str | None:
    if isinstance(index, str):
        index = _parsed_index(index)
    words = sorted((place, word) for word, places in (index or {}).items() for place in places)
    return " ".join(word for _, word in words).strip() or None


def _parsed_index(text: str) -> Index | None:
    """The export cuts a long index, which leaves its last word unfinished."""
    for attempt in (text, text[: text.rfind("],") + 1] + "}"):
        with suppress(msgspec.DecodeError):
            return _decode_index(attempt)
    return None


def _authors_cut(work: _Work) -> bool:
    listed = len(work.authorships or ())
    if work.authors_count is not None:
        return work.authors_count > listed
    return listed == LISTED_AUTHORS if work.is_authors_truncated is None else work.is_authors_truncated


def _author(authorship: _Authorship) -> Fields:
    person = authorship.author or _Named()
    number = (person.id or "").rpartition("/")[2]
    is_placeholder = number in PLACEHOLDER_AUTHORS
    name = authorship.raw_author_name if is_placeholder else person.display_name or authorship.raw_author_name
    return _split_name(name or "") | {
        "openalex": number if number and not is_placeholder else None,
        "orcid": fields.orcid_of(person.orcid or authorship.raw_orcid),
        "affiliations": list(filter(None, authorship.raw_affiliation_strings or [authorship.raw_affiliation_string])),
        "institutions": [
            {"id": f"openalex:{it.id.rpartition('/')[2]}", "name": it.display_name, "country": it.country_code}
            for it in authorship.institutions or ()
            if it and it.id
        ],
    }


def _split_name(name: str) -> Fields:
    last, comma, first = name.partition(",")
    if not comma:
        words = name.split()
        start = len(words) - 1
        while start > 1 and _PARTICLE.fullmatch(words[start - 1]):
            start -= 1
        last, first = " ".join(words[start:]), " ".join(words[:start])
    return {"last_name": last.strip() or None, "first_name": first.strip() or None}
