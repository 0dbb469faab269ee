"""Which files count in a copy of PubMed's baseline or of an OpenAlex snapshot."""

import re
from collections.abc import Sequence

import msgspec

from sciatlas.errors import InputError
from sciatlas.files import Location, files_within
from sciatlas.readers import openalex
from sciatlas.readers.compression import has_suffix
from sciatlas.readers.pubmed import BULK_FILE

MANIFESTS = ("manifest", "manifest.json")
PARTITION = "updated_date="
_FORM = re.compile(r"(/(legacy-)?data)?(/jsonl|/parquet)?/works$")
_OTHER_MERGES = re.compile(r"/merged_ids/(?!works/)[^/]+/")


class _Size(msgspec.Struct):
    content_length: int | None = None


class _Entry(msgspec.Struct):
    url: str
    meta: _Size | None = None


class _Manifest(msgspec.Struct):
    files: list[_Entry] = []
    # The older layout's name for them.
    entries: list[_Entry] = []


def baseline_year(files: Sequence[Location]) -> int | None:
    """The last year whose first file is there."""
    return max((year for year, number in _numbers(files).values() if number == 1), default=None)


def _numbers(files: Sequence[Location]) -> dict[str, tuple[int, int]]:
    return {file.uri: (int(it[1]), int(it[2])) for file in files if (it := BULK_FILE.fullmatch(file.name))}


def current_baseline(files: Sequence[Location]) -> tuple[list[Location], list[str]]:
    """The files without those that a later year's baseline supersedes, and what to tell the user."""
    if (year := baseline_year(files)) is None:
        return list(files), []
    numbers = _numbers(files)
    current = [file for file in files if numbers.get(file.uri, (year, 0))[0] >= year]
    notices = []
    if superseded := len(files) - len(current):
        notices.append(f"`inputs.pubmed`: the baseline of 20{year} supersedes {superseded:,} older files, left unread.")
    present = {number for of_year, number in numbers.values() if of_year == year}
    if gaps := set(range(1, max(present))) - present:
        notices.append(
            f"`inputs.pubmed` lacks {len(gaps):,} files between its first and last, such as "
            f"pubmed{year}n{min(gaps):04}.xml.gz. Their records, revisions and deletions are missing."
        )
    return current, notices


def snapshot_files(folder: Location) -> list[Location]:
    """A folder's works and lists of deleted and merged ids. Where there is a manifest, it says which works."""
    files = files_within(folder, (*openalex.SUFFIXES, *MANIFESTS))
    snapshots, chosen = snapshots_among(files, folder)
    for works in snapshots:
        if manifest := next((works / name for name in MANIFESTS if (works / name).exists()), None):
            chosen += listed_files(manifest)
        else:
            chosen += (file for file in files if file.path.startswith(f"{works.path}/{PARTITION}"))
    is_id_list = re.compile("merged_ids|deleted_ids").search
    return [
        file
        for file in chosen
        if file.name not in MANIFESTS and (is_id_list(file.path) or not has_suffix(file.name, openalex.ID_LISTS))
    ]


def snapshots_among(files: Sequence[Location], top: Location) -> tuple[list[Location], list[Location]]:
    """The folder of works to read of each snapshot, and the files that are in no snapshot's layout.

    Beside its works a snapshot has authors, sources and more, and each of them in several forms.
    """
    with_manifest = {file.path.rpartition("/")[0] for file in files if file.name in MANIFESTS}
    laid_out = {file.path.partition(f"/{PARTITION}")[0] for file in files if f"/{PARTITION}" in file.path}
    # The named folder can itself be one partition.
    laid_out = {path for path in laid_out if path.startswith(top.path)}
    works = {path for path in laid_out | with_manifest if path.endswith("/works")} or laid_out
    # JSON has whole abstracts, and legacy-data is frozen.
    best_last = sorted(works, key=lambda path: ("/legacy-data/" not in path, path in with_manifest, "/jsonl/" in path))
    chosen = {_FORM.sub("", path): path for path in best_last}
    parts = tuple(f"{path}/{PARTITION}" for path in laid_out)
    others = [
        file
        for file in files
        if not (file.path.startswith(parts) or _OTHER_MERGES.search(file.path) or (works and file.name in MANIFESTS))
    ]
    return [top.at(path) for path in sorted(chosen.values())], others


def listed_files(manifest: Location) -> list[Location]:
    """The files that a manifest lists, each checked against its size there."""
    with manifest.open() as stream:
        try:
            listed = msgspec.json.decode(stream.read().decode("utf-8-sig"), type=_Manifest)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"is no whole OpenAlex manifest ({error}). Copy or download it again.") from None
    entries = listed.files + listed.entries
    folder = manifest.parent
    sizes = {info.path: info.size for info in folder.children(recursive=True)}
    files = [folder / entry.url.rpartition("/works/")[2] for entry in entries]
    if missing := [file for file in files if file.path not in sizes]:
        raise InputError(
            f"{missing[0]}: is missing, as are {len(missing) - 1:,} more of the {len(files):,} files in {manifest}. "
            "Finish the download, or name the files that you have by a glob such as works/*/part_*.gz."
        )
    for file, entry in zip(files, entries, strict=True):
        if entry.meta and entry.meta.content_length not in (None, sizes[file.path]):
            raise InputError(
                f"{file}: has {sizes[file.path]:,} bytes, but its manifest says {entry.meta.content_length:,}. "
                "Download it again."
            )
    return files
