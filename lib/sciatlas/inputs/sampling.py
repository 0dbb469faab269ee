"""How much the inputs hold, judged from the first megabytes of a few files."""

import itertools
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sciatlas.config import Config
from sciatlas.errors import InputError
from sciatlas.files import Location, Storage
from sciatlas.inputs.finder import IDS, InputFiles, link_key
from sciatlas.inputs.record_files import RecordFiles, likely_to_pass
from sciatlas.inputs.table_files import parquet_file
from sciatlas.readers import columnar, sheets
from sciatlas.readers.compression import has_suffix, split_compression
from sciatlas.readers.records import LINK_FIELDS, Fields

SAMPLED_FILES = 12
SAMPLED_BYTES = 4 << 20
SAMPLED_ROWS = 1000
# For a workbook or a Delta table, whose rows are not counted.
BYTES_PER_ROW = 20
# In the records, for each built-in source.
LINKS = {"citation": "references", "author": "authors"} | {name: name for name in LINK_FIELDS}


@dataclass(frozen=True)
class Volume:
    records: int = 0
    # The records that pass `corpus.where`, and the characters of their texts.
    kept: int = 0
    text: int = 0
    core: int = 0
    # Rows of tables, and references and labels in records.
    rows: int = 0
    # By source, at core documents.
    links: Counter[str] = field(default_factory=Counter)


def sampled_volume(config: Config, inputs: InputFiles) -> Volume:
    found: Counter[str] = Counter()
    is_kept = likely_to_pass(config.corpus.where.model_copy(update={"ids": None}))
    for files in inputs.records.values():
        chosen, scale = _chosen(files.files)
        for file in chosen:
            records, share = _first_records(files, file)
            counts: Counter[str] = Counter()
            for record in records:
                for name, count in _measures(record, is_kept(record), config.corpus.years):
                    counts[name] += count
            found.update({name: count * scale / share for name, count in counts.items()})
    rows = {key: _rows_in(inputs.files(key)) for key in inputs.tables}
    found.update(dict.fromkeys(("records", "kept", "core", "labelled"), rows.get("inputs.documents", 0)))
    if ids := config.corpus.where.ids:
        listed = min(1, rows.get(IDS, len(ids.values)) / max(1, found["kept"]))
        found = Counter({name: count * (1 if name in ("records", "rows") else listed) for name, count in found.items()})
    needs_label = config.corpus.require_labels and found["labelled"] and not config.inputs.labels
    which = "labelled" if needs_label else "core"
    parts = {part for source in config.sources for part in config.recipe(source).parts}
    links = Counter({part: found[f"{which} {part}"] + rows.get(link_key(part), 0) for part in parts})
    links["citation"] += round(rows.get("inputs.citations", 0))
    text = found["text"] + sum(map(_stored_bytes, inputs.files("inputs.documents")))
    totals = found["records"], found["kept"], text, found[which], found["rows"] + sum(rows.values())
    return Volume(*map(round, totals), links)  # type: ignore[arg-type, call-arg]


def _measures(record: Fields, is_kept: bool, years: Sequence[int] | None) -> Iterator[tuple[str, int]]:
    yield from (("records", 1), ("rows", len(record.get("references", ()))))
    if not record.get("title") or not is_kept:
        return
    yield from (("kept", 1), ("rows", len(record.get("labels", ())) + len(record.get("authors", ()))))
    yield "text", sum(len(record.get(name) or "") for name in ("title", "abstract", "full_text"))
    if not years or years[0] <= (record.get("year") or 0) <= years[1]:
        for which in ("core", "labelled") if record.get("labels") else ("core",):
            yield which, 1
            yield from ((f"{which} {source}", len(record.get(name, ()))) for source, name in LINKS.items())


def _chosen(files: Sequence[Location]) -> tuple[list[Location], float]:
    """Files from all along the series, and how many times their size the series has."""
    count = min(SAMPLED_FILES, len(files))
    chosen = [files[(2 * place + 1) * len(files) // (2 * count)] for place in range(count)]
    return chosen, sum(map(_stored_bytes, files)) / max(1, sum(map(_stored_bytes, chosen)))


def _first_records(files: RecordFiles, file: Location) -> tuple[list[Fields], float]:
    """And the share of the file that they are."""
    if has_suffix(file.name, columnar.SUFFIXES):
        records = [record.whole() for _, record in itertools.islice(files.records_in(file), SAMPLED_ROWS)]
        return records, len(records) / max(1, _rows_of(file))
    records = []
    with tempfile.TemporaryDirectory() as folder, file.open_raw() as stored:
        # Only a cut copy shows how many records its compressed bytes hold.
        size = Path(folder, file.name).write_bytes(stored.read(SAMPLED_BYTES))
        with suppress(InputError):
            for _, record in files.records_in(Storage(Path(folder)).locate(file.name)):
                records.append(record.whole())
    if not records:
        # A page of the API is one JSON value, of which a part gives nothing.
        return [record.whole() for _, record in itertools.islice(files.records_in(file), 100 * SAMPLED_ROWS)], 1
    return records, size / max(1, _stored_bytes(file))


def _rows_in(files: Sequence[Location]) -> float:
    chosen, scale = _chosen(files)
    return scale * sum(map(_rows_of, chosen))


def _rows_of(file: Location) -> float:
    name = split_compression(file.name)[0].lower()
    if file.is_folder() or name.endswith(sheets.SUFFIXES):
        return _stored_bytes(file) / BYTES_PER_ROW
    if name.endswith(columnar.SUFFIXES):
        with parquet_file(file) as parquet:
            return parquet.metadata.num_rows
    with file.open() as stream:
        head = stream.read(SAMPLED_BYTES)
    rows = head.count(b"{" if name.endswith((".json", ".json.zip")) else b"\n")
    if len(head) < SAMPLED_BYTES:
        return rows
    stored = len(zlib.compress(head)) if file.is_compressed or name.endswith(".zip") else len(head)
    return rows * _stored_bytes(file) / stored


def _stored_bytes(file: Location) -> int:
    return sum(info.size or 0 for info in file.children(recursive=True)) if file.is_folder() else file.info().size
