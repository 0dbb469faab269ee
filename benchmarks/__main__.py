"""`python -m benchmarks NAME`. Each prints its figures, and keeps its files under out/bench."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measuring import CORES, processor, say

FOLDER = Path(os.environ.get("SCIATLAS_BENCH", "out/bench")).resolve()
Papers = Annotated[list[int] | None, typer.Argument(help="The sizes of the synthetic corpora.")]
RealConfig = Annotated[Path | None, typer.Argument(help="Its warehouse gains maps. By default, that of `make demo`.")]
SharedData = Annotated[Path, typer.Argument(help="The folder that holds openalex-synergy.")]
DEMO, DATA = Path("conf/demo.yaml"), Path("../shared/data")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.command()
def embedding(config: Annotated[Path | None, typer.Argument(help="Your own papers, not yet embedded.")] = None) -> None:
    """SPECTER on real abstracts, beside sentence-transformers."""
    from benchmarks.embedding import embedding

    embedding(FOLDER, config)


@app.command()
def neighbours(papers: Papers = None) -> None:
    """The exact top 20, beside FAISS."""
    from benchmarks.neighbours import neighbours

    neighbours(FOLDER, papers or [20_000, 100_000, 200_000])


@app.command()
def sweep(papers: Papers = None) -> None:
    """70 resolutions beside igraph and networkanalysis, then Purity and profiles."""
    from benchmarks.sweep import sweep

    sweep(FOLDER, papers or [100_000, 400_000])


@app.command()
def memory(papers: int = 500_000) -> None:
    """Leiden's bytes for each edge."""
    from benchmarks.leiden_memory import leiden_memory

    leiden_memory(FOLDER, papers)


@app.command()
def pubmed() -> None:
    """PubMed XML, beside pubmed_parser."""
    from benchmarks.pubmed import pubmed

    pubmed(FOLDER)


@app.command()
def snapshot() -> None:
    """A new snapshot, beside a first run."""
    from benchmarks.snapshot import snapshot

    snapshot(FOLDER)


@app.command()
def job(papers: Papers = None) -> None:
    """The whole job from stored neighbours, beside the estimates of --dry-run."""
    from benchmarks.whole_job import whole_job

    whole_job(FOLDER, papers or [100_000, 1_000_000])


@app.command()
def maps(papers: Papers = None) -> None:
    """A map from stored neighbours, the other commands on it, and opening its viewer in Chromium."""
    from benchmarks.maps import maps

    maps(FOLDER, papers or [100_000, 1_000_000])


@app.command()
def terms() -> None:
    """Noun phrases from real abstracts, beside TextBlob's tagger."""
    from benchmarks.terms import terms

    terms(FOLDER)


@app.command()
def updates(config: RealConfig = None) -> None:
    """The ids that a map keeps when 5% of its papers are new, and its quality beside a fresh map's."""
    from benchmarks.map_updates import updates

    updates(config or DEMO)


@app.command()
def bertopic(config: RealConfig = None) -> None:
    """Our maps beside BERTopic's clusters of the same vectors."""
    from benchmarks.beside_bertopic import beside_bertopic

    beside_bertopic(FOLDER, config or DEMO)


@app.command()
def studies(papers: Papers = None) -> None:
    """The time and the memory of each study's command, at the size of Zhang et al. (2020)."""
    from benchmarks.studies import studies

    studies(FOLDER, papers or [15_000, 150_000])


@app.command()
def serve(papers: int = 150_000) -> None:
    """Searches over HTTP, the index's size, and the count of dominated papers beside a double loop."""
    from benchmarks.searching import search_speed

    search_speed(FOLDER, papers)


@app.command()
def rankings(data: SharedData = DATA) -> None:
    """How high a review's papers come for a core of five of them."""
    from benchmarks.searching import ranking_quality

    ranking_quality(data) if data.is_dir() else say(f"rankings: needs the real records in {data}")


@app.command()
def affiliations(data: SharedData = DATA) -> None:
    """Institutions and countries from text, against OpenAlex's own and beside two other parsers."""
    from benchmarks.affiliations import affiliations

    affiliations(data / "openalex-synergy") if data.is_dir() else say(f"affiliations: needs the real records in {data}")


@app.command()
def coverage(data: SharedData = DATA) -> None:
    """The snowball's precision and recall beside three other searches, and the size at which its list saturates."""
    from benchmarks.snowball import on_neighbours, on_reviews

    on_neighbours(FOLDER)
    on_reviews(FOLDER, data) if data.is_dir() else say(f"coverage: needs the real records in {data}")


@app.command()
def snowball(papers: Papers = None) -> None:
    """The time and the memory of `snowball`."""
    from benchmarks.snowball import snowball_speed

    snowball_speed(FOLDER, papers or [30_000, 300_000])


@app.command()
def trees() -> None:
    """The paper's 38,036 terms beside SciPy's linkage, and its 12,391 articles beside scikit-learn."""
    from benchmarks.kos import kos_parts

    kos_parts()


@app.command()
def kos(data: SharedData = DATA) -> None:
    """The time, the memory and the findings of `kos` on real full texts."""
    from benchmarks.kos import kos_command

    kos_command(FOLDER, data) if data.is_dir() else say(f"kos: needs the real records in {data}")


@app.command()
def skew(papers: int = 100_000) -> None:
    """A corpus with and without one huge account, team and topic."""
    from benchmarks.skew import skew

    skew(FOLDER, papers)


@app.command()
def projection() -> None:
    """What the paper's study and all of PubMed would cost, by the estimates of --dry-run."""
    from benchmarks.projection import projection

    projection()


@app.command("all")
def everything() -> None:
    """Each of the others, in a process of its own."""
    say(f"{CORES} cores of {processor()}")
    for command in app.registered_commands:
        if command.callback and command.callback is not everything:
            subprocess.run([sys.executable, "-m", "benchmarks", command.callback.__name__], check=True)


if __name__ == "__main__":
    app()
