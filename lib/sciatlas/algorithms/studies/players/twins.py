"""One author under several ids. Left apart, they would rank twice and be advised to meet themselves."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sciatlas.algorithms.arrays import Ints
from sciatlas.algorithms.studies.players.partners import LARGEST_TEAM

NONE = -1


def joined(teams: sparse.csr_array, names: Ints, orcids: Ints) -> Ints:
    """For each player of papers x players, the lowest one that is the same person.

    Ids are joined if they have the same name and a partner of the same name, unless that would put a person on one
    paper twice or give them two ORCIDs. Both are given as numbers, or as `NONE`.
    """
    count, named = len(names), np.flatnonzero(names != NONE)
    own = np.arange(count)
    rivals = named[np.bincount(names[named])[names[named]] > 1]
    if not len(rivals):
        return own
    small = teams[np.diff(teams.indptr) <= LARGEST_TEAM]
    met = (small[:, rivals].T @ small).tocoo()
    player, partner = rivals[met.row], np.where(names == NONE, count + own, names)[met.col]
    is_evidence = partner != names[player]
    player, partner = player[is_evidence], partner[is_evidence]
    evidence = count + np.unique(names[player].astype(np.int64) * 2 * count + partner, return_inverse=True)[1]
    nodes = evidence.max(initial=count) + 1
    ties = sparse.coo_array((np.ones(len(player), bool), (player, evidence)), (nodes, nodes))
    person = connected_components(ties, directed=False)[1][:count]

    appearances = (teams @ sparse.csr_array((np.ones(count), (own, person)))).tocoo()
    with_orcid = np.unique(np.array([person, orcids])[:, orcids != NONE], axis=1)[0]
    doubtful = np.union1d(appearances.col[appearances.data > 1], np.flatnonzero(np.bincount(with_orcid) > 1))
    _, lowest, person_of = np.unique(person, return_index=True, return_inverse=True)
    return np.where(np.isin(person, doubtful), own, lowest[person_of])
