"""Files as Python sees them, on the driver and on executors alike."""

import glob
import hashlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

import pyarrow as pa
from fsspec.implementations.arrow import ArrowFSWrapper
from pyarrow import fs
from pydantic_core import to_jsonable_python

from sciatlas.errors import InputError, SetupError, is_disk_full
from sciatlas.readers.archives import is_hidden, only_zip_member
from sciatlas.readers.compression import decompress_stream, has_suffix, split_compression
from sciatlas.s3 import Properties, bucket_filesystem, unreachable

WAREHOUSE_MARKER = "_sciatlas.json"
PARTIAL = ".partial"


@dataclass(frozen=True)
class Location:
    """A file or folder. Spark opens `uri`, and Python opens `path` on `filesystem`."""

    uri: str
    filesystem: fs.FileSystem
    path: str

    def __str__(self) -> str:
        return self.uri.removeprefix("file://")

    def __truediv__(self, name: str) -> Self:
        return self.at(f"{self.path}/{name}")

    def at(self, path: str) -> Self:
        """Another path on the same file system."""
        return type(self)(self.uri.removesuffix(self.path) + path, self.filesystem, path)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return self.at(self.path.rpartition("/")[0])

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @property
    def glob_proof_uri(self) -> str:
        """For Spark's file readers, which take every path as a glob."""
        return re.sub(r"([][{}*?\\])", r"\\\1", self.uri)

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.info().type == fs.FileType.Directory

    def children(self, recursive: bool = False) -> list[fs.FileInfo]:
        return self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=recursive))

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Yield the file's content, decompressed according to its suffix. Read errors name the file."""
        if self.name.lower().endswith(".zip"):
            with self.open_raw() as file, only_zip_member(file) as stream:
                yield stream
            return
        with (
            self._named_errors(),
            self.filesystem.open_input_stream(self.path, compression=None) as source,
            decompress_stream(source, self.name) as stream,
        ):
            yield stream

    @property
    def is_compressed(self) -> bool:
        return bool(split_compression(self.name)[1])

    @contextmanager
    def open_seekable(self) -> Iterator[BinaryIO]:
        """Yield the file's content for random access. A compressed file is decompressed into a temporary file."""
        if not self.is_compressed:
            with self.open_raw() as file:
                yield file
            return
        with tempfile.TemporaryFile() as file:
            with self.open() as stream:
                _copy_to_temporary_file(stream, file)
            file.seek(0)
            with self._named_errors():
                yield file

    @contextmanager
    def open_raw(self) -> Iterator[BinaryIO]:
        """Yield the file's bytes as they are stored, for random access."""
        with self._named_errors(), self.filesystem.open_input_file(self.path) as file:
            yield file

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self}: {error}") from None
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"{self}: cannot be read ({error}). Copy or download it again.") from None

    def read(self) -> bytes | None:
        """A small file as it is stored. None if there is none."""
        with suppress(FileNotFoundError), self.filesystem.open_input_stream(self.path, None) as stream:
            return stream.read()
        return None

    def write(self, content: bytes) -> None:
        with self.writing() as stream:
            stream.write(content)

    @contextmanager
    def writing(self) -> Iterator[pa.NativeFile]:
        """The file is replaced at once when the block ends, so that no reader sees half of it."""
        partial = self.at(f"{self.path}.{uuid.uuid4().hex}{PARTIAL}")
        self.filesystem.create_dir(self.parent.path)
        try:
            with self.filesystem.open_output_stream(partial.path) as stream:
                yield stream
            partial.move_to(self)
        except BaseException:
            with suppress(OSError):
                partial.delete()
            raise

    def move_to(self, other: Location) -> None:
        self.filesystem.move(self.path, other.path)

    def touch(self) -> None:
        """Write it anew, empty."""
        self.filesystem.open_output_stream(self.path).close()

    def delete(self) -> None:
        """The file, or the folder with all in it, if it is there."""
        with suppress(FileNotFoundError):
            (self.filesystem.delete_dir if self.is_folder() else self.filesystem.delete_file)(self.path)


