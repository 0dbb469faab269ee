"""The term extractor on one core, beside TextBlob's tagger, which only tags."""

import time
from pathlib import Path

import pyarrow as pa
from lxml import etree
from textblob.en import tag

from benchmarks.measuring import demo_files, say
from sciatlas.algorithms.terms import noun_phrases

BATCH = 10_000


def terms(folder: Path) -> None:
    abstracts = [" ".join(it.itertext()) for it in etree.parse(demo_files(folder)[1]).iter("Abstract")]
    tag("Both use the lexicon that this loads.")
    started = time.perf_counter()
    found = sum(
        len(noun_phrases(pa.array(abstracts[at : at + BATCH]), nested=True)) for at in range(0, len(abstracts), BATCH)
    )
    ours, started = time.perf_counter() - started, time.perf_counter()
    for abstract in abstracts:
        tag(abstract)
    theirs = time.perf_counter() - started
    rates = f"{len(abstracts) / ours:,.0f} a second, TextBlob {len(abstracts) / theirs:,.0f}: {theirs / ours:.1f}x"
    say(f"{found:,} terms from {len(abstracts):,} abstracts of 2021: {rates}")
