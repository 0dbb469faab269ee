"""Synthetic full texts for vocabularies: the subjects of `subjects`, each with its keywords and its methods."""

import random
from html import escape

from tests.support.project import descriptor_xml, jats, write_config, write_csv, write_files
from tests.support.subjects import MARKUP, WORDS

KEYWORDS = {subject: words.split() for subject, words in WORDS.items()}
KEYWORDS["heart"][-2:] = ["heart valve surgery", MARKUP]
METHODS = {
    "heart": ["echocardiography", "blood sampling", "treadmill protocol", "angiography"],
    "soil": ["core drilling", "sieving", "plot layout", "titration"],
    "star": ["photometry", "spectroscopy", "orbit fitting", "plate scanning"],
}
# MeSH lacks the stars, and has the aorta only as an entry term.
MESH = {
    f"D{branch}{number:02}": ("Great Vessel" if word == "aorta" else word.title(), [f"{branch}01.1.{number}"])
    for branch, subject in (("A", "heart"), ("G", "soil"))
    for number, word in enumerate(KEYWORDS[subject][:10])
}


def subject_of(pmid):
    return list(KEYWORDS)[pmid % 3]


def article(pmid):
    generator, subject = random.Random(pmid), subject_of(pmid)
    keywords, methods = generator.sample(KEYWORDS[subject], 4), generator.sample(METHODS[subject], 2)

    def prose(count):
        return escape(" ".join(f"We saw {it}." for it in generator.choices(KEYWORDS[subject] + methods, k=count)))

    listed = "".join(f"<kwd>{escape(it.capitalize())}</kwd>" for it in [*keywords, "Study"])
    meta = (
        f"<pub-date><year>2015</year></pub-date><abstract><p>{prose(3)}</p></abstract><kwd-group>{listed}</kwd-group>"
    )
    sections = "".join(f"<sec><title>{it.title()}</title><p>{prose(15)}</p></sec>" for it in [*methods, "experiment 1"])
    return jats(f"Trial {pmid}", meta=meta, body=f"<sec><title>Methods</title>{sections}</sec>", pmid=pmid)


def citations(papers):
    return [(pmid, pmid - 3 * back) for pmid in range(1, papers + 1) for back in (1, 2, 5) if pmid > 3 * back]


def save(folder, papers):
    entry = "<ConceptList><Concept><TermList><Term><String>Aortas</String></Term></TermList></Concept></ConceptList>"
    mesh = descriptor_xml(MESH).replace("<TreeNumberList>", f"{entry}<TreeNumberList>", 1)
    articles = f"<pmc-articleset>{''.join(map(article, range(1, papers + 1)))}</pmc-articleset>"
    write_files(folder, {"papers.xml": articles, "mesh.xml": mesh})
    write_csv(folder / "citations.csv", ["citing", "cited"], citations(papers))
    inputs = {"jats": "papers.xml", "mesh": "mesh.xml", "citations": "citations.csv"}
    return write_config(folder, inputs=inputs, sources={"citation": {"kinds": "pure"}}, clustering={"resolutions": 3})
