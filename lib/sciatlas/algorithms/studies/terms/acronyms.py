"""The acronyms that a text defines, as in "atrial fibrillation (AF)". The method is Schwartz and Hearst's (2003)."""

import re

from sciatlas.algorithms.terms import spelled

_DEFINED = re.compile(r"[(\[]\s?([^\W_][\w-]{1,9})\s?[)\];,]")
_WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")
_CLAUSE = re.compile(r".*[.,;:()\[\]<>=]", re.DOTALL)
_JOINING = frozenset({"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"})
LOOK_BACK, LONGEST = 160, 6


def long_forms(text: str) -> dict[str, str]:
    """By acronym, both spelled like the extractor's terms. The first definition counts."""
    found: dict[str, str] = {}
    for match in _DEFINED.finditer(text):
        acronym = spelled(match[1])
        # A longer one, such as MEDLINE, is better known than its long form.
        if acronym not in found and any(map(str.isupper, acronym[1:])) and sum(map(str.isalpha, acronym)) <= LONGEST:
            before = text[max(0, match.start() - LOOK_BACK) : match.start()]
            if words := _spelling_out(acronym, _WORD.findall(_CLAUSE.sub("", before, count=1))):
                firsts = (spelled(word) if not word.endswith("s") else word.lower() for word in words[:-1])
                found[acronym] = " ".join([*firsts, spelled(words[-1])])
    return found


def _spelling_out(acronym: str, words: list[str]) -> list[str] | None:
    """The fewest last words that start with its first letter and hold the others in order."""
    letters = [letter for letter in acronym.lower() if letter.isalnum()]
    candidates = [words[-count:] for count in range(1, min(len(words), len(letters) + 5, 2 * len(letters)) + 1)]
    # Initials come first, or "attention deficit disorder (ADD)" could stop short of its first word.
    for taken in (_initials, " ".join):
        for candidate in candidates:
            phrase = " ".join(candidate)
            if candidate[0].lower() in _JOINING or acronym in phrase or len(phrase) <= len(acronym) + 1:
                continue
            rest = iter(taken(candidate).lower())
            if next(rest) == letters[0] and all(letter in rest for letter in letters[1:]):
                return candidate
    return None


def _initials(words: list[str]) -> str:
    return "".join(part[0] for word in words for part in word.split("-"))
