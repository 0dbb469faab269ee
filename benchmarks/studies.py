"""The four studies of a synthetic PubMed corpus, each as a command of its own, with its time and its memory."""

import gzip
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from pathlib import Path

import numpy as np
import psutil
import yaml

from benchmarks.measuring import demo_files, fresh, say
from benchmarks.synthetic import FIRST_PMID, Corpus, made_up
from sciatlas.readers.pubmed import read_pubmed

PAPERS_IN_A_FILE, AUTHORS_OF_A_PAPER, CROWD = 25_000, 7, 5000
FIRST_YEAR, YEARS = 2008, 12
# Of a real abstract's words. Without these, the vocabulary would not grow with the corpus.
MADE_UP_SHARE = 0.06
COUNTRIES = ("USA", "China", "UK", "Germany", "Japan", "Italy", "France", "Canada", "Spain", "Brazil", "India", "Kenya")
SEARCH = ("--terms", "cancer OR tumor", "--terms", "cell*", "--core", f"{FIRST_PMID},{FIRST_PMID + 1}")
COMMANDS = (
    ("run", "--until", "corpus"),
    ("landscape",),
    ("players",),
    ("pathways",),
    ("search", *SEARCH),
    ("search", "--terms", "heart", *SEARCH[-2:]),
    ("search", *SEARCH, "--vectors", "doc2vec"),
)


def studies(folder: Path, papers: list[int]) -> None:
    for count in papers:
        place = folder / f"studies-{count}"
        config = place / "config.yaml" if (place / "config.yaml").exists() else _saved(fresh(place), folder, count)
        fresh(place / "warehouse")
        say(f"{count:,} papers")
        for command in COMMANDS:
            measured(config, *command)


def measured(config: Path, name: str, *options: str) -> None:
    """The memory is the highest sum over the command, its JVM and its workers, with shared pages counted once."""
    log, started, peak = config.with_name("log"), time.perf_counter(), 0
    with log.open("w") as output:
        command = psutil.Popen(
            [sys.executable, "-m", "sciatlas", name, config, *options], stdout=output, stderr=subprocess.STDOUT
        )
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(it.memory_full_info().pss for it in (command, *command.children(recursive=True))))
            time.sleep(1)
    if command.returncode:
        raise RuntimeError(log.read_text())
    steps = re.findall(r"^(\w+) +([\d.]+) s ", log.read_text(), re.MULTILINE)
    each = ", ".join(f"{step} {float(seconds):.0f}" for step, seconds in steps)
    say(f"  {' '.join([name, *options])}: {time.perf_counter() - started:.0f} s, {peak / 1e9:.1f} GB ({each})")


def _saved(place: Path, folder: Path, count: int) -> Path:
    corpus = Corpus(count, seed=3)
    articles = _articles(corpus, demo_files(folder)[1])
    for start in range(0, count, PAPERS_IN_A_FILE):
        with gzip.open(place / f"{start:08}.xml.gz", "wt", compresslevel=1, encoding="utf-8") as file:
            some = (next(articles) for _ in range(min(PAPERS_IN_A_FILE, count - start)))
            file.writelines(["<PubmedArticleSet>\n", *some, "</PubmedArticleSet>"])
    corpus.save_vectors(place / "vectors.parquet")
    settings = {"warehouse": "warehouse", "inputs": {"pubmed": "*.xml.gz"}, "text": {"embeddings": "vectors.parquet"}}
    (place / "config.yaml").write_text(yaml.safe_dump(settings))
    return place / "config.yaml"


def _articles(corpus: Corpus, real: Path) -> Iterator[str]:
    """Each has a real title, and most of the words of its abstract. Authors and institutions are heavy-tailed."""
    with gzip.open(real) as stream:
        records = (record.whole() for record in read_pubmed(stream))  # type: ignore[arg-type]
        texts = [(it["title"], it["abstract"].split()) for it in records if it.get("title") and it.get("abstract")]
    rng, links = np.random.default_rng(corpus.seed), corpus.accounts(AUTHORS_OF_A_PAPER)
    teams = links["element"].reshape(-1, AUTHORS_OF_A_PAPER)
    for number, (pmid, team) in enumerate(zip(links["document"][::AUTHORS_OF_A_PAPER], teams, strict=True)):
        source = int(rng.integers(len(texts)))
        title, words = texts[source][0], list(texts[source][1])
        for at in np.flatnonzero(rng.random(len(words)) < MADE_UP_SHARE):
            words[at] = made_up(number // 60 * 5 + int(rng.zipf(1.5)))
        # Most of a field's authors have one paper.
        people = [
            *(team * 4 + rng.geometric(0.5, len(team)) % 4).tolist(),
            *(corpus.papers * 4 + rng.integers(10**7, size=1)),
        ]
        authors = "".join(map(_author, dict.fromkeys(range(CROWD) if number == 0 else people)))
        labels = {*(source % 2000 * 7 + rng.integers(12, size=6)).tolist(), *(rng.zipf(1.3, 6) % 25_000).tolist()}
        headings = "".join(
            f'<MeshHeading><DescriptorName UI="D{it}">{made_up(it)}</DescriptorName></MeshHeading>' for it in labels
        )
        yield (
            f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID><Article><Journal><JournalIssue><PubDate>'
            f"<Year>{FIRST_YEAR + rng.integers(YEARS)}</Year></PubDate></JournalIssue></Journal>"
            f"<ArticleTitle>{escape(title)}</ArticleTitle><Abstract><AbstractText>{escape(' '.join(words))}"
            f"</AbstractText></Abstract><AuthorList>{authors}</AuthorList></Article>"
            f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
        )


def _author(person: int) -> str:
    institution = int(30_000 ** (hash((person // 40,)) % 9973 / 9973))
    address = (
        f"Department of {made_up(person % 997).title()}, University of {made_up(institution).title()}, "
        f"{made_up(institution + 7).title()}, {COUNTRIES[int(len(COUNTRIES) ** (institution % 89 / 89))]}."
    )
    return (
        f"<Author><LastName>{made_up(person).title()}</LastName><ForeName>{made_up(person % 211).title()}</ForeName>"
        f"<AffiliationInfo><Affiliation>{address}</Affiliation></AffiliationInfo></Author>"
    )
