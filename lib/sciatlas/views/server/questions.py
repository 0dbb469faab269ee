"""A search as its URL states it: `?g1=a&g1=b&g2=c&core=123&page=2`."""

import re
from typing import NamedTuple

from werkzeug.datastructures import MultiDict

from sciatlas.algorithms.studies.terms.phrases import is_prefix
from sciatlas.errors import InputError

MOST_GROUPS, MOST_TERMS, MOST_PREFIXES, LONGEST_TERM, MOST_CORE_IDS = 10, 50, 10, 200, 500


class Question(NamedTuple):
    groups: list[list[str]]
    core: list[str]
    page: int


def question_in(arguments: MultiDict[str, str]) -> Question:
    names = [f"g{number + 1}" for number in range(MOST_GROUPS)]
    if unknown := sorted(arguments.keys() - {*names, "core", "page"}):
        raise InputError(
            f"'{unknown[0]}' is no part of a search. It takes the groups g1 to {names[-1]}, core and page."
        )
    groups = [[checked_term(term) for term in arguments.getlist(name) if term.strip()] for name in names]
    terms = [term for group in groups for term in group]
    core = arguments.getlist("core")
    _at_most(MOST_TERMS, len(terms), "terms in a search")
    _at_most(MOST_PREFIXES, sum(map(is_prefix, terms)), "terms that end in *")
    _at_most(MOST_CORE_IDS, len(re.findall(r"[^\s,]+", " ".join(core))), "ids in the core")
    if not re.fullmatch(r"[1-9][0-9]{0,8}", page := arguments.get("page", "1")):
        raise InputError(f"'{page}' is no page. Give a whole number from 1.")
    return Question(groups, core, int(page))


def checked_term(term: str) -> str:
    _at_most(LONGEST_TERM, len(term), "characters in a term")
    return term


def _at_most(most: int, given: int, what: str) -> None:
    if given > most:
        raise InputError(f"There can be at most {most:,} {what}, and here are {given:,}.")
