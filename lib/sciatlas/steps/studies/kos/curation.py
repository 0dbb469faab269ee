"""The user's curation file, and which terms of the trees it names."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sciatlas.algorithms.studies.kos.curation import ACTIONS
from sciatlas.algorithms.studies.kos.entries import keys_of
from sciatlas.config.studies import Given
from sciatlas.errors import InputError, suggestion
from sciatlas.inputs.given import kept_rows
from sciatlas.warehouse.store import Warehouse

MOST_LINES = 10_000


@dataclass(frozen=True)
class Typed:
    where: str
    action: str
    terms: list[str]
    name: str


def curation_lines(warehouse: Warehouse, given: Given | None) -> list[Typed]:
    if not given:
        return []
    rows = kept_rows(warehouse, given).orderBy("position").limit(MOST_LINES + 1).toArrow().to_pylist()
    if len(rows) > MOST_LINES:
        raise InputError(f"{given.name}: has more than {MOST_LINES:,} rows. Is it a curation file?")
    lines = []
    for row in rows:
        action, terms, name = (" ".join((row[role] or "").split()) for role in ("action", "terms", "name"))
        line = Typed(f"{given.name}, at {row['position']}", action.lower(), split_terms(terms), name)
        if fault := row["rejected"] or _fault(line):
            raise InputError(f"{line.where}: {fault}" + "." * (fault[-1] not in ".?"))
        lines.append(line)
    return lines


def split_terms(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(";"))))


def rows_named(leaves: pa.Table, typed: Sequence[str]) -> dict[str, int]:
    """The row of `kos_trees` for each of these that is a term or one of its variants."""
    forms, terms = leaves["forms"].combine_chunks(), leaves["term"].combine_chunks()
    known = dict(zip(keys_of(forms.flatten()).to_pylist(), pc.list_parent_indices(forms).to_pylist(), strict=True))
    known |= {key: row for row, key in enumerate(keys_of(terms).to_pylist())}
    # People type an acronym in lower case too.
    known = {key.lower(): row for key, row in known.items()} | known
    keys = keys_of(pa.array(typed, pa.string())).to_pylist()
    return {text: known[key] for text, key in zip(typed, keys, strict=True) if key in known}


def _fault(line: Typed) -> str | None:
    if line.action not in ACTIONS:
        return f"there is no action '{line.action}'. {suggestion(line.action, ACTIONS)}"
    if not line.terms:
        return "the terms are missing. Give one, or several with ; between them"
    if line.action in ("rename", "group") and not line.name:
        return f"{line.action} needs a `name`"
    return (
        "merge needs two or more terms, with ; between them" if line.action == "merge" and len(line.terms) < 2 else None
    )
