"""PubMed XML: articles, books and deletions."""

import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from sciatlas.readers import compression, fields
from sciatlas.readers.lines import text_lines
from sciatlas.readers.records import Fields, Record, rejected
from sciatlas.readers.xml import Element, elements, text_of

ROOT = "PubmedArticleSet"
DELETED_PMIDS = ("deleted.pmids",)
SUFFIXES = (".xml", *DELETED_PMIDS)
# One of the baseline or its updates, by year and number.
BULK_FILE = re.compile(rf"pubmed(\d\d)n(\d{{4,}})\.xml(?:{'|'.join(map(re.escape, compression.SUFFIXES))})?")
RETRACTED_PUBLICATION = "D016441"

Parts = dict[str, Element]
_ID_TYPES = {"pubmed": "pmid", "pmc": "pmcid"}


def read_pubmed(stream: BinaryIO) -> Iterator[Record]:
    """Records in file order. `position` is the line on which each starts."""
    for element in elements(stream, (ROOT,), ("PubmedArticle", "PubmedBookArticle", "DeleteCitation")):
        if element.tag == "DeleteCitation":
            for pmid in element.iterchildren("PMID"):
                identity = _identity(pmid, element)
                yield Record(identity | {"deleted": True}) if identity else rejected(pmid.sourceline, "no valid PMID")
        else:
            yield _record(element)


def read_deleted_pmids(stream: BinaryIO) -> Iterator[Record]:
    """NLM's list of all deleted PMIDs, one a line."""
    for position, line in enumerate(map(str.strip, text_lines(stream)), start=1):
        if fields.NUMBER.fullmatch(line):
            yield Record({"position": position, "pmid": line, "deleted": True})
        elif line:
            yield rejected(position, "no valid PMID")


def _identity(pmid: Element | None, record: Element) -> Fields | None:
    number = text_of(pmid) or ""
    version = "1" if pmid is None else pmid.get("Version", "1")
    if not (fields.NUMBER.fullmatch(number) and fields.NUMBER.fullmatch(version)):
        return None
    return {"position": record.sourceline, "pmid": number, "version": int(version)}


def _record(record: Element) -> Record:
    is_book, top = record.tag == "PubmedBookArticle", _parts(record)
    citation = top.get("BookDocument" if is_book else "MedlineCitation")
    in_citation = _parts(citation)
    identity = _identity(in_citation.get("PMID"), record)
    article = citation if is_book else in_citation.get("Article")
    if citation is None or identity is None:
        return rejected(record.sourceline, "no valid PMID")
    if article is None:
        return rejected(record.sourceline, "no Article element")

    data, in_article = top.get("PubmedBookData" if is_book else "PubmedData"), _parts(article)
    in_journal, ids = _parts(in_article.get("Journal")), _ids(_parts(data).get("ArticleIdList"))
    title = text_of(in_article.get("ArticleTitle"))
    if title in (None, "[Not Available]."):
        title = text_of(in_article.get("VernacularTitle"))
    if is_book:
        in_book, ids = _parts(in_article.get("Book")), _ids(in_article.get("ArticleIdList")) | ids
        title = title or text_of(in_book.get("BookTitle"))
        year = _year(in_article.get("ContributionDate")) or _year(in_book.get("PubDate"))
    else:
        year = _year(_parts(in_journal.get("JournalIssue")).get("PubDate"))
    types = _children(article if is_book else in_article.get("PublicationTypeList"), "PublicationType")
    corrections = _children(in_citation.get("CommentsCorrectionsList"), "CommentsCorrections")
    cited = () if (holder := article if is_book else data) is None else holder.iter("Reference")

    head = identity | {
        "doi": ids.get("doi") or _located_doi(article),
        "pmcid": fields.pmcid_of(ids.get("pmcid")),
        "updated": _revised(in_citation.get("DateRevised")),
        "year": year,
        "title": title,
        "retracted": RETRACTED_PUBLICATION in [kind.get("UI") for kind in types]
        or "RetractionIn" in [correction.get("RefType") for correction in corrections],
        **fields.kind_of_paper(
            [*map(text_of, types), "book" if is_book else None], map(text_of, _children(article, "Language"))
        ),
        **fields.references(map(_ids, cited)),
    }
    return Record(head, partial(_body, citation, article, in_citation, in_article, in_journal))


