"""The user's thesaurus: which terms to rename, join or drop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sciatlas.algorithms.studies.terms.cleaning import Renaming, term_keys
from sciatlas.algorithms.terms import spelled
from sciatlas.config.studies import Given
from sciatlas.errors import InputError
from sciatlas.inputs.given import kept_rows
from sciatlas.readers.rows import MISSING
from sciatlas.warehouse.store import Warehouse

MOST_ENTRIES = 100_000
# Each key leads to the key and the spelling that replace it. Both are empty for a term to drop.
DDL = "key string, entry string, new_key string, new_spelling string, should_match boolean"
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Usage:
    """How the field uses the thesaurus's words, all as keys."""

    # From lower case to the commonest case.
    cases: Mapping[str, str]
    # From an acronym to its usual long form.
    senses: Mapping[str, str]


def rows_of(warehouse: Warehouse, given: Given) -> Rows:
    rows = kept_rows(warehouse, given).orderBy("position").limit(MOST_ENTRIES + 1).toArrow().to_pylist()
    if len(rows) > MOST_ENTRIES:
        raise InputError(f"{given.name}: has more than {MOST_ENTRIES:,} rows. Is it a thesaurus?")
    # So that a contradiction is refused before the texts are read.
    followed(rows, given.name, Usage({}, {}))
    return rows


def renaming(
    warehouse: Warehouse, given: Given | None, keys_of: Callable[[pa.Array], pa.Array] | None = None
) -> Renaming:
    """For terms that are not those of the step `terms`, and that may have another kind of key."""
    entries = followed(rows_of(warehouse, given), given.name, Usage({}, {})) if given else []
    typed, spellings = ([entry[name] for entry in entries] for name in ("entry", "new_spelling"))
    keys = (keys_of(pa.array(it, pa.string())).to_pylist() if keys_of else _keys(it) for it in (typed, spellings))
    return Renaming(next(keys), next(keys), spellings)


def small_keys(rows: Rows) -> set[str]:
    return {key.lower() for role in ("term", "replacement") for key in _keys(_cells(rows, role))}


def followed(rows: Rows, file: str, usage: Usage) -> Rows:
    """Each term with the end of its chain of replacements."""
    found = _entries(rows, file, usage)
    targets = {entry["new_key"] for entry in found.values()}
    ends = []
    for entry in found.values():
        end, passed = entry, set[str]()
        while (following := found.get(end["new_key"])) and following["key"] != following["new_key"]:
            if following["key"] in passed:
                raise InputError(f"{file}: the replacements of '{entry['entry']}' run in a circle.")
            passed.add(following["key"])
            end = following
        own = {"should_match": entry["should_match"] and entry["key"] not in targets}
        ends.append(entry | own | {name: end[name] for name in ("new_key", "new_spelling")})
    return ends


def _entries(rows: Rows, file: str, usage: Usage) -> dict[str, dict[str, Any]]:
    terms, spellings = _cells(rows, "term"), _cells(rows, "replacement")
    found: dict[str, dict[str, Any]] = {}
    for row, term, key, spelling, new_key in zip(rows, terms, _keys(terms), spellings, _keys(spellings), strict=True):
        place = f"{file}, at {row['position']}"
        if row["rejected"] or not key:
            raise InputError(f"{place}: {row['rejected'] or 'the term is missing'}.")
        # R writes NA into an empty cell, and a virologist writes it for neuraminidase.
        is_empty = spelling in MISSING and key not in (new_key, usage.senses.get(new_key))
        new = {"new_key": usage.cases.get(new_key, new_key), "new_spelling": spelling}
        entry = {"key": key, "entry": term, "should_match": True} | (dict.fromkeys(new, "") if is_empty else new)
        if found.setdefault(key, entry)["new_key"] != entry["new_key"]:
            raise InputError(f"{place}: '{term}' has another replacement further up. Keep one of them.")
    # VOSviewer has its terms in lower case, so `mri` stands for MRI too.
    for key, entry in list(found.items()):
        if (usual := usage.cases.get(key, key)) not in found:
            found |= {key: entry | {"should_match": False}, usual: entry | {"key": usual}}
    # An acronym with no entry of its own stands for its long form.
    senses = {acronym: long_key for acronym, long_key in usage.senses.items() if acronym not in found}
    return {key: it | {"new_key": senses.get(it["new_key"], it["new_key"])} for key, it in found.items()}


def _cells(rows: Rows, role: str) -> list[str]:
    return [" ".join((row[role] or "").split()) for row in rows]


def _keys(typed: list[str]) -> list[str]:
    singular = (" ".join([*words[:-1], *map(spelled, words[-1:])]) for words in map(str.split, typed))
    return term_keys(pa.array(singular, pa.string())).to_pylist()