def _copy_to_temporary_file(source: BinaryIO, target: BinaryIO) -> None:
    try:
        shutil.copyfileobj(source, target)
    except OSError as error:
        if is_disk_full(error):
            raise SetupError(f"does not fit into {tempfile.gettempdir()}. Decompress it, or set TMPDIR.") from None
        raise


class Locations(Sequence[Location]):
    """For each task to unpickle, which takes long for a list of many files."""

    def __init__(self, places: Sequence[Location]) -> None:
        stores: dict[str, Location] = {}
        self._stores = [stores.setdefault("/".join(place.uri.split("/", 3)[:3]), place) for place in places]
        self._paths = [place.path for place in places]

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, place: int) -> Location:  # type: ignore[override]
        return self._stores[place].at(self._paths[place])


@dataclass(frozen=True)
class Storage:
    """Turns the configuration's paths into locations, with the endpoint and credentials that Spark uses."""

    folder: Path
    hadoop: Properties = lambda name: None
    _buckets: dict[str, fs.FileSystem] = field(default_factory=dict)

    def locate(self, path: str) -> Location:
        scheme, separator, rest = path.removeprefix("file://").rstrip("/").partition("://")
        if not separator:
            # Links are not followed, since a link's own name says what kind of file it is.
            local = os.path.normpath(self.folder / Path(path.removeprefix("file://")).expanduser())
            return Location(f"file://{local}", fs.LocalFileSystem(), local)
        if scheme in ("s3", "s3a"):
            return Location(f"{scheme}://{rest}", self._bucket(rest), rest)
        try:
            return Location(f"{scheme}://{rest}", *fs.FileSystem.from_uri(f"{scheme}://{rest}"))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path}: cannot be opened ({error}). Give a path, or a URI that Arrow knows.") from None

    def expand(self, pattern: str) -> list[Location]:
        """What a path or glob names."""
        literal = self.locate(pattern)
        if literal.exists():
            return [literal]
        if literal.is_local:
            relative = str(Path(pattern.removeprefix("file://")).expanduser())
            matches = glob.glob(relative, root_dir=self.folder, recursive=True)  # noqa: PTH207 - may be absolute
            return [self.locate(match) for match in matches]
        return [literal.at(match) for match in ArrowFSWrapper(literal.filesystem).glob(literal.path)]

    def _bucket(self, path: str) -> fs.FileSystem:
        if (bucket := path.partition("/")[0]) not in self._buckets:
            self._buckets[bucket] = bucket_filesystem(bucket, self.hadoop)
            try:
                self._buckets[bucket].get_file_info(path)
            except OSError as error:
                raise unreachable(path, error) from None
        return self._buckets[bucket]


def files_within(folder: Location, suffixes: Sequence[str]) -> list[Location]:
    """The files with one of `suffixes`, compressed or not, at any depth, except hidden ones and those of a warehouse.

    A Delta table is given as its folder, since its files also hold rows that were deleted.
    """
    infos = folder.children(recursive=True)
    warehouses, tables = (
        tuple(info.path.removesuffix(name) for info in infos if info.base_name == name)
        for name in (WAREHOUSE_MARKER, "_delta_log")
    )
    paths = (
        next((table.rstrip("/") for table in tables if info.path.startswith(table)), info.path)
        for info in infos
        if info.is_file
        and has_suffix(info.path, tuple(suffixes))
        and not (is_hidden(info.path.removeprefix(folder.path)) or info.path.startswith(warehouses))
    )
    return list(map(folder.at, dict.fromkeys(paths)))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()[:32]


def signature(place: Location) -> list[tuple[str, int, int]]:
    """What tells whether a file or folder has changed. A Delta table goes by its log."""
    infos = [place.info()]
    if not infos[0].is_file:
        log = place / "_delta_log"
        infos = (log if log.exists() else place).children(recursive=True)
    return sorted((info.path, info.size, info.mtime_ns) for info in infos if info.is_file)
