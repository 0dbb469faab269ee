"""A synthetic corpus for studies: three subjects, each with its own words, heading, authors and institutions."""

import random
from dataclasses import dataclass, field
from html import escape

from tests.support.project import article, article_set, descriptor_xml, write_config, write_files

WORDS = {
    "heart": "aorta valve stent artery infarction pacemaker ventricle angina murmur catheter atrium thrombus",
    "soil": "clay compost nitrate earthworm humus drainage erosion fertilizer peat loam tillage gravel",
    "star": "galaxy nebula quasar pulsar telescope comet orbit supernova photon meteor planet corona",
}
# The same acronym means something else in each of two subjects.
DEFINED = {"heart": "atrial fibrillation (AF)", "soil": "ammonium fixation (AF)", "star": "dark matter (DM)"}
PLACES = {
    "heart": ["University of Oslo, Oslo, Norway", "Uppsala University, Uppsala, Sweden", "Aarhus University, Denmark"],
    "soil": ["Kyoto University, Kyoto, Japan", "Fudan University, Shanghai, China", "University of Oslo, Norway"],
    "star": ["Yale University, New Haven, CT 06520", "University of Chile, Santiago, Chile"],
}
MARKUP = "</script><img src=x onerror=\"throw 1\"> 'It' & {so}"
MESH = {"D1": ("Life", ["C01"]), "D2": ("heart", ["C01.1"]), "D3": ("soil", ["C01.2"]), "D4": ("star", ["G01"])}
PAPERS, TEAM, CROWD = 240, 20, 5000
CROWDED = 7


@dataclass
class Paper:
    pmid: int
    subject: str
    year: int
    title: str
    abstract: str
    # Each a last name and an affiliation.
    authors: list[tuple[str, str]] = field(default_factory=list)

    @property
    def doc_id(self):
        return f"pmid:{self.pmid}"

    def as_xml(self):
        people = "".join(
            f"<Author><LastName>{escape(name)}</LastName><ForeName>Ann</ForeName>"
            f"<AffiliationInfo><Affiliation>Department of Studies, {place}.</Affiliation></AffiliationInfo></Author>"
            for name, place in self.authors
        )
        (label,) = (ui for ui, (name, _) in MESH.items() if name == self.subject)
        abstract = f"<Abstract><AbstractText>{escape(self.abstract)}</AbstractText></Abstract>"
        cited = [self.pmid - 3 * back for back in (1, 2, 5) if self.pmid > 3 * back]
        xml = article(self.pmid, escape(self.title), year=self.year, labels=[label], references=cited, more=abstract)
        return xml.replace("<AuthorList>", f"<AuthorList>{people}")


def name_of(subject, number):
    return subject.capitalize() + "".join("abcdefghij"[int(digit)] for digit in str(number))


def generate():
    generator, papers = random.Random(0), []
    for pmid in range(1, PAPERS + 1):
        subject = list(WORDS)[pmid % 3]
        words = generator.sample(WORDS[subject].split(), 6)
        sentences = [f"We saw the {word}." for word in words[1:]] + ["The control group had a large sample size."]
        if pmid % 4 == 0:
            sentences.append(f"We saw {DEFINED[subject]}. The {DEFINED[subject][-3:-1]} was there.")
        elif subject == "star" and pmid % 4 == 1:
            sentences.append("The DM was there.")
        if subject == "heart" and pmid % 2:
            sentences.append(
                f"We saw the {['heart tumour', 'heart tumors', 'heart tumor', 'Heart-tumor'][pmid // 6 % 4]}."
            )
        team = generator.sample(range(TEAM), generator.randint(1, 3))
        authors = [(name_of(subject, it), PLACES[subject][it % len(PLACES[subject])]) for it in team]
        year = 2010 + (pmid - 1) * 6 // PAPERS
        papers.append(Paper(pmid, subject, year, f"On the {words[0]}", " ".join(sentences), authors))
    papers[-1].title = f"On the aorta. {MARKUP}"
    papers[-1].authors.append((MARKUP, PLACES["heart"][0]))
    papers[CROWDED - 1].authors += [(name_of("crowd", it), PLACES["soil"][0]) for it in range(CROWD)]
    return papers


def save(folder, papers, **settings):
    write_files(folder, {"papers.xml": article_set(*map(Paper.as_xml, papers)), "mesh.xml": descriptor_xml(MESH)})
    inputs = {"pubmed": "papers.xml", "mesh": "mesh.xml"}
    return write_config(folder, inputs=inputs, sources={"citation": {"kinds": "pure"}}, **settings)
