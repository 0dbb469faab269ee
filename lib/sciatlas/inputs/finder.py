"""The configured inputs, found and checked before anything is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sciatlas.config import Config
from sciatlas.config.inputs import TableInput, TextInput
from sciatlas.config.model import NETWORK_KEYS
from sciatlas.errors import InputError
from sciatlas.files import Location, Locations, Storage, digest, files_within, signature
from sciatlas.inputs import mirrors, table_files, trees
from sciatlas.inputs.paper_rows import paper_rows
from sciatlas.inputs.record_files import RecordFiles, numbered, slimmed, unnumbered
from sciatlas.inputs.rejects import require_few_rejects
from sciatlas.inputs.tables import TableFiles
from sciatlas.inputs.text_model import TextModel, resolve_model
from sciatlas.readers import mesh, sheets
from sciatlas.readers.compression import has_suffix, has_unsupported_compression
from sciatlas.readers.formats import FORMATS
from sciatlas.warehouse.parsed import PARSED, RANK, ParsedFiles

MESH, TAXONOMY, IDS, VECTORS = "inputs.mesh", "inputs.taxonomy", "corpus.where.ids", "text.embeddings"
# Raised whenever a change to the code changes what is parsed from a file.
READERS_VERSION = 4
LOOKS_AT_ONCE = 16
_BODIES = "-bodies"


class InputFiles:
    """Inputs by their key in the configuration, such as `inputs.pubmed` or `sources.policy`."""

    def __init__(self, spark: SparkSession, config: Config, storage: Storage, *, are_needed: bool = True) -> None:
        """Unless they `are_needed`, the fault of an input is raised only once it is asked for."""
        self._spark, self._config, self._storage = spark, config, storage
        self._files: dict[str, list[Location]] = {}
        self._known: dict[str, dict[str, int]] = {}
        self._parsed_folder = storage.locate(config.warehouse) / PARSED
        # Whether `inputs.pubmed` is a copy of NLM's baseline.
        self.has_baseline = False
        # By `text.model`, the commit on the hub that the warehouse keeps to.
        self.revisions: dict[str, str] = {}
        # What to tell the user about the choice of files.
        self.notices: list[str] = []
        self._faults: dict[str, InputError] | None = None if are_needed else {}
        self._settings = _table_inputs(config)
        self.records: dict[str, RecordFiles] = {}
        self.tables: dict[str, TableFiles] = {}
        for name in FORMATS:
            with self._checking(key := f"inputs.{name}"):
                self.records |= {key: found} if (found := self._records(name)) else {}
        with self._checking(MESH):
            self._check_mesh()
        for key, table in self._settings.items():
            with self._checking(key):
                self.tables[key] = self.table(key, table)

    def table(self, key: str, settings: TableInput) -> TableFiles:
        return TableFiles(self._spark, key, settings, self._find(key, settings.path, table_files.SUFFIXES))

    def count(self, key: str) -> int:
        """How many files the input has. 0 if it is not configured."""
        return len(self.files(key))

    def files(self, key: str) -> list[Location]:
        if self._faults and key in self._faults:
            raise self._faults[key]
        return self._files.get(key, [])

    def by_key(self) -> dict[str, list[Location]]:
        """The files of each input that is configured."""
        return {key: files for key, files in self._files.items() if files}

    def signature(self, key: str) -> Any:
        """What tells whether the input's files, or the settings for reading them, have changed."""
        limit = self._config.inputs.max_rejected if key not in (MESH, TAXONOMY, VECTORS) else None
        return limit, list(self._fingerprints(key))

    def reading_summary(self, keys: Sequence[str]) -> str:
        new, total = sum(len(self._unparsed(key)) for key in keys), sum(map(self.count, keys))
        return f"parse {f'{new:,} of ' * (new < total)}{total:,} input file{'s' * (total > 1)}"

    def unparsed_share(self, keys: Sequence[str]) -> float:
        """Of the bytes."""
        sizes = {key: self._sizes(key) for key in keys}
        total = sum(sum(own.values()) for own in sizes.values())
        return sum(sizes[key][rank] for key in keys for rank in self._unparsed(key)) / max(1, total)

    def read(self, key: str, stage: Callable[[DataFrame], DataFrame]) -> DataFrame:
        """Parse what is new of an input now, and refuse it if a file is corrupt or too many records are unusable."""
        if key == MESH:
            topics = trees.mesh_topics(self._spark, self._files[key][0]).withColumn(RANK, F.lit(0))
            return self._parsed(key).rows(lambda _: topics).drop(RANK)
        if key == TAXONOMY:
            return stage(trees.taxonomy_topics(self.tables[key], self._config.evaluation.categories))
        if key == VECTORS:
            rows = stage(self.tables[key].frame())
        elif key in self.records:
            parse, sizes = partial(self.records[key].frame, self._spark, self._config.corpus.where), self._sizes(key)
            rows = numbered(self._parsed(key).rows(lambda ranks: slimmed(parse({rank: sizes[rank] for rank in ranks}))))
        else:
            rows = self._parsed(key).rows(self.tables[key].frame).drop(RANK)
            if key == "inputs.documents":
                rows = stage(slimmed(paper_rows(self.tables[key], rows)))
        require_few_rejects(key, rows, self._config.inputs.max_rejected, must_be_whole=key in (IDS, VECTORS))
        return rows

    def bodies(self, key: str, wanted: DataFrame) -> DataFrame:
        """For the records whose `number` the frame holds. A file is read again only for those that no run has kept."""
        wanted, sizes = wanted.select("number"), self._sizes(key)

        def completed(kept: DataFrame | None) -> DataFrame:
            if kept is None:
                return self.records[key].bodies(wanted, sizes)
            fresh = self.records[key].bodies(wanted.join(numbered(kept), "number", "left_anti"), sizes)
            return fresh.unionByName(unnumbered(numbered(kept).join(wanted, "number", "left_semi")))

        return numbered(self._parsed(key, _BODIES).revised(completed))

    def forget_outdated(self) -> None:
        """Delete the parsed rows of files that have changed or gone."""
        in_use = {digest(key) + part: (key, part) for key in self.by_key() for part in ("", _BODIES)}
        for info in self._parsed_folder.children():
            if info.base_name in in_use:
                self._parsed(*in_use[info.base_name]).tidy()
            else:
                self._parsed_folder.at(info.path).delete()

    @cached_property
    def model(self) -> TextModel:
        given = self._config.text.model
        model = resolve_model(given, self._storage, self.revisions.get(given))
        if model.revision:
            self.revisions[given] = model.revision
        return model

    def fetch_model(self) -> TextModel:
        """Find or download the model's files on the driver, and record their paths in `model`."""
        self.model = self.model.fetch_snapshot()
        return self.model

    @contextmanager
    def _checking(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self._faults is None:
                raise
            self._faults[key] = error

    def _check_mesh(self) -> None:
        if editions := self._find(MESH, self._config.inputs.mesh, mesh.SUFFIXES):
            if len(editions) > 1:
                names = ", ".join(file.name for file in editions)
                raise InputError(f"`{MESH}` names several files ({names}). Give the one edition to use.")
            with editions[0].open() as stream:
                next(mesh.read_mesh(stream))

    def _parsed(self, key: str, part: str = "") -> ParsedFiles:
        return ParsedFiles(self._spark, self._parsed_folder / (digest(key) + part), self._fingerprints(key))

    def _unparsed(self, key: str) -> Sequence[int]:
        """A taxonomy is small and parsed whole, and stored vectors would only be copied."""
        return range(self.count(key)) if key in (TAXONOMY, VECTORS) else self._parsed(key).missing()

    def _sizes(self, key: str) -> dict[int, int]:
        """By each file's rank."""
        return dict(enumerate(self._fingerprints(key).values()))

    def _fingerprints(self, key: str) -> dict[str, int]:
        """For each file, a digest of all that its rows depend on, and its size."""
        if key not in self._known:
            settings: Any = key in self._settings and self._settings[key].model_dump(
                exclude={*NETWORK_KEYS, "group", "path"}
            )
            if key in self.records:
                where = self._config.corpus.where
                settings = self.records[key].encoding, where.model_dump(exclude={"ids"}), bool(where.ids)
            # On an object store, each look at a file is a request.
            with ThreadPoolExecutor(1 if self._files[key][0].is_local else LOOKS_AT_ONCE) as pool:
                self._known[key] = {
                    digest((READERS_VERSION, settings, entries)): sum(size for _, size, _ in entries)
                    for entries in pool.map(signature, self._files[key])
                }
        return self._known[key]

    def _records(self, name: str) -> RecordFiles | None:
        key, given = f"inputs.{name}", getattr(self._config.inputs, name) or []
        patterns, encoding = (given.path, given.encoding) if isinstance(given, TextInput) else (given, "utf-8")
        if not (files := self._find(key, patterns, FORMATS[name].suffixes)):
            return None
        if name == "pubmed":
            files, self.notices = mirrors.current_baseline(files)
            self._files[key], self.has_baseline = files, mirrors.baseline_year(files) is not None
        records = RecordFiles(name, Locations(files), encoding)
        # One record of the first file shows whether the path leads to the right kind of file.
        next(records.records_in(files[0]), None)
        return records

    def _find(self, key: str, patterns: Sequence[str], suffixes: Sequence[str]) -> list[Location]:
        found: dict[str, Location] = {}
        for pattern in patterns:
            places = self._storage.expand(pattern)
            if not places:
                remedy = "Run `sciatlas fetch` on this configuration, or check" if self._config.fetch else "Check"
                raise InputError(
                    f"`{key}`: nothing is at {self._storage.locate(pattern)}. "
                    f"{remedy} the path; a relative one starts at the configuration's folder."
                )
            files = [file for place in places for file in _files_at(key, place, suffixes)]
            if not files:
                raise InputError(f"`{key}`: {places[0]} holds no file that ends in {', '.join(suffixes)}.")
            found |= {file.uri: file for file in files}
        self._files[key] = sorted(found.values(), key=_by_name)
        return self._files[key]


def link_key(source: str) -> str:
    return f"sources.{source}"


def group_key(source: str) -> str:
    return f"sources.{source}.group"


def _table_inputs(config: Config) -> dict[str, TableInput]:
    names = ("documents", "taxonomy", "labels", "citations", "aliases")
    tables: dict[str, TableInput | None] = {f"inputs.{name}": getattr(config.inputs, name) for name in names}
    tables |= {IDS: config.corpus.where.ids, VECTORS: config.text.embeddings}
    for name, source in config.sources.items():
        tables |= {link_key(name): source, group_key(name): source.group}
    return {key: table for key, table in tables.items() if table and table.path}


def _files_at(key: str, place: Location, suffixes: Sequence[str]) -> list[Location]:
    if key == "inputs.openalex" and place.name in mirrors.MANIFESTS:
        return mirrors.listed_files(place)
    # A Delta table counts as one file.
    if not place.is_folder() or (place / "_delta_log").exists():
        # A glob such as baseline/* also catches the checksums.
        return [] if place.name.endswith(".md5") else [place]
    unsupported_suffixes = sheets.UNREAD_SUFFIXES if ".xlsx" in suffixes else ()
    for file in files_within(place, ("",)):
        if has_suffix(file.name, unsupported_suffixes) or has_unsupported_compression(file.name, tuple(suffixes)):
            raise InputError(f"{file}: is in a form that is not read. Unpack or convert it, or move it elsewhere.")
    return mirrors.snapshot_files(place) if key == "inputs.openalex" else files_within(place, suffixes)


def _by_name(file: Location) -> tuple[str, str]:
    """So that PubMed's updates follow its baseline whichever folders hold them, and update10 follows update9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.name), file.uri
