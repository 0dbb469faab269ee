"""MEDLINE text, which PubMed's web page saves as .txt or .nbib."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from sciatlas.errors import OtherFormat
from sciatlas.readers import fields, limits
from sciatlas.readers.lines import text_lines
from sciatlas.readers.records import Fields, Record, rejected

SUFFIXES = (".txt", ".nbib", ".medline")
# Text above the first record, such as the query.
PREAMBLE_LINES = 20

Tagged = list[tuple[str, str]]
_TAG = re.compile(r"([A-Z]{2,4}) {0,2}-(?: (.*)|\s*$)")
_ACRONYM = re.compile(r"[A-Z]{2}|.*_")
_SHORT_NAME = re.compile(r"(.+?) ([A-Z]{1,4})(?: (?:Jr|Sr|\d(?:st|nd|rd|th)))?")


def read_medline(stream: BinaryIO, encoding: str = "utf-8") -> Iterator[Record]:
    """Records in file order. `position` is the line on which each starts."""
    whole_before = 0
    for position, lines, is_last in _blocks(text_lines(stream, encoding)):
        tagged, stray = _tagged(lines)
        tags = {tag for tag, _ in tagged}
        # PubMed ends each article with its source line, and each book has a title of its own.
        is_whole = bool(tags & {"SO", "BTI"})
        is_in_a_line = not lines[-1].endswith("\n") and (stray or (whole_before and not is_whole))
        if is_last and (is_in_a_line or (whole_before > 1 and not is_whole)):
            raise limits.cut_off(position)
        if stray:
            yield rejected(position, f"a line is neither `TAG - value` nor indented: {stray[:60]!r}")
        else:
            yield _record(position, tagged)
        whole_before += is_whole


def _blocks(lines: Iterator[str]) -> Iterator[tuple[int, list[str], bool]]:
    """Each record's first line number, its lines, and whether it is the last."""
    start, size = 0, 0
    block: list[str] = []
    for number, line in enumerate(lines, start=1):
        # A record that has lost its PMID line must not pass for the rest of the one before.
        if line.startswith("PMID-") or (line.startswith("OWN -") and any(seen.startswith("OWN -") for seen in block)):
            if block:
                yield start, block, False
            start, size, block = number, 0, []
        if not start and number > PREAMBLE_LINES:
            break
        if start and not line.isspace():
            block.append(line)
            if (size := size + len(line)) > limits.RECORD_BYTES:
                raise limits.too_large(start)
    if not block:
        raise OtherFormat("holds no line that starts `PMID- `. On PubMed's page, choose Save and the format PubMed.")
    yield start, block, True


def _tagged(lines: list[str]) -> tuple[Tagged, str | None]:
    """The tags with their unwrapped values, and the first line that is neither."""
    parts: list[tuple[str, list[str]]] = []
    for line in lines:
        if line[0].isspace():
            parts[-1][1].append(line)
        elif found := _TAG.match(line):
            parts.append((found[1], [found[2] or ""]))
        else:
            return [(tag, "") for tag, _ in parts], line.strip()
    return [(tag, value) for tag, pieces in parts if (value := fields.one_line(" ".join(pieces)))], None


def _record(position: int, tagged: Tagged) -> Record:
    values = defaultdict(list)
    for tag, value in tagged:
        values[tag].append(value)
    first = {tag: listed[0] for tag, listed in values.items()}
    if not fields.NUMBER.fullmatch(first.get("PMID", "")):
        return rejected(position, "no valid PMID")
    title = first.get("TI")
    dois = (value.removesuffix(" [doi]") for value in values["AID"] + values["LID"] if value.endswith(" [doi]"))
    head = {
        "position": position,
        "pmid": first["PMID"],
        "doi": next(dois, None),
        "pmcid": fields.pmcid_of(first.get("PMC")),
        "updated": first.get("LR"),
        "year": fields.year_of(first.get("CTDT") or first.get("DP")),
        "title": first.get("TT") or first.get("BTI") if title in (None, "[Not Available].") else title,
        "retracted": "RIN" in first or "Retracted Publication" in values["PT"],
        **fields.kind_of_paper([*values["PT"], "book" if "BTI" in first else None], values["LA"]),
    }
    return Record(head, partial(_body, tagged, values))


def _body(tagged: Tagged, values: defaultdict[str, list[str]]) -> Fields:
    names = ((heading.partition("/")[0].lstrip("*"), "*" in heading) for heading in values["MH"])
    trials = (fields.trial_key(*value.partition("/")[::2]) for value in values["SI"])
    return {
        "abstract": " ".join(values["AB"]) or None,
        "journal": next(iter(values["JT"] + values["TA"]), None),
        **{name: next(iter(values[tag]), None) for name, tag in (("volume", "VI"), ("issue", "IP"), ("pages", "PG"))},
        "labels": [{"label": name, "name": name, "major": major} for name, major in names if name],
        "keywords": [keyword.lstrip("*") for keyword in values["OT"]],
        "grant": list(filter(None, map(_grant, values["GR"]))),
        "trial": list(filter(None, trials)),
        **fields.authors(_authors(tagged)),
    }


def _authors(tagged: Tagged) -> list[Fields]:
    authors: list[Fields] = []
    # The one whom the next affiliation or ORCID belongs to. Editors and investigators have them too.
    current: Fields | None = None
    awaits_short_name = False
    for tag, value in tagged:
        if tag in ("FAU", "CN") or (tag == "AU" and not awaits_short_name):
            current = _name(tag, value) | {"affiliations": []}
            authors.append(current)
        elif tag in ("FED", "ED", "FIR", "IR", "FPS", "PS"):
            current = None
        elif current and tag == "AD":
            current["affiliations"].append(value)
        elif current and tag == "AUID" and value.upper().startswith("ORCID"):
            current["orcid"] = fields.orcid_of(value)
        awaits_short_name = tag == "FAU" or (awaits_short_name and tag in ("AD", "AUID"))
    return authors


def _name(tag: str, value: str) -> Fields:
    if tag == "CN":
        return {"last_name": value, "is_group": True}
    short = _SHORT_NAME.fullmatch(value) if tag == "AU" else None
    last, first = short.groups() if short else value.partition(", ")[::2]
    return {"last_name": last, "first_name": first or None}


def _grant(value: str) -> str | None:
    """`number/acronym/agency/country`. Any but the agency can be missing, and the number can hold slashes."""
    parts = value.split("/")
    *number, agency = parts[:-1] if len(parts) > 2 else parts
    if len(number) > 1 and _ACRONYM.fullmatch(number[-1]):
        number.pop()
    return fields.grant_key("".join(number), agency)
