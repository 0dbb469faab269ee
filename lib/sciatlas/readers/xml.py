"""Streaming XML, with no entities expanded and no network."""

import html
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from lxml import etree

from sciatlas.errors import InputError, OtherFormat
from sciatlas.readers import limits
from sciatlas.readers.compression import SUFFIX_HINT

type Element = etree._Element
CHUNK_BYTES = 1 << 16
SAFE = {"resolve_entities": False, "no_network": True, "load_dtd": False}


def elements(stream: BinaryIO, roots: tuple[str, ...], tags: tuple[str, ...]) -> Iterator[Element]:
    """Each element with one of the tags, freed once the next is asked for."""
    parser = etree.XMLPullParser(tag=tags, remove_comments=True, remove_pis=True, **SAFE)
    chunk = stream.read(CHUNK_BYTES)
    # Checked first, since nothing of another kind of file would ever be freed.
    if (root := root_of(chunk)) not in roots:
        detail = f"<{root}>. Check the path." if root else f"no XML. Check the path. {SUFFIX_HINT}"
        raise OtherFormat(f"expected XML with the root <{roots[0]}>, but found {detail}")
    chunk, pending, line = chunk.lstrip(), 0, 1
    try:
        while chunk:
            if (pending := pending + len(chunk)) > limits.RECORD_BYTES:
                raise limits.too_large(line)
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                pending, line = 0, _last_line(element) + 1
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            chunk = stream.read(CHUNK_BYTES)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _refusal(error) from None


def root_of(head: bytes) -> str | None:
    """The tag of the root element, given the first bytes of a file."""
    parser = etree.XMLPullParser(events=("start",), recover=True, **SAFE)
    head = head.lstrip()
    with suppress(etree.XMLSyntaxError):
        for start in range(0, len(head), 512):
            parser.feed(head[start : start + 512])
            for _, element in parser.read_events():
                return element.tag
    return None


def text_of(element: Element | None) -> str | None:
    """All text inside the element, inline markup included, on one line."""
    if element is None:
        return None
    text = all_text(element) if len(element) else element.text or ""
    # The only white space that is printable is the space, and most texts need no splitting.
    return (text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())) or None


def all_text(element: Element) -> str:
    text = "".join(element.itertext())
    if "&" in text:
        # The DTD that declares `&alpha;` is never loaded, but HTML has the same names.
        for entity in element.iter(etree.Entity):
            text = text.replace(entity.text, html.unescape(entity.text))
    return text


def _last_line(element: Element) -> int:
    while len(element):
        element = element[-1]
    return element.sourceline or 0


def _refusal(error: etree.XMLSyntaxError) -> InputError:
    if "XML_PARSE_HUGE" in error.msg or "amplification" in error.msg:
        return InputError(
            f"line {error.lineno} is over a limit: {limits.XML_DEPTH} levels of nesting, 10 MB in one text, or "
            "entities that multiply. Remove that record, or check that this is the right file."
        )
    if "Extra content" in error.msg or "declaration allowed only" in error.msg:
        return InputError(f"line {error.lineno} follows the end of the XML. Keep each download in a file of its own.")
    return InputError(f"not complete, well-formed XML ({error.msg}). Copy or download it again.")
