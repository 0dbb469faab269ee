"""The formats of papers, by their key under `inputs`."""

from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from sciatlas.readers import jats, medline, openalex, pubmed
from sciatlas.readers.compression import has_suffix
from sciatlas.readers.records import Record


class Format(NamedTuple):
    # Of the files that are taken from a folder.
    suffixes: tuple[str, ...]
    # Given a stream, its file's name, and the input's encoding.
    read: Callable[[BinaryIO, str, str], Iterator[Record]]
    has_references: bool = True


def _pubmed(stream: BinaryIO, name: str, encoding: str) -> Iterator[Record]:
    return pubmed.read_deleted_pmids(stream) if has_suffix(name, pubmed.DELETED_PMIDS) else pubmed.read_pubmed(stream)


def _openalex(stream: BinaryIO, name: str, encoding: str) -> Iterator[Record]:
    return openalex.read_id_list(stream) if has_suffix(name, openalex.ID_LISTS) else openalex.read_openalex(stream)


# For each field of a document, the first of these that has a value wins.
FORMATS = {
    "pubmed": Format(pubmed.SUFFIXES, _pubmed),
    "medline": Format(medline.SUFFIXES, lambda stream, _, encoding: medline.read_medline(stream, encoding), False),
    "openalex": Format(openalex.SUFFIXES, _openalex),
    "jats": Format(jats.SUFFIXES, lambda stream, _, encoding: jats.read_jats(stream)),
}
