"""Institutions and countries from affiliations, against OpenAlex's: python -m benchmarks.affiliations FOLDER

The folder holds OpenAlex works as `*.jsonl.gz`. Each distinct affiliation counts once, in the half that a hash of its
first work's id chooses. The rules were written from the errors in one half, and the figures are those of the other.
"""

import gzip
import json
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from benchmarks.measuring import say
from sciatlas.algorithms.studies.affiliations.countries import Level, last_place
from sciatlas.algorithms.studies.affiliations.parsing import institution_key, places
from sciatlas.algorithms.studies.affiliations.words import plain_text

PEER = "affiliation_regex_parser"


class Institution(NamedTuple):
    key: str | None
    country: str | None
    id: str | None = None


Found = list[list[Institution]]


def assigned(folder: Path, held_out: bool = True) -> dict[str, list[Institution]]:
    """What OpenAlex assigns to each text of one half. In place of a key stands its name."""
    halves: tuple[dict[str, list[Institution]], ...] = ({}, {})
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            for work in map(json.loads, lines):
                for author in work["authorships"]:
                    if (text := author.get("raw_affiliation_string")) and not any(text in half for half in halves):
                        known = (it for it in author["institutions"] if it.get("id"))
                        theirs = [Institution(it["display_name"], it["country_code"], it["id"]) for it in known]
                        halves[zlib.crc32(work["id"].encode()) % 2][text] = theirs
    return halves[held_out]


def by_rules(texts: list[str]) -> Found:
    found: Found = [[] for _ in texts]
    table = places(pa.array(texts))
    for row, key, country in zip(*table.select(["row", "key", "country"]).to_pydict().values(), strict=True):
        found[row].append(Institution(key, country))
    return found


def by_commas(texts: list[str]) -> Found:
    """The first part with a telling word, and the last part if it is a country by any of the names that we know."""

    def read(parts: list[str]) -> Institution:
        name = next((part for part in parts if re.search("univ|hospital|institut", part, re.I)), None)
        return Institution(name and _lowered(name), _country(parts[-1]))

    return [[read(text.split(","))] for text in texts]


def by_peer(texts: list[str]) -> Found:
    """affiliation-regex-parser, which does not say which country goes with which institution."""
    parser = import_module(PEER).AffiliationRegexParser()

    def read(parsed: dict[str, list[str]]) -> list[Institution]:
        names = [*parsed["universities"], *parsed["organizations"], *parsed["institutes"]]
        countries = list(filter(None, map(_country, parsed["countries"])))
        first = next(iter(countries), None)
        return [*(Institution(_lowered(it), first) for it in names), *(Institution(None, it) for it in countries)]

    return [read(parser.parse(text)) for text in texts]


def _country(name: str) -> str | None:
    match = last_place(plain_text(name).split() or [""], Level.COUNTRY + 1)
    return match[1].countries[0] if match and match[0] == 0 and match[1].level == Level.COUNTRY else None


def _lowered(name: str) -> str:
    return name.lower().strip(" .;")


def filled(found: Found) -> Found:
    """A missing country is the most common one of the key."""
    seen: dict[str | None, Counter[str]] = defaultdict(Counter)
    for it in (it for row in found for it in row):
        if it.key and it.country:
            seen[it.key][it.country] += 1
    usual = {key: countries.most_common(1)[0][0] for key, countries in seen.items()}
    return [[it._replace(country=it.country or usual.get(it.key)) for it in row] for row in found]


def country_scores(found: Found, truth: Found) -> str:
    pairs = [
        ({it.country for it in ours if it.country}, countries)
        for ours, theirs in zip(found, truth, strict=True)
        if (countries := {it.country for it in theirs if it.country})
    ]
    right = sum(len(ours & theirs) for ours, theirs in pairs)
    given, wanted = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return f"precision {right / given:.3f}  recall {right / wanted:.3f}  of {len(pairs):,} texts"


def institution_scores(found: Found, truth: Found, key_of: Callable[[str], str]) -> str:
    """Of the texts with one institution in OpenAlex. B-cubed takes our first, and a text with none stands alone."""
    pairs = [
        ([it for it in ours if it.key], theirs[0])
        for ours, theirs in zip(found, truth, strict=True)
        if len(theirs) == 1
    ]
    both = Counter((ours[0] if ours else row, theirs.id) for row, (ours, theirs) in enumerate(pairs))
    groups, ids = Counter[object](), Counter[object]()
    for (group, known), count in both.items():
        groups[group] += count
        ids[known] += count
    precision = sum(count**2 / groups[group] for (group, _), count in both.items()) / len(pairs)
    recall = sum(count**2 / ids[known] for (_, known), count in both.items()) / len(pairs)
    named = sum(bool(ours) for ours, _ in pairs) / len(pairs)
    same = [[it.key == key_of(theirs.key or "") for it in ours] for ours, theirs in pairs]
    first, some = (sum(any(row[:most]) for row in same) / len(pairs) for most in (1, None))
    return (
        f"B-cubed precision {precision:.3f}  recall {recall:.3f}  any {named:.3f}  "
        f"OpenAlex's key: first {first:.3f}, among ours {some:.3f}  of {len(pairs):,} texts"
    )


def affiliations(folder: Path, held_out: bool = True) -> None:
    known = assigned(folder, held_out)
    texts, truth = list(known), list(known.values())
    started = time.process_time()
    by_rules(["Paris"])
    say(f"The gazetteer loads in {time.process_time() - started:.1f} s")
    for name, method in {
        "rules": by_rules,
        "commas": by_commas,
        **({PEER: by_peer} if find_spec(PEER) else {}),
    }.items():
        key_of = institution_key if method is by_rules else _lowered
        started = time.process_time()
        found = method(texts)
        say(f"{name}: {len(texts) / (time.process_time() - started):,.0f} texts a second, of {len(texts):,}")
        say(f"  country         {country_scores(found, truth)}")
        say(f"  filled by key   {country_scores(filled(found), truth)}")
        say(f"  institution     {institution_scores(filled(found), truth, key_of)}")
