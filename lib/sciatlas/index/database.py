"""An open index file, which goes on giving the same answers after another file has taken its name."""

import sqlite3
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from sciatlas.algorithms.arrays import Ints
from sciatlas.errors import InputError
from sciatlas.files import Location
from sciatlas.index.copying import copy_whole
from sciatlas.index.layout import FORMAT

REBUILD = "`sciatlas search` builds it."


class Database:
    """Threads may share it. It closes with `close`, or when the last of them lets go of it."""

    def __init__(self, location: Location) -> None:
        if not location.exists():
            raise InputError(f"{location}: there is no such search index. {REBUILD}")
        self._name, self._lock = str(location), threading.Lock()
        try:
            self._connection = _connected(Path(location.path)) if location.is_local else _connected_to_copy(location)
        except sqlite3.Error as error:
            raise self._unreadable(error) from None
        self.close = weakref.finalize(self, self._connection.close)
        if self.rows("PRAGMA user_version") != [(FORMAT,)]:
            raise InputError(f"{location}: is no search index of this version of sciatlas. {REBUILD}")

    def rows(self, query: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._unreadable(error) from None

    def matching(self, table: str, expression: str) -> Ints:
        """The rows of a full-text table. They come as one string, which is far quicker than a tuple for each."""
        ((listed,),) = self.rows(f"SELECT group_concat(rowid) FROM {table} WHERE {table} MATCH ?", expression)
        return np.fromstring(listed or "", np.int32, sep=",")

    def _unreadable(self, error: sqlite3.Error) -> InputError:
        return InputError(f"{self._name}: cannot be read ({error}). {REBUILD}")


def _connected(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


def _connected_to_copy(location: Location) -> sqlite3.Connection:
    """The copy loses its name at once, so that even a kill leaves nothing behind."""
    with tempfile.NamedTemporaryFile(prefix="sciatlas-", suffix=".sqlite") as copy:
        copy_whole(location, copy)
        return _connected(Path(copy.name))
