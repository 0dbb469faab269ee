"""A JSON file as its records, whether it holds one a line, an array of them, or indented objects."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from sciatlas.errors import InputError
from sciatlas.readers import limits
from sciatlas.readers.compression import SUFFIX_HINT

CHUNK_CHARACTERS = 1 << 20
_SPANS_LINES = re.compile(rb"\s*(\[|\{\s*\n)")
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder()


def json_values(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The text of each record, with the line on which it starts. A line that is no JSON is the caller's to reject."""
    buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)  # type: ignore[type-var]
    head = buffered.peek().removeprefix(codecs.BOM_UTF8)
    if b"\0" in head[:100]:
        raise InputError(f"is no JSON in UTF-8. Save it in UTF-8. {SUFFIX_HINT}")
    return _spanning(buffered) if _SPANS_LINES.match(head) else _lines(buffered)


def _lines(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: stream.readline(limits.RECORD_BYTES), b""), start=1):
        if len(line) == limits.RECORD_BYTES:
            raise limits.too_large(number)
        value = line.removeprefix(codecs.BOM_UTF8).strip()
        if value and not line.endswith(b"\n") and _is_unfinished(value):
            raise limits.cut_off(number)
        if value:
            yield number, value


def _is_unfinished(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _spanning(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    text = io.TextIOWrapper(stream, "utf-8-sig")
    pending, start, line, in_array = "", 0, 1, False
    try:
        while True:
            after = _BETWEEN.match(pending, start).end()  # type: ignore[union-attr]
            line, start = line + pending.count("\n", start, after), after
            if pending.startswith("]" if in_array else "[", start):
                start, in_array = start + 1, not in_array
                continue
            try:
                end = _DECODER.raw_decode(pending, start)[1]
            except json.JSONDecodeError as error:
                if len(pending) - start > limits.RECORD_BYTES:
                    runs_on = error.pos > len(pending) // 2 or error.msg.startswith("Unterminated")
                    raise (limits.too_large(line) if runs_on else _broken(error, line, start)) from None
                if more := text.read(max(CHUNK_CHARACTERS, len(pending) - start)):
                    pending, start = pending[start:] + more, 0
                    continue
                if in_array or start < len(pending):
                    raise _broken(error, line, start) from None
                return
            yield line, pending[start:end].encode()
            line, start = line + pending.count("\n", start, end), end
    except UnicodeError:
        raise InputError("is no JSON in UTF-8. Save it in UTF-8.") from None
    except RecursionError:
        raise InputError(
            f"the record at line {line} is nested too deeply. Check that this is the right file."
        ) from None


def _broken(error: json.JSONDecodeError, line: int, start: int) -> InputError:
    at = line + error.doc.count("\n", start, error.pos)
    return InputError(f"is not complete, valid JSON ({error.msg}, line {at}). Copy or download it again.")
