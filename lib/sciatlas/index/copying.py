"""Reading a file that a run may replace meanwhile."""

import shutil
from typing import IO

from sciatlas.errors import InputError
from sciatlas.files import Location, signature

COPY_BYTES = 16 << 20


def copy_whole(location: Location, copy: IO[bytes]) -> None:
    """An object store is read in ranges, each from the file that has the name just then. A change starts it anew."""
    while True:
        before = signature(location)
        try:
            with location.open_raw() as original:
                shutil.copyfileobj(original, copy, COPY_BYTES)
            if location.is_local or signature(location) == before:
                return copy.flush()
        except InputError:
            if signature(location) == before:
                raise
        copy.seek(0)
        copy.truncate()
