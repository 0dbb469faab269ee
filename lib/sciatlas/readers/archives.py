"""The files inside tar and zip archives."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from sciatlas.errors import InputError
from sciatlas.readers.compression import has_suffix

TAR_SUFFIXES = (".tar",)


def is_hidden(path: str) -> bool:
    """As are the __MACOSX of an archive, and the ~$ file beside an open workbook. _pcs_oa.csv is not."""
    *folders, name = path.split("/")
    return name.startswith((".", "~$")) or any(folder.startswith((".", "_")) and folder != "." for folder in folders)


def tar_members(stream: BinaryIO, suffixes: tuple[str, ...]) -> Iterator[tuple[str, BinaryIO]]:
    """From an archive that is already decompressed. Nothing is written to disk."""
    try:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            while member := archive.next():
                if member.isfile() and has_suffix(member.name, suffixes) and not is_hidden(member.name):
                    yield member.name, cast(BinaryIO, archive.extractfile(member))
                # tarfile would keep the header of every member.
                archive.members.clear()  # type: ignore[attr-defined]
    except tarfile.TarError as error:
        raise InputError(f"is no whole tar archive ({error}). Copy or download it again.") from None
    # A compressed file has its checksum at the end.
    while stream.read(1 << 20):
        pass


@contextmanager
def only_zip_member(file: BinaryIO) -> Iterator[BinaryIO]:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [info for info in archive.infolist() if not info.is_dir() and not is_hidden(info.filename)]
            if len(members) != 1:
                raise InputError(f"holds {len(members)} files, and a zip file is read only if it holds one. Unpack it.")
            with archive.open(members[0]) as stream:
                yield cast(BinaryIO, stream)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"cannot be read as a zip file ({error}). Download it again, or unpack it.") from None
