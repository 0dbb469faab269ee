"""From a tree to named clusters and superclusters."""

import heapq
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.studies.kos.curation import UNPLACED, Curation, Line
from sciatlas.algorithms.studies.kos.tree import Branch, Tree, average_linkage
from sciatlas.algorithms.studies.landscape import places_of
from sciatlas.algorithms.studies.ranking import unit_vectors

# Times the root of the number of leaves. Huangfu, Zeng and Wang chose 378 and 29 for 38,036 terms.
CLUSTERS, SUPERCLUSTERS = 2, 1.5
SMALLEST = 3
# In multiples of the mean size, and in leaves.
LARGEST, NEVER_TOO_LARGE = 3, 20
# The share of a branch that a split may leave out.
MOST_LOST = 0.2
# A branch whose halves are this alike is one thing.
TIGHT = 0.45
TERMS_IN_A_NAME = 3


@dataclass(frozen=True)
class Clusters:
    # For each leaf its cluster, or a negative number. Clusters and superclusters are numbered from 0.
    cluster_of: Ints
    names: list[str]
    places: Floats
    parents: Ints
    parent_names: list[str]
    notices: list[str]


def cut(tree: Tree, factor: float, smallest: int) -> Ints:
    """Each leaf's branch. They are split from the root down, and twigs that are too small are left out."""
    leaves = len(tree.joins) + 1
    wanted, numbers, labels = round(factor * leaves**0.5), np.zeros(leaves, np.int64), itertools.count()
    waiting: list[tuple[bool, int, Branch, tuple[Branch, Branch]]] = []

    def add(branch: Branch) -> None:
        numbers[branch.start : branch.stop] = next(labels)
        if parts := _fork(tree, branch, smallest):
            fits, gap = len(branch) <= max(LARGEST * leaves / wanted, NEVER_TOO_LARGE), parts[1].start - 1
            is_wasteful = sum(map(len, parts)) < (1 - MOST_LOST) * len(branch)
            if not fits or not (is_wasteful or tree.similarities[gap] > TIGHT):
                heapq.heappush(waiting, (fits, -int(tree.joins[gap]), branch, parts))

    add(Branch(leaves))
    for count in itertools.count(1):
        if not waiting or (count >= wanted and waiting[0][0]):
            break
        *_, branch, parts = heapq.heappop(waiting)
        numbers[branch.start : branch.stop] = UNPLACED
        for part in parts:
            add(part)
    return numbers


def _fork(tree: Tree, branch: Branch, smallest: int) -> tuple[Branch, Branch] | None:
    """The first two halves down from here that are both large enough."""
    while len(branch) >= 2 * smallest:
        if min(map(len, halves := tree.halves(branch))) >= smallest:
            return halves
        branch = max(halves, key=len)
    return None


def clusters_of(
    tree: Tree, terms: Sequence[str], units: Floats, weights: Floats, lines: Iterable[Line], seed: int
) -> Clusters:
    """All by place in the tree. A term's weight says how well it would name its cluster."""
    curation = Curation(tree, cut(tree, CLUSTERS, SMALLEST))
    for line in lines:
        curation.apply(line)
    numbers, cluster_of = curation.cluster_of, np.full(len(terms), UNPLACED)
    members = sorted(
        (np.flatnonzero(numbers == it) for it in set(numbers[numbers >= 0])), key=lambda it: (-len(it), it[0])
    )
    centres = unit_vectors(np.array([units[own].mean(axis=0) for own in members]).reshape(-1, units.shape[1]))
    names = []
    for number, own in enumerate(members):
        cluster_of[own] = number
        leading = own[np.argsort(-np.sqrt(weights[own]) * (units[own] @ centres[number]), kind="stable")]
        names.append(curation.names.get(numbers[own[0]]) or _name(terms[it] for it in leading))

    chosen = {int(it): line.name for line in curation.groups for it in cluster_of[line.places] if it >= 0}
    parents, parent_names = np.zeros(len(members), np.int64), list(dict.fromkeys(chosen.values()))
    parents[list(chosen)] = list(map(parent_names.index, chosen.values()))
    if len(free := np.setdiff1d(np.arange(len(members)), list(chosen))):
        order, upper = average_linkage(centres[free])
        branches, sizes = cut(upper, SUPERCLUSTERS, 1), np.array([weights[own].sum() for own in members])
        for own in sorted(
            (np.sort(free[order[branches == it]]) for it in set(branches)), key=lambda it: -sizes[it].sum()
        ):
            parents[own], leading = len(parent_names), own[np.argsort(-sizes[own], kind="stable")]
            parts = itertools.zip_longest(*(names[it].split("; ") for it in leading))
            parent_names.append(_name(filter(None, itertools.chain.from_iterable(parts))))
    return Clusters(cluster_of, names, places_of(centres, seed), parents, parent_names, curation.notices)


def _name(terms: Iterable[str]) -> str:
    """The first terms that share no word."""
    chosen, words = list[str](), set[str]()
    for term in terms:
        if len(chosen) < TERMS_IN_A_NAME and words.isdisjoint(own := {word[:6] for word in term.lower().split()}):
            chosen.append(term)
            words |= own
    return "; ".join(chosen)
