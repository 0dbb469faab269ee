"""Which input each file in a folder is, by its content."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sciatlas.config import inputs
from sciatlas.config.model import Source
from sciatlas.errors import InputError, OtherFormat
from sciatlas.files import Location, files_within
from sciatlas.inputs import table_files
from sciatlas.inputs.mirrors import snapshots_among
from sciatlas.inputs.record_files import RecordFiles
from sciatlas.readers import mesh, sheets
from sciatlas.readers.archives import TAR_SUFFIXES
from sciatlas.readers.compression import has_suffix
from sciatlas.readers.formats import FORMATS

# In the order in which they are tried. A table of papers comes last, since it needs the least.
TABLES = {
    "embeddings": inputs.EmbeddingsInput,
    "citations": inputs.CitationsInput,
    "source": Source,
    "taxonomy": inputs.TaxonomyInput,
    "labels": inputs.LabelsInput,
    "documents": inputs.DocumentsInput,
}
_OF_A_WORK = ("updated", "types", "year", "references", "deleted", "merged_into")
_NO_INPUT = re.compile(r".*\.(md5|md|ya?ml)|missing-\d+\.pmids|_SUCCESS")
_DAMAGED = "damaged"
SAMPLED_FILES = 20


@dataclass(frozen=True)
class Find:
    """Files of one folder whose names differ only in their numbers, or a whole folder."""

    # A key under `inputs`, or `source` or `embeddings`. None for files that are of no use.
    kind: str | None
    places: list[Location]
    # The preset of a link table, `ui` for MeSH that has UIs, or why the files are of no use.
    detail: str = ""


def survey(folder: Location) -> list[Find]:
    files = files_within(folder, ("",))
    snapshots, others = snapshots_among(files, folder)
    alike = defaultdict(list)
    for file in sorted(others, key=str):
        if not _NO_INPUT.fullmatch(file.name):
            alike[file.path.removesuffix(file.name), re.sub(r"\d+", "0", file.name)].append(file)
    # A snapshot's own folder brings its list of deleted ids.
    within = tuple(f"{works.path}/" for works in snapshots)
    finds = [
        find
        for group in alike.values()
        for find in _finds(group)
        if not (find.kind == "openalex" and find.places[0].path.startswith(within))
    ]
    return [Find("openalex", [works]) for works in snapshots] + _by_folder(finds, folder, files)


def _by_folder(finds: list[Find], top: Location, files: list[Location]) -> list[Find]:
    """A subfolder stands for its records where naming it would read no other file. Later files are then read too."""
    for kind, (suffixes, *_) in FORMATS.items():
        own = {file.path for find in finds if find.kind == kind for file in find.places}
        others = (file.path for file in files if file.path not in own and has_suffix(file.name, suffixes))
        mixed = {top.path, *(folder for path in others for folder in _folders_above(path, top))}
        pure = {path: folder for path in own for folder in _folders_above(path, top) if folder not in mixed}
        finds = [find for find in finds if find.places[0].path not in pure]
        finds += [Find(kind, [top.at(folder)]) for folder in sorted(set(pure.values()))]
    return finds


def _folders_above(path: str, top: Location) -> Iterator[str]:
    while len(path := path.rpartition("/")[0]) > len(top.path):
        yield path


def _finds(files: list[Location]) -> Iterator[Find]:
    # A few files speak for a long series, which may have millions.
    judged = {file.uri: _kind(file) for file in files[:SAMPLED_FILES]}
    known = {found for found in judged.values() if found[0] not in (None, _DAMAGED)}
    usual = known.pop() if len(known) == 1 else None
    kinds: defaultdict[tuple[str | None, str], list[Location]] = defaultdict(list)
    for file in files:
        kind, detail = judged.get(file.uri) or usual or _kind(file)
        # A damaged file stays in its series, so that the run stops at it rather than go on without its records.
        kinds[(usual or (None, detail)) if kind == _DAMAGED else (kind, detail)].append(file)
    return (Find(kind, places, detail) for (kind, detail), places in kinds.items())


def _kind(file: Location) -> tuple[str | None, str]:
    if file.is_folder():
        # Any one file of a Delta table shows its columns.
        parts = (file.at(info.path) for info in file.children(recursive=True) if info.base_name.startswith("part-"))
        readings = [partial(_as_table, part) for part in itertools.islice(parts, 1)]
    else:
        readings = [
            partial(_as_records, file, kind) for kind, it in FORMATS.items() if has_suffix(file.name, it.suffixes)
        ]
        readings += [partial(_as_mesh, file)] * has_suffix(file.name, mesh.SUFFIXES)
        readings += [partial(_as_table, file)] * has_suffix(file.name, table_files.SUFFIXES + sheets.UNREAD_SUFFIXES)
    verdict: tuple[str | None, str] = None, "not a format that is read"
    for reading in readings:
        try:
            return reading()
        except OtherFormat as error:
            verdict = (None, str(error)) if reading.func is _as_table else verdict
        except InputError as error:
            verdict = verdict if verdict[0] else (_DAMAGED, str(error).removeprefix(f"{file}: "))
    return verdict


def _as_records(file: Location, kind: str) -> tuple[str, str]:
    first = next(RecordFiles(kind, [file]).records_in(file), None)
    if first is None and has_suffix(file.name, TAR_SUFFIXES):
        raise OtherFormat
    # Vectors and other tables can be keyed by OpenAlex ids too.
    if kind == "openalex" and first and not any(map(first[1].head.get, _OF_A_WORK)):
        with suppress(InputError):
            return _as_table(file)
    return kind, ""


def _as_mesh(file: Location) -> tuple[str, str]:
    with file.open() as stream:
        return "mesh", "ui" if next(mesh.read_mesh(stream))["label"] else ""


def _as_table(file: Location) -> tuple[str, str]:
    for kind, settings in TABLES.items():
        with suppress(OtherFormat):
            binding = table_files.parts_of(file, settings(path=[file.path]), kind)[1]
            if kind != "documents" or binding.names.keys() & {"title", "abstract"}:
                return kind, binding.preset_name
    raise OtherFormat("a table whose columns are not known")
