"""Writes a study's index from streams of Arrow batches. What it answers does not depend on the order of their rows."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sciatlas.algorithms.arrays import Ints
from sciatlas.algorithms.studies.ranking import unit_vectors
from sciatlas.index.layout import COMPONENT, PAPER_COLUMNS, PLACE, SCHEMA, bounded, searchable

Batches = Iterable[pa.RecordBatch]
# From a doc_id to its place.
Places = Mapping[str, int]
ROWS_AT_ONCE = 2048
OUTSIDE = -1
# A file that is left half written is never published, so it needs no journal.
_BULK_WRITING = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -131072;
INSERT INTO paper_words (paper_words, rank) VALUES ('hashsize', 67108864);
"""


class Entry(NamedTuple):
    name: str
    is_tag: bool
    forms: str
    places: bytes


def build_index(
    path: Path,
    papers: Batches,
    vectors: Batches,
    tags: Batches,
    terms: Batches,
    aliases: Batches,
    facts: Mapping[str, str],
) -> None:
    """Each stream is read once, in the order of the arguments. Rows of papers that `papers` lacks are ignored."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA + _BULK_WRITING)
        database.executemany("INSERT INTO facts VALUES (?, ?)", facts.items())
        places = _write_papers(database, papers)
        _write_vectors(database, vectors, places)
        _write_entries(database, [*_tag_entries(tags, places), *_term_entries(terms, places)])
        _write_aliases(database, aliases, places)
        for table in ("paper_words", "entry_words"):
            database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        database.commit()


def _write_papers(database: sqlite3.Connection, papers: Batches) -> Places:
    database.execute("CREATE TEMP TABLE unsorted (doc_id PRIMARY KEY, title, abstract, year, journal, doi, keywords)")
    rows = ((*paper, bounded(keywords or ())) for *paper, keywords in _rows(papers, *PAPER_COLUMNS, "keywords"))
    database.executemany("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    places = {}
    insert_paper = f"INSERT INTO papers (place, {', '.join(PAPER_COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?, ?)"
    for place, (*paper, keywords) in enumerate(database.execute("SELECT * FROM unsorted ORDER BY doc_id")):
        doc_id, title, abstract, *_ = paper
        places[doc_id] = place
        database.execute(insert_paper, (place, *paper))
        database.execute(
            "INSERT INTO paper_words (rowid, title, abstract, keywords) VALUES (?, ?, ?, ?)",
            (place, searchable(title), searchable(abstract), keywords),
        )
    return places


def _write_vectors(database: sqlite3.Connection, vectors: Batches, places: Places) -> None:
    for batch in _slices(vectors):
        rows = _places_of(batch["doc_id"], places)
        is_kept = (rows != OUTSIDE) & (pc.list_value_length(batch["embedding"]).fill_null(0).to_numpy() > 0)
        if is_kept.any():
            components = batch["embedding"].filter(is_kept).flatten().to_numpy(zero_copy_only=False)
            units = unit_vectors(components.reshape(is_kept.sum(), -1)).astype(COMPONENT)
            database.execute("INSERT INTO vectors VALUES (?, ?)", (rows[is_kept].tobytes(), units.tobytes()))


def _tag_entries(tags: Batches, places: Places) -> Iterator[Entry]:
    members: dict[str, list[int]] = defaultdict(list)
    names: dict[str, set[str]] = defaultdict(set)
    for doc_id, tag, name in _rows(tags, "doc_id", "tag", "name"):
        if (key := tag or name) and doc_id in places:
            members[key].append(places[doc_id])
            if name:
                names[key].add(name)
    for key, rows in members.items():
        forms = sorted(names[key]) or [key]
        yield Entry(forms[0], True, bounded(forms), _packed(rows))


def _term_entries(terms: Batches, places: Places) -> Iterator[Entry]:
    for batch in _slices(terms):
        rows = _places_of(batch["doc_ids"].flatten(), places)
        ends = np.cumsum(pc.list_value_length(batch["doc_ids"]).fill_null(0).to_numpy())
        for (term, forms), members in zip(_rows([batch], "term", "forms"), np.split(rows, ends[:-1]), strict=True):
            if term and (packed := _packed(members.tolist())):
                yield Entry(term, False, bounded(dict.fromkeys([term, *(forms or ())])), packed)


def _write_entries(database: sqlite3.Connection, entries: list[Entry]) -> None:
    entries.sort(key=lambda entry: (-len(entry.places), entry))
    database.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?)",
        ((number, entry.name, entry.is_tag, entry.places) for number, entry in enumerate(entries)),
    )
    database.executemany(
        "INSERT INTO entry_words (rowid, forms) VALUES (?, ?)", enumerate(entry.forms for entry in entries)
    )


def _write_aliases(database: sqlite3.Connection, aliases: Batches, places: Places) -> None:
    rows = ((alias, places[doc_id]) for alias, doc_id in _rows(aliases, "alias", "doc_id") if doc_id in places)
    database.executemany("INSERT INTO aliases VALUES (?, ?)", rows)
    database.executemany("INSERT INTO aliases VALUES (?, ?)", places.items())
    database.execute("INSERT INTO aliases SELECT 'doi:' || doi, place FROM papers WHERE doi IS NOT NULL")
    database.execute("CREATE INDEX by_alias ON aliases (alias)")


def _slices(batches: Batches) -> Iterator[pa.RecordBatch]:
    return (batch.slice(start, ROWS_AT_ONCE) for batch in batches for start in range(0, len(batch), ROWS_AT_ONCE))


def _rows(batches: Batches, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in _slices(batches):
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)


def _places_of(doc_ids: pa.Array, places: Places) -> Ints:
    coded = doc_ids.dictionary_encode(null_encoding="encode")
    distinct = np.array([places.get(doc_id, OUTSIDE) for doc_id in coded.dictionary.to_pylist()], PLACE)
    return distinct[coded.indices.to_numpy()]


def _packed(places: list[int]) -> bytes:
    return np.array(sorted(set(places) - {OUTSIDE}), PLACE).tobytes()
