"""Searches a study's index. Words are looked up in the file, and all that a ranking needs is held in memory."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from sciatlas.algorithms.arrays import Flags, Floats, Ints
from sciatlas.algorithms.studies.ranking import NO_SCORE, mesh_grades, rankings, semantic_scores
from sciatlas.algorithms.studies.terms.phrases import is_prefix, spellings, words_of
from sciatlas.files import Location
from sciatlas.index.database import Database
from sciatlas.index.found import Found
from sciatlas.index.ids import places_of
from sciatlas.index.layout import BOUNDARY, COMPONENT, PAPER_COLUMNS, PLACE

COMPLETIONS = 10


class Completion(NamedTuple):
    name: str
    is_tag: bool
    # Those that have it as a term or tag. A search also finds those that only have its words.
    papers: int


class Index:
    """Threads may share it."""

    def __init__(self, location: Location) -> None:
        self._database = database = Database(location)
        self.facts: dict[str, str] = dict(database.rows("SELECT name, value FROM facts"))
        papers = database.rows("SELECT doc_id, coalesce(year, -1) FROM papers ORDER BY place")
        self._doc_ids = pa.array([doc_id for doc_id, _ in papers], pa.string())
        self._newest_first = np.argsort([-year for _, year in papers], kind="stable")
        self._units = _units(database, len(papers))
        self._entries, is_tag = _entries(database, len(papers))
        self._tags = self._entries[is_tag].T.tocsr()

    @classmethod
    @contextmanager
    def opened(cls, location: Location) -> Iterator[Self]:
        index = cls(location)
        try:
            yield index
        finally:
            index._database.close()

    def __len__(self) -> int:
        return len(self._doc_ids)

    def search(self, groups: Sequence[Sequence[str]], core: Sequence[str]) -> Found:
        """The papers that match a term of every group that has any, ranked by their nearness to the core."""
        core_places = np.array(places_of(self._database, core), np.int64)
        matching = {term: self._matching(term) for term in dict.fromkeys(term for group in groups for term in group)}
        matches = {term: int(np.count_nonzero(flags)) for term, flags in matching.items()}
        is_found = np.ones(len(self), bool)
        for group in filter(None, groups):
            is_found &= np.logical_or.reduce([matching[term] for term in group])
        notices = [f"No paper matches '{term}'." for term, papers in matches.items() if not papers]
        if not is_found.any() and sum(map(bool, groups)) > 1:
            notices.append("No paper matches a term of every group.")
        if not len(core_places):
            return Found(
                [], notices, matches, self._doc_ids.take(self._newest_first[is_found[self._newest_first]]), None
            )
        if is_found.any() and is_found.sum() == is_found[core_places].sum():
            notices.append("Every paper that matches is in the core.")
        is_found[core_places] = False
        found = np.flatnonzero(is_found)
        semantic = semantic_scores(self._units, core_places, found)
        ranked = rankings(semantic, mesh_grades(self._tags, core_places, found))
        notices += self._gaps(core_places, semantic)
        return Found(self._doc_ids.take(core_places).to_pylist(), notices, matches, self._doc_ids.take(found), ranked)

    def complete(self, text: str) -> list[Completion]:
        """The commonest terms and tags in which the text starts at a word, after those that it spells in full."""
        if not (words := words_of(text)):
            return []
        query = """
            SELECT name, is_tag, length(places) / 4 FROM entries WHERE entry IN
            (SELECT rowid FROM entry_words WHERE entry_words MATCH ? ORDER BY rowid LIMIT ?) ORDER BY entry
        """
        offers: dict[tuple[str, ...], Completion] = {}
        for expression in (_phrase([BOUNDARY, *words, BOUNDARY]), _phrase(words) + "*"):
            # A term and a tag of the same words find the same papers, so only one is offered.
            for name, is_tag, papers in self._database.rows(query, expression, 2 * COMPLETIONS):
                offers.setdefault(tuple(words_of(name)), Completion(name, bool(is_tag), papers))
        return list(offers.values())[:COMPLETIONS]

    def papers(self, doc_ids: Sequence[str]) -> list[dict[str, Any]]:
        """The doc_id, title, abstract, year, journal and doi of each of these papers of the index."""
        query = f"""
            SELECT {", ".join(PAPER_COLUMNS)} FROM papers WHERE place IN
            (SELECT place FROM aliases WHERE alias IN (SELECT value FROM json_each(?)))
        """
        rows = {row[0]: row for row in self._database.rows(query, json.dumps(list(doc_ids)))}
        return [dict(zip(PAPER_COLUMNS, rows[doc_id], strict=True)) for doc_id in doc_ids]

    def _matching(self, term: str) -> Flags:
        flags = np.zeros(len(self), bool)
        if forms := spellings(term):
            star, end = ("*", []) if is_prefix(term) else ("", [BOUNDARY])
            in_text = " OR ".join(_phrase(words) + star for words in forms)
            as_name = " OR ".join(_phrase([BOUNDARY, *words, *end]) + star for words in forms)
            flags[self._database.matching("paper_words", in_text)] = True
            flags[self._entries[self._database.matching("entry_words", as_name)].indices] = True
        return flags

    def _gaps(self, core: Ints, semantic: Floats) -> Iterator[str]:
        tags = {"MeSH": "MeSH headings"}.get(kind := self.facts.get("tags") or "tags", kind)
        for what, has_it, ranking in (
            ("vector", self._units[core].any(axis=1), "semantic ranking"),
            (tags, np.diff(self._tags[core].indptr) > 0, f"ranking by {tags}"),
        ):
            if not has_it.any():
                yield f"The core has no {what}, so the {ranking} says nothing. Add another paper to the core."
            elif not has_it.all():
                yield f"The {ranking} rests on {has_it.sum():,} of {len(core):,} core papers. The rest have no {what}."
        if self._units[core].any() and (missing := np.count_nonzero(semantic == NO_SCORE)):
            yield f"Results without a vector come last in the semantic ranking: {missing:,} of {len(semantic):,}."


def _phrase(words: Sequence[str]) -> str:
    """The words hold only letters and digits, so none can end the quotation."""
    return f'"{" ".join(words)}"'


def _units(database: Database, papers: int) -> Floats:
    blocks = database.rows("SELECT rowid, length(units) / length(places) FROM vectors")
    units = np.zeros((papers, blocks[0][1] if blocks else 0), np.float32)
    for block, width in blocks:
        ((places, components),) = database.rows("SELECT places, units FROM vectors WHERE rowid = ?", block)
        units[np.frombuffer(places, PLACE)] = np.frombuffer(components, COMPONENT).reshape(-1, width)
    return units


def _entries(database: Database, papers: int) -> tuple[sparse.csr_array, Flags]:
    """The papers of each term and tag, and which of those rows are tags."""
    rows = database.rows("SELECT places, is_tag FROM entries ORDER BY entry")
    places = np.frombuffer(b"".join(blob for blob, _ in rows), PLACE)
    starts = np.cumsum([0, *(len(blob) // places.itemsize for blob, _ in rows)], dtype=np.int32)
    members = sparse.csr_array((np.ones(len(places), bool), places, starts), shape=(len(rows), papers))
    return members, np.array([is_tag for _, is_tag in rows], bool)
