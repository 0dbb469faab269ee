"""gzip, bzip2, xz and zstd: the file suffixes, and the one function that decompresses every input."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Buffer, Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

from sciatlas.errors import InputError

BUFFER_BYTES = 1 << 20


class _MultiStreamReader(io.RawIOBase):
    """Decompresses concatenated streams, as pbzip2 and `cat` write them.

    `bz2.open` and `lzma.open` treat a damaged later stream as the end of the file, which would drop its records.
    """

    def __init__(self, create_decompressor: Callable[[], Any], source: BinaryIO) -> None:
        self._create_decompressor = create_decompressor
        self._decompressor = create_decompressor()
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer)
        while True:
            chunk = b""
            if self._decompressor.eof:
                if not (chunk := self._read_after_stream()):
                    return 0
                self._decompressor = self._create_decompressor()
            elif self._decompressor.needs_input and not (chunk := self._source.read(BUFFER_BYTES)):
                raise EOFError("the file ends inside a compressed stream")
            if content := self._decompressor.decompress(chunk, len(target)):
                target[: len(content)] = content
                return len(content)

    def _read_after_stream(self) -> bytes:
        """Return the first bytes of the next stream, skipping the null padding that xz allows between streams."""
        start = self._decompressor.unused_data.lstrip(b"\0")
        while not start and (chunk := self._source.read(BUFFER_BYTES)):
            start = chunk.lstrip(b"\0")
        return start


# The default limit would refuse the files of `zstd --long=31`.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})
_READERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": partial(_MultiStreamReader, bz2.BZ2Decompressor),
    ".xz": partial(_MultiStreamReader, lzma.LZMADecompressor),
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}
_TAR_ABBREVIATIONS = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
SUFFIXES = tuple(_READERS)
_UNSUPPORTED_SUFFIXES = (".7z", ".br", ".bzip2", ".gzip", ".lz", ".lz4", ".lzma", ".rar", ".snappy", ".z", ".zip")
# For the error message of a reader whose input is not text.
SUFFIX_HINT = "If it is compressed, end its name in .gz, .bz2, .xz or .zst."


def split_compression(name: str) -> tuple[str, str]:
    """Split a file name into its content's name and its compression suffix, which is empty for a plain file."""
    stem, dot, extension = name.rpartition(".")
    suffix = dot + extension.lower()
    if suffix in _TAR_ABBREVIATIONS:
        return f"{stem}.tar", _TAR_ABBREVIATIONS[suffix]
    return (stem, suffix) if suffix in _READERS else (name, "")


def has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    """Return whether `name` ends in one of the lower-case `suffixes`, with or without a compression suffix."""
    name = name.lower()
    return name.endswith(suffixes) or split_compression(name)[0].endswith(suffixes)


def has_unsupported_compression(name: str, suffixes: tuple[str, ...]) -> bool:
    """Return whether `name` is that of a file with one of `suffixes`, compressed twice or in an unsupported format."""
    if has_suffix(name, suffixes) or not name.lower().endswith(SUFFIXES + _UNSUPPORTED_SUFFIXES):
        return False
    stem = name.rpartition(".")[0]
    return has_suffix(stem, suffixes) or has_unsupported_compression(stem, suffixes)


@contextmanager
def decompress_stream(source: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Yield the buffered content of `source`, decompressed according to the suffix of its file's `name`."""
    if not (suffix := split_compression(name)[1]):
        yield io.BufferedReader(source, BUFFER_BYTES)  # type: ignore[type-var]
        return
    try:
        with _READERS[suffix](source) as reader:
            yield io.BufferedReader(reader, BUFFER_BYTES)
    except (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        raise InputError(
            f"cannot be read as {suffix} data ({error}). Copy or download it again, "
            "or correct the end of its name if it is not compressed in that format."
        ) from None
