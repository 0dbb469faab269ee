"""What the clean-up of terms knows of English: variants of one term, and terms that say nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sciatlas.algorithms.arrays import Flags
from sciatlas.algorithms.stop_words import ROUTINE, TOO_GENERAL

# The extractor has already taken off a plural's -s.
_PLURALS = {
    r"\b(wo)?men$": r"\1man",
    r"children$": "child",
    r"\bmice$": "mouse",
    r"\bfeet$": "foot",
    r"\bteeth$": "tooth",
    r"(bacteri|\bstrat|\bser|\bov|\bsept|\batri|spectr|curricul)a$": r"\1um",
    r"(criteri|phenomen|mitochondri|gangli)a$": r"\1on",
    r"(nucle|stimul|fung|\bloc|\bfoc|\bgyr|bacill|cocc|embol|thromb|menisc)i$": r"\1us",
    r"(larv|vertebr|fistul|formul|sequel|alg)ae$": r"\1a",
    r"(ind|cort|vert)ices$": r"\1ex",
    r"(matr|append)ices$": r"\1ix",
}
# British to American. A rule may mangle a word, as long as that does not make it another one.
_SPELLINGS = {
    r"ae([^r\W])": r"e\1",
    r"oe(dem|str|soph|liac)": r"e\1",
    r"(f|rrh|pn|hom|am)oe([tabo])": r"\1e\2",
    r"(\w{3}|\bod)our": r"\1or",
    r"(\w{3}[iy])s(e|ed|er|ing|ation)\b": r"\1z\2",
    r"(\w[tb])re\b": r"\1er",
    r"(\w{3}e)ll(ed|ing|or|er)\b": r"\1l\2",
    r"signalling": "signaling",
    r"sulph": "sulf",
    r"leuc([oa]?[ce]?[ym])": r"leuk\1",
    r"(log|gram)(ue|me)\b": r"\1",
    r"\bageing": "aging",
    r"\bgrey": "gray",
    r"(def|off|lic)ence": r"\1ense",
}
_ACRONYM = r"^\pL(\p{Lu}\pL{0,3}|\pL\p{Lu}\pL{0,2}|\pL{2}\p{Lu}\pL?)$"
# Amounts such as "12-month", and units and leftovers of one or two letters.
_AMOUNT = r"^(\d+-?(year|month|week|day|hour|item|point|fold|[mk]?g|m[lm])|\p{Ll}{1,2}\d?|m[LM]|dL)$"


@dataclass(frozen=True)
class Renaming:
    """A thesaurus: the key and the spelling that replace each of some keys. Both are empty for a term to drop."""

    keys: Sequence[str] = ()
    new_keys: Sequence[str] = ()
    new_spellings: Sequence[str] = ()

    def applied(self, keys: pa.Array, spellings: pa.Array) -> tuple[pa.Array, pa.Array]:
        entry = pc.index_in(keys, pa.array(self.keys, pa.string()))
        new_keys, new_spellings = (pa.array(it, pa.string()).take(entry) for it in (self.new_keys, self.new_spellings))
        return pc.coalesce(new_keys, keys), pc.coalesce(new_spellings, spellings)


def term_keys(terms: pa.Array) -> pa.Array:
    """The same for a term's variants in spelling, number, case and hyphens. A short acronym keeps its capitals."""
    terms = pc.replace_substring_regex(pc.utf8_normalize(terms, "NFKD"), r"\pM|'s\b", "")
    words = pc.split_pattern_regex(terms, r"[^\pL\pN]+")
    coded = words.flatten().dictionary_encode()
    plain = pc.utf8_lower(coded.dictionary)
    for pattern, replacement in (_PLURALS | _SPELLINGS).items():
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    keys = pc.binary_join(pa.ListArray.from_arrays(words.offsets, plain.take(coded.indices), mask=words.is_null()), "")
    return pc.if_else(pc.match_substring_regex(terms, _ACRONYM), terms, keys)


def are_stop_terms(terms: pa.Array) -> Flags:
    """Those whose words all belong to the prose of any science."""
    words = pc.split_pattern(terms.fill_null(""), " ")
    coded, general = words.flatten().dictionary_encode(), pa.array(sorted(TOO_GENERAL | ROUTINE))
    # A longer word in capitals is a heading, such as METHODS.
    is_long = pc.greater(pc.utf8_length(coded.dictionary), 5)
    plain = pc.if_else(
        is_long, pc.replace_substring_regex(pc.utf8_lower(coded.dictionary), "([^si])s$", r"\1"), coded.dictionary
    )
    known = pc.or_(pc.is_in(plain, general), pc.match_substring_regex(plain, _AMOUNT))
    is_general = known.take(coded.indices).to_numpy(zero_copy_only=False)
    return np.bincount(pc.list_parent_indices(words).to_numpy()[~is_general], minlength=len(terms)) == 0
