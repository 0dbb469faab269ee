"""A synthetic corpus with three planted levels. Citations and text follow the diseases, and authors the countries."""

import itertools
import random

from tests.support.project import descriptor_xml, write_config, write_csv, write_vectors

FIELDS = ("malaria", "asthma", "glaucoma")
AREAS = ("vaccine", "surgery", "genetics")
TOPICS = ("children", "cost", "relapse")
SIZE, COUNTRIES = 20, 12
PLANTED = list(itertools.product(FIELDS, AREAS, TOPICS))
MARKUP = "</script><img src=x onerror=window.injected=1> & co"
FORMULA = "=1+1 cmd|' /C calc'!A0"
ODD_DOI = '10.5555/a<b>#"?'
# Its titles are in every awkward form.
ODD_TOPIC = 0


def paper_id(number):
    return f"pmid:{number}" if number != 2 else f"doi:{ODD_DOI}"


class Fields:
    """Papers are numbered from 1. Those of 2024 have no labels yet."""

    def __init__(self, folder):
        self.folder, self._rng = folder, random.Random(3)
        self.topic_of, self.papers, self.citations, self.vectors = {}, {}, [], {}
        for topic in range(len(PLANTED)):
            self.add(topic, SIZE)
        for number, title in enumerate((MARKUP, FORMULA, "-2+3", "@SUM(A1)", 'A "quoted",\ttitle\non é lines'), 1):
            self.papers[number][1] = title
        self.config = self.save()

    def add(self, topic, count, words=None):
        rng, (field, area, subject) = self._rng, words or PLANTED[topic]
        numbers = range(max(self.topic_of, default=0) + 1, max(self.topic_of, default=0) + 1 + count)
        self.topic_of |= dict.fromkeys(numbers, topic)
        for number in numbers:
            year = 2024 if number % 10 == 0 else 2010 + topic % 9 + rng.randrange(4)
            abstract = f"We studied the {field} {area}.The {subject} was seen in patients with {field}."
            journal = MARKUP if topic == ODD_TOPIC else f"Journal of {field}"
            self.papers[number] = [paper_id(number), f"On the {subject} of {area} in {field}", abstract, year, journal]
            for reach, links in ((1, 5), (3, 1), (9, number % 2), (99, number % 9 == 0)):
                near = [other for other, its in self.topic_of.items() if its // reach == topic // reach]
                self.citations += [(number, other) for other in rng.choices(near, k=links)]
            axes = (topic, 30 + topic // 3, 40 + topic // 9)
            self.vectors[paper_id(number)] = [(axis in axes) + rng.gauss(0, 0.1) for axis in range(44)]
        return numbers

    def country_of(self, number):
        return number * 7 % COUNTRIES

    def save(self):
        folder, numbers = self.folder, list(self.papers)
        left_out = [
            ("pmid:9001", "Too old", "", 1990, ""),
            ("pmid:9002", "", "", 2015, ""),
            ("pmid:9003", "Undated", "", "", ""),
        ]
        # It has neither a link nor a vector.
        left_out.append(("pmid:9004", "Alone", "", 2024, ""))
        write_csv(
            folder / "papers.csv", ["id", "title", "abstract", "year", "journal"], [*self.papers.values(), *left_out]
        )
        write_csv(folder / "citations.csv", ["citing", "cited"], [map(paper_id, pair) for pair in self.citations])
        write_vectors(folder / "vectors.parquet", self.vectors)

        descriptors = {f"F{at}": (field.title(), [f"C{at:02}"]) for at, field in enumerate(FIELDS)}
        descriptors |= {f"T{at}": (" ".join(it).title(), [f"C{at // 9:02}.{at:03}"]) for at, it in enumerate(PLANTED)}
        descriptors |= {f"Z{at}": (f"Country {at}", [f"Z01.{at:03}"]) for at in range(COUNTRIES)}
        descriptors["T0"] = (MARKUP, ["C00.000", "C02.900"])
        (folder / "mesh.xml").write_text(descriptor_xml(descriptors))
        indexed = [number for number in numbers if self.papers[number][3] < 2024]
        labels = [(it, label) for it in indexed for label in (f"T{self.topic_of[it]}", f"Z{self.country_of(it)}")]
        write_csv(folder / "labels.csv", ["id", "label"], [(paper_id(number), label) for number, label in labels])

        # A sixth of the papers have no author who wrote another.
        rng = random.Random(4)
        people = [(it, f"{self.country_of(it)}-{rng.randrange(12)}") for it in numbers if it % 6 != 3 for _ in range(3)]
        write_csv(folder / "people.csv", ["document", "element"], [(paper_id(it), person) for it, person in people])
        return write_config(
            folder,
            inputs={
                "documents": "papers.csv",
                "labels": "labels.csv",
                "citations": "citations.csv",
                "mesh": "mesh.xml",
            },
            corpus={"years": [2000, 2024]},
            sources={"citation": {}, "people": {"path": "people.csv", "kinds": ["pure", "mixed"]}},
            text={"embeddings": "vectors.parquet", "neighbours": 8},
            clustering={"resolutions": 24},
            noise={"seeds": 0},
            evaluation={"size_bins": [[10, 60]], "min_topics_per_bin": 3},
        )
