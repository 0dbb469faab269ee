"""Synthetic streams of papers, as terms and time slices, with subjects that are planted."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

SLICES, SPLIT, LAST_OF_DYING, ASLEEP = 12, 5, 4, range(4, 9)
# The slices in which each subject has papers.
PLANTED = {
    "steady": range(SLICES),
    "trunk": range(SLICES),
    "offshoot": range(SPLIT, SLICES),
    "dying": range(1, LAST_OF_DYING + 1),
    "sleeper": [it for it in range(1, SLICES) if it not in ASLEEP],
}
STATIONARY = dict.fromkeys(("first", "second", "third", "fourth"), range(SLICES))
VOCABULARY = 150


@dataclass(frozen=True)
class Stream:
    papers: sparse.csr_array
    slice_of: np.ndarray
    subject_of: np.ndarray


def stream(subjects, seed, each=30, own=10, general=15, general_terms=3000, shared=4):
    """About `each` papers a subject and slice. A paper draws `own` terms of its subject, and `general` ones.

    Of its own terms, the offshoot draws `shared` from the trunk.
    """
    rng = np.random.default_rng(seed)

    def draw(terms, shape):
        odds = 1 / (np.arange(terms) + 5)
        return rng.choice(terms, shape, p=odds / odds.sum())

    first_term = {name: general_terms + place * VOCABULARY for place, name in enumerate(subjects)}
    names, slices = zip(*((name, now) for name, life in subjects.items() for now in life), strict=True)
    counts = rng.poisson(each, len(names))
    subject_of, slice_of = np.repeat(names, counts), np.repeat(slices, counts)
    terms = draw(VOCABULARY, (len(slice_of), own)) + np.array([first_term[it] for it in subject_of])[:, None]
    if "offshoot" in subjects:
        terms[subject_of == "offshoot", :shared] += first_term["trunk"] - first_term["offshoot"]
    terms = np.hstack([terms, draw(general_terms, (len(slice_of), general))])
    order = rng.permutation(len(slice_of))
    return Stream(matrix(terms[order]), slice_of[order], subject_of[order])


def matrix(terms):
    """From each paper's term numbers."""
    rows = np.repeat(np.arange(len(terms), dtype=np.int32), [len(it) for it in terms])
    return sparse.csr_array((np.ones(len(rows), bool), (rows, np.concatenate(terms).astype(np.int32)))).astype(np.int8)
