"""Doc2Vec vectors of papers (Le and Mikolov 2014), trained on those papers alone.

The settings were chosen on the reviews that benchmarks/searching.py names, which reports on the others.
"""

import sys
from collections.abc import Iterable
from types import ModuleType

import numpy as np

from sciatlas.algorithms.arrays import Floats
from sciatlas.algorithms.studies.terms.phrases import words_of
from sciatlas.errors import SetupError

DIMENSIONS = 100
LARGEST_VOCABULARY = 200_000
# A word that is more frequent than both is often skipped. The count keeps a small field from skipping all its words.
COMMON_SHARE, COMMON_COUNT = 3e-5, 10


def gensim_doc2vec() -> ModuleType:
    # Imported here because it takes a second, and only one task needs it.
    try:
        from gensim.models import doc2vec
    except ImportError as error:
        raise SetupError(
            f"Doc2Vec needs gensim on every worker ({error}). In sciatlas's source folder, "
            "run `make install`, or for another environment: scripts/build_gensim.sh && pip install dist/gensim-*.whl"
        ) from None
    return doc2vec


def document_vectors(texts: Iterable[str], count: int, seed: int) -> Floats:
    """A row for each of the `count` texts, which is zero for a text without words."""
    gensim = gensim_doc2vec()
    # With one string for each distinct word, the texts take 8 bytes a word and are split only once.
    documents = [tuple(map(sys.intern, words_of(text or ""))) for text in texts]
    vectors = np.zeros((count, DIMENSIONS), np.float32)
    if rows := [row for row, words in enumerate(documents) if words]:
        trained = gensim.Doc2Vec(
            [gensim.TaggedDocument(documents[row], [tag]) for tag, row in enumerate(rows)],
            dm=0,
            vector_size=DIMENSIONS,
            min_count=1,
            max_final_vocab=LARGEST_VOCABULARY,
            sample=max(COMMON_SHARE, COMMON_COUNT / (COMMON_COUNT + sum(map(len, documents)))),
            epochs=_epochs(len(rows)),
            seed=seed % 2**32,
            # A second thread would make the result depend on timing.
            workers=1,
        ).dv.vectors
        # All share one direction, which says nothing of a subject and would swamp the cosines.
        vectors[rows] = trained - trained.mean(axis=0, dtype=np.float64) if len(rows) > 1 else trained
    return vectors


def _epochs(papers: int) -> int:
    """Few papers need more passes: 42 for 500, 22 for 7,000, and 10 from 150,000."""
    return max(10, round(200 / papers**0.25))
