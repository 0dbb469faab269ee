"""Bytes as lines of text."""

import io
import itertools
from collections.abc import Iterator
from typing import BinaryIO

from sciatlas.errors import InputError
from sciatlas.readers import limits
from sciatlas.readers.compression import SUFFIX_HINT


def text_lines(stream: BinaryIO, encoding: str | None = None) -> Iterator[str]:
    """Each line with its newline. Without an encoding, the format itself prescribes UTF-8."""
    text = io.TextIOWrapper(stream, encoding or "utf-8")
    try:
        for number in itertools.count(1):
            if not (line := text.readline(limits.RECORD_BYTES)):
                return
            if len(line) == limits.RECORD_BYTES:
                raise limits.too_large(number)
            if "\0" in line:
                raise UnicodeError
            # Files that were joined keep the byte-order mark of each.
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        setting = ", or set `encoding`, such as cp1252 or utf-16" if encoding else ""
        raise InputError(
            f"is not {encoding or 'UTF-8'} text, or is damaged. Save it in UTF-8{setting}. {SUFFIX_HINT}"
        ) from None
