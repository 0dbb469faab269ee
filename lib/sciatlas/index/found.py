"""The answer to a search."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sciatlas.algorithms.arrays import Ints
from sciatlas.algorithms.studies.ranking import NO_SCORE, Rankings

RESULTS = pa.schema(
    {
        "doc_id": pa.string(),
        "rank": pa.int32(),
        "dominated": pa.int32(),
        "semantic_rank": pa.int32(),
        "semantic_score": pa.float64(),
        "mesh_rank": pa.int32(),
        "mesh_score": pa.float64(),
    }
)


@dataclass(frozen=True)
class Found:
    core: list[str]
    notices: list[str]
    # How many papers of the study each typed term matches by itself.
    matches: dict[str, int]
    # The results, which leave out the core. They are newest first if there are no rankings.
    doc_ids: pa.Array
    rankings: Rankings | None

    def __len__(self) -> int:
        return len(self.doc_ids)

    def table(self) -> pa.Table:
        """All results in the order of `rank`. A `semantic_score` is also null where a vector is missing."""
        if (ranked := self.rankings) is None:
            no_scores = [pa.nulls(len(self))] * (len(RESULTS) - 2)
            return pa.table([self.doc_ids, np.arange(len(self)) + 1, *no_scores], RESULTS.names).cast(RESULTS)
        columns = [
            self.doc_ids,
            _ranks(ranked.by_dominated),
            ranked.dominated,
            _ranks(ranked.by_semantic),
            pa.array(ranked.semantic, mask=ranked.semantic == NO_SCORE),
            _ranks(ranked.by_mesh),
            ranked.mesh,
        ]
        return pa.table(columns, RESULTS.names).cast(RESULTS).take(ranked.by_dominated)


def _ranks(order: Ints) -> Ints:
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) + 1
    return ranks