def _body(citation: Element, article: Element, in_citation: Parts, in_article: Parts, in_journal: Parts) -> Fields:
    labels = list(filter(None, map(_heading, _children(in_citation.get("MeshHeadingList"), "MeshHeading"))))
    people = [
        _author(author)
        for listed in article.iterchildren("AuthorList")
        if listed.get("Type") != "editors"
        for author in listed.iterchildren("Author")
        if author.get("ValidYN") != "N"
    ]
    keywords = [word for listed in citation.iterchildren("KeywordList") for word in listed.iterchildren("Keyword")]
    grants = [
        fields.grant_key(text_of(grant.get("GrantID")), text_of(grant.get("Agency")))
        for grant in map(_parts, _children(in_article.get("GrantList"), "Grant"))
    ]
    trials = [
        fields.trial_key(text_of(_parts(bank).get("DataBankName")), text_of(number))
        for bank in _children(in_article.get("DataBankList"), "DataBank")
        for number in bank.iter("AccessionNumber")
    ]
    paragraphs = map(text_of, _children(in_article.get("Abstract"), "AbstractText"))
    in_issue = _parts(in_journal.get("JournalIssue"))
    return {
        "abstract": " ".join(filter(None, paragraphs)) or None,
        "journal": text_of(in_journal.get("Title")),
        "volume": text_of(in_issue.get("Volume")),
        "issue": text_of(in_issue.get("Issue")),
        "pages": text_of(_parts(in_article.get("Pagination")).get("MedlinePgn")),
        "labels": labels,
        "indexing_method": citation.get("IndexingMethod", "Manual") if labels else None,
        "keywords": list(filter(None, map(text_of, keywords))),
        "grant": list(filter(None, grants)),
        "trial": list(filter(None, trials)),
        **fields.authors(list(filter(None, people))),
    }


def _heading(heading: Element) -> Fields | None:
    descriptor, major = None, False
    for part in heading[:]:
        # Most major headings are flagged on a qualifier alone.
        major = major or part.get("MajorTopicYN") == "Y"
        if descriptor is None and part.tag == "DescriptorName":
            descriptor = part
    if descriptor is None or not (name := text_of(descriptor)):
        return None
    return {"label": descriptor.get("UI") or name, "name": name, "major": major}


def _author(author: Element) -> Fields | None:
    names, affiliations, orcid = {}, list[str](), None
    for part in author[:]:
        if (tag := part.tag) == "AffiliationInfo":
            affiliations += filter(None, map(text_of, part.iterchildren("Affiliation")))
        elif tag == "Identifier":
            orcid = orcid or (fields.orcid_of(part.text) if part.get("Source") == "ORCID" else None)
        else:
            names[tag] = part
    known = {"orcid": orcid, "affiliations": affiliations}
    if last := text_of(names.get("LastName")):
        return known | {
            "last_name": last,
            "first_name": text_of(names.get("ForeName")) or text_of(names.get("Initials")),
        }
    group = text_of(names.get("CollectiveName"))
    return known | {"last_name": group, "is_group": True} if group else None


def _ids(parent: Element | None) -> dict[str, str]:
    found = {}
    for element in () if parent is None else parent.iter("ArticleId"):
        kind = element.get("IdType", "pubmed")
        found[_ID_TYPES.get(kind, kind)] = (element.text or "").strip()
    return found


def _located_doi(article: Element) -> str | None:
    places = article.iterchildren("ELocationID")
    return text_of(next((at for at in places if at.get("EIdType") == "doi" and at.get("ValidYN") != "N"), None))


def _year(date: Element | None) -> int | None:
    parts = _parts(date)
    return fields.year_of(text_of(parts.get("Year")) or text_of(parts.get("MedlineDate")))


def _revised(date: Element | None) -> str | None:
    return None if date is None else "".join((part.text or "").strip().zfill(2) for part in date)


def _parts(element: Element | None) -> Parts:
    """The first child with each tag. Exact steps, since tags recur with other meanings, and far quicker than `find`."""
    return {} if element is None else {child.tag: child for child in element[::-1]}


def _children(element: Element | None, tag: str) -> list[Element]:
    return [] if element is None else list(element.iterchildren(tag))
