"""Full texts from PubMed Central, in JATS."""

import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from lxml import etree

from sciatlas.readers import fields
from sciatlas.readers.records import Fields, Record, rejected
from sciatlas.readers.xml import Element, all_text, elements, text_of

ROOTS = ("article", "pmc-articleset")
SUFFIXES = (".xml", ".nxml", ".tar")

_ID_TYPES = {"pmc": "pmcid", "medline": "pmid"}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# PubMed's year is the issue's, so those dates come first. Others, such as PMC's release, are no publication.
_DATE_TYPES = ("ppub", "collection", "epub-ppub", "pub", "epub", None)
_NOT_PROSE = ("tex-math", "table-wrap", "table", "fig", "disp-formula", "supplementary-material", "object-id", "label")
_BLOCKS = ("p", "title", "break", "term", "def")
_BREAK = "\u2029"
_NUMBERING = re.compile(r"^(?:\d+(?:\.\d+)*[.)]|\d+(?:\.\d+)+|\d(?=\s+[A-Z])|\(?(?:[IVXivx]+|[A-Ha-h])\)|[IVX]+\.)\s+")
_NAMES_METHODS = re.compile(r"(?i)method|procedure|^experimental(?: section| design)?$")
_IS_METHODS = re.compile(r"(?i)(?:[a-z]+(?:,| and| &)? ){0,3}(?:(?<=and )|(?<=& )|(?<=online )|^)methods?")


def read_jats(stream: BinaryIO) -> Iterator[Record]:
    """Records in file order. `position` is the line on which each starts."""
    return map(_record, elements(stream, ROOTS, ("article",)))


def _record(article: Element) -> Record:
    # Exact paths, since a sub-article has its own ids, authors and references.
    meta = article.find("front/article-meta")
    ids = {} if meta is None else _ids(meta.iterchildren("article-id"))
    pmid = ids["pmid"] if fields.NUMBER.fullmatch(ids.get("pmid", "")) else None
    pmcid = fields.pmcid_of(ids.get("pmcid") or ids.get("pmcid-ver"))
    if not (pmid or pmcid or ids.get("doi")):
        return rejected(article.sourceline, "no PMID, PMCID or DOI")
    version = ids.get("pmcid-ver", "").partition(".")[2]
    cited = (reference for part in article.iterchildren("body", "back") for reference in part.iter("ref"))
    citations = (
        citation for reference in cited for citation in reference.iter("element-citation", "mixed-citation", "citation")
    )
    related = {link.get("related-article-type") for link in meta.iterchildren("related-article")}
    head = {
        "position": article.sourceline,
        "pmid": pmid,
        "pmcid": pmcid,
        "doi": ids.get("doi"),
        "version": int(version) if fields.NUMBER.fullmatch(version) else 1,
        "year": _year(meta),
        "title": fields.one_line(_prose(meta.find("title-group/article-title"), "xref", "fn")),
        "retracted": "retraction-forward" in related,
        **fields.kind_of_paper([article.get("article-type")], [article.get(_LANGUAGE, "en")]),
        **fields.references(_ids(citation.iter("pub-id")) for citation in citations),
    }
    return Record(head, partial(_body, article, meta))


def _body(article: Element, meta: Element) -> Fields:
    # Typed abstracts are teasers, lay summaries and highlights.
    abstracts = sorted(meta.iterchildren("abstract"), key=lambda found: found.get("abstract-type") is not None)
    keywords = (
        text_of(keyword)
        for group in meta.iterchildren("kwd-group")
        if "abbrev" not in f"{group.get('kwd-group-type')} {text_of(group.find('title'))}".lower()
        for keyword in group.iter("kwd")
    )
    sections = (section for part in article.iterchildren("body", "back") for section in _methods_sections(part))
    headings = [_heading(inner) for section in sections for inner in section.iterdescendants("sec")]
    return {
        "abstract": fields.one_line(_prose(abstracts[0], "title")) if abstracts else None,
        "journal": text_of(article.find("front/journal-meta//journal-title")),
        "volume": text_of(meta.find("volume")),
        "issue": text_of(meta.find("issue")),
        "pages": fields.page_range(text_of(meta.find("fpage")), text_of(meta.find("lpage")))
        or text_of(meta.find("elocation-id")),
        "keywords": list(dict.fromkeys(filter(None, keywords))),
        "methods": list(dict.fromkeys(filter(None, headings))),
        "full_text": _prose(article.find("body"), "ref-list"),
        **fields.authors(_authors(meta)),
    }


def _ids(found: Iterator[Element]) -> dict[str, str]:
    kinds = ((element.get("pub-id-type", ""), text_of(element)) for element in found)
    return {_ID_TYPES.get(kind, kind): text for kind, text in kinds if text}


def _year(meta: Element) -> int | None:
    years = {
        date.get("pub-type") or date.get("date-type"): year
        for date in meta.iterchildren("pub-date")
        if (year := fields.year_of(date.findtext("year")))
    }
    return next((years[kind] for kind in _DATE_TYPES if kind in years), None)


def _methods_sections(parent: Element) -> Iterator[Element]:
    """A main section needs only to mention methods. One within another, such as the results, must be named so."""
    for section in parent.iterchildren("sec"):
        title = _heading(section) or ""
        is_named = _NAMES_METHODS.search(title) if parent.tag == "body" else _IS_METHODS.fullmatch(title)
        if is_named or "method" in section.get("sec-type", "").lower():
            yield section
        else:
            yield from _methods_sections(section)


def _heading(section: Element) -> str | None:
    return _NUMBERING.sub("", text_of(section.find("title")) or "").rstrip(".: ") or None


def _prose(element: Element | None, *left_out: str) -> str | None:
    """The running text, one paragraph a line. This changes the element."""
    if element is None:
        return None
    etree.strip_elements(element, *_NOT_PROSE, *left_out, with_tail=False)
    for block in element.iterdescendants(*_BLOCKS):
        block.text, block.tail = _BREAK + (block.text or ""), _BREAK + (block.tail or "")
    return "\n".join(filter(None, map(fields.one_line, all_text(element).split(_BREAK)))) or None


def _authors(meta: Element) -> list[Fields]:
    places = {place: fields.one_line(_prose(place, "sup", "institution-id")) for place in list(meta.iter("aff"))}
    by_id = {place.get("id"): text for place, text in places.items()}
    authors = []
    for author in meta.iterfind("contrib-group/contrib"):
        if author.get("contrib-type", "author") != "author":
            continue
        named = [by_id.get(key) for link in author.iterfind("xref") for key in link.get("rid", "").split()]
        own = [places.get(place) for place in author.iterchildren("aff")]
        affiliations = list(filter(None, own + named)) or list(
            filter(None, places.values() if len(places) == 1 else ())
        )
        # PubMed also gives an email address as part of the affiliation.
        emails = filter(None, map(text_of, author.xpath("email | address/email")))
        orcids = (fields.orcid_of(text_of(found)) for found in author.iterchildren("contrib-id", "uri"))
        if name := _name(author):
            authors.append(name | {"orcid": next(filter(None, orcids), None), "affiliations": [*affiliations, *emails]})
    return authors


def _name(author: Element) -> Fields | None:
    for name in author.xpath("name | string-name | name-alternatives/name"):
        if last := text_of(name.find("surname")):
            return {"last_name": last, "first_name": text_of(name.find("given-names"))}
    group = fields.one_line(_prose(author.find("collab"), "contrib-group", "xref"))
    return {"last_name": group, "is_group": True} if group else None
