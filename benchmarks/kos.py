"""The vocabulary's heavy parts at the size of Huangfu, Zeng and Wang (2020), and its command on real full texts."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.measuring import fresh, say
from benchmarks.studies import measured
from sciatlas.algorithms.arrays import Floats, Ints
from sciatlas.algorithms.studies.kos.affinity import exemplars
from sciatlas.algorithms.studies.kos.training import DIMENSIONS, centred_units
from sciatlas.algorithms.studies.kos.tree import average_linkage

TERMS, ARTICLES, MOST_TERMS = 38_036, 12_391, 100_000


def kos_parts() -> None:
    for what, count, ours, peer in (("terms", TERMS, _tree, _scipy), ("articles", ARTICLES, _groups, _sklearn)):
        (seconds, peak, found), (baseline, their_peak, expected) = (_apart(it, count) for it in (ours, peer))
        shared = len(np.intersect1d(found, expected)) / max(len(found), len(expected))
        say(
            f"{count:,} synthetic {what}: {seconds:.0f} s and {peak / 1e9:.1f} GB, {peer.__name__[1:]} "
            f"{baseline:.0f} s and {their_peak / 1e9:.1f} GB: {baseline / seconds:.1f}x. "
            f"Branches or exemplars in common: {shared:.2%}"
        )
    seconds, peak, _ = _apart(_tree, MOST_TERMS)
    say(f"{MOST_TERMS:,} synthetic terms, the limit: {seconds:.0f} s and {peak / 1e9:.1f} GB")


def kos_command(folder: Path, data: Path) -> None:
    config = fresh(folder / "kos") / "config.yaml"
    inputs = {"jats": str(data.resolve() / "pmc-jats"), "mesh": str(data.resolve() / "mesh" / "desc-rebuilt.xml.gz")}
    config.write_text(yaml.safe_dump({"warehouse": "warehouse", "inputs": inputs}))
    config.with_name("curation.csv").write_text("action,terms,name\nrename,asthma,Airways\n")
    measured(config, "run", "--until", "corpus")
    measured(config, "kos")
    say(config.with_name("log").read_text())
    measured(config, "kos", "--curation", str(config.with_name("curation.csv")))


def _apart(work: Callable[[Floats], Any], count: int) -> tuple[float, int, Any]:
    """In a process of its own, so that its peak is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_timed, work, count).result()


def _timed(work: Callable[[Floats], Any], count: int) -> tuple[float, int, Any]:
    from threadpoolctl import threadpool_limits

    random, vectors = np.random.default_rng(0), np.zeros((count, DIMENSIONS), np.float32)
    # Subjects of uneven sizes on three levels, and each vector's own noise.
    for subjects in (30, 400, count // 10):
        vectors += random.standard_normal((subjects, DIMENSIONS), np.float32)[
            (random.random(count) ** 2 * subjects).astype(int)
        ]
    units = centred_units(vectors + 1.5 * random.standard_normal(vectors.shape, np.float32))
    work(units[:100])
    # As in a Spark task.
    with threadpool_limits(1):
        started = time.perf_counter()
        found = work(units)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, found


def _marks(count: int) -> Ints:
    """A branch goes by the sum of its leaves' marks."""
    return np.random.default_rng(1).integers(2**45, size=count)


def _tree(units: Floats) -> list[int]:
    order, tree = average_linkage(units)
    sums, waiting, found = np.cumsum([0, *_marks(len(units))[order]]), [range(len(units))], []
    while waiting:
        if len(branch := waiting.pop()) > 1:
            found.append(sums[branch.stop] - sums[branch.start])
            waiting += tree.halves(branch)
    return found


def _scipy(units: Floats) -> list[int]:
    from scipy.cluster.hierarchy import linkage

    sums = _marks(len(units)).tolist()
    for one, other in linkage(units, "average", "cosine")[:, :2].astype(int):
        sums.append(sums[one] + sums[other])
    return sums[len(units) :]


def _groups(units: Floats) -> Any:
    return exemplars(units, 0)


def _sklearn(units: Floats) -> Any:
    from sklearn.cluster import AffinityPropagation

    return AffinityPropagation(random_state=0).fit(units).cluster_centers_indices_
