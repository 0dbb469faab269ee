"""A small synthetic corpus with every awkward case that the method has a rule for."""

import random
from dataclasses import dataclass

from tests.support import reference
from tests.support.project import descriptor_xml, write_config, write_csv, write_vectors

# Text that would do harm if a page, a query or a path took it for anything but text.
ODD_SOURCE = "o'brien\\ <b>50%é"
ODD_NAME = "</script><img src=x onerror=window.injected=1> & co"
COVERAGES = [0.25, 0.5, 0.75]
MIN_TOPICS = 3
NEIGHBOURS = 20


@dataclass
class Corpus:
    documents: list
    descriptors: dict
    labels: list
    citations: list
    links: dict
    replies: list
    vectors: dict

    @property
    def core(self):
        labelled = {document for document, _ in self.labels}
        return {name for name, title, year in self.documents if title and year in (2016, 2017) and name in labelled}

    def pure_network(self, source):
        if source == "citation":
            return reference.citation_network(self.core, self.citations)
        group = reference.lowest_members(self.replies) if source == ODD_SOURCE else {}
        links = [
            (document, group.get(element, element)) for document, element, year in self.links[source] if year > 2015
        ]
        return reference.bipartite_network(self.core, links)

    def topics(self, source):
        return reference.expanded(self.pure_network(source)[0], self.labels, self.descriptors)

    def save(self, folder, shuffle=None):
        """With `shuffle`, a random generator, the rows go in another order into several files."""

        def table(name, header, rows):
            rows = shuffle.sample(rows, len(rows)) if shuffle else rows
            parts = 3 if shuffle else 1
            for part in range(parts):
                write_csv(folder / name / f"{part}.csv", header, rows[part::parts])
            return name

        (folder / "mesh.xml").write_text(descriptor_xml(self.descriptors))
        names = shuffle.sample(list(self.vectors), len(self.vectors)) if shuffle else list(self.vectors)
        write_vectors(folder / "vectors.parquet", {name: self.vectors[name] for name in names})
        sources = {"citation": {}}
        for number, (source, links) in enumerate(self.links.items()):
            path = table(f"links{number}", ["document", "element", "year"], links)
            sources[source] = {"path": path, "where": {"year": {"min": 2016}}}
        sources[ODD_SOURCE]["group"] = table("replies", ["child", "parent"], self.replies)
        return write_config(
            folder,
            title=ODD_NAME,
            inputs={
                "documents": table("documents", ["id", "title", "year"], self.documents),
                "labels": table("labels", ["id", "label"], self.labels),
                "citations": table("citations", ["citing", "cited"], self.citations),
                "mesh": "mesh.xml",
            },
            corpus={"years": [2016, 2017]},
            sources=sources,
            text={"embeddings": "vectors.parquet"},
            clustering={"resolutions": 12},
            noise={"seeds": 2},
            evaluation={"min_topics_per_bin": MIN_TOPICS},
        )


def generate():
    rng = random.Random(7)
    names = [f"pmid:{number}" for number in range(1, 521)]
    documents = [
        (name, "" if rng.random() < 0.02 else f"Paper {name}", rng.choice([2016, 2017] * 10 + [2015, ""]))
        for name in names
    ]

    # Text follows `names`, and links follow `circle`. Topics are stretches of one order or the other, or neither.
    circle = rng.sample(names, len(names))

    def stretch(order, size):
        start = rng.randrange(len(order) - size)
        return order[start : start + size]

    descriptors, labels = {}, []

    def add(numbers, members, name=None):
        ui = f"D{len(descriptors):06}"
        descriptors[ui] = (name or f"Topic {numbers[0]}", numbers)
        labels.extend((member, ui) for member in members)

    for root, order, count in (
        ("C01", names, 14),
        ("D01", circle, 14),
        ("H01", None, 9),
        ("K01", names, 3),
        ("Z01", None, 2),
    ):
        add([root], [])
        for child in range(count):
            members = stretch(order or rng.sample(names, len(names)), rng.choice([30, 55, 60, 70, 95, 110, 130]))
            add(
                [f"{root}.{child:03}"],
                members[: rng.choice([0, 5, 30])],
                ODD_NAME if (root, child) == ("C01", 1) else None,
            )
            # The parent has the same or nearly the same documents as this, its only child.
            add([f"{root}.{child:03}.100"], members[rng.choice([0, 4]) :])
    add(["C01.900", "C01.002.200", "D01.900"], stretch(names, 60))
    labels += [(name, "D999999") for name in rng.sample(names, 5)]
    unlabelled = set(rng.sample(names, 12))
    labels = [pair for pair in labels if pair[0] not in unlabelled]

    citations = [tuple(rng.choices(stretch(circle, 25), k=2)) for _ in range(1500)]
    citations += [pair[::-1] for pair in citations[:50]] + citations[:20]
    for outsider in (f"doi:10.5555/{number}" for number in range(150)):
        citations += [
            tuple(rng.sample([outsider, name], 2)) for name in rng.sample(stretch(circle, 30), rng.randint(1, 5))
        ]
    citations.append(("doi:10.5555/1", "doi:10.5555/2"))

    tweets, replies = [], []
    for talk in range(260):
        members = rng.sample(stretch(circle, 30), rng.randint(1, 6))
        tweets += [(name, f"t{talk}/{turn}", rng.choice([2015] + [2019] * 9)) for turn, name in enumerate(members)]
        replies += [(f"t{talk}/{turn}", f"t{talk}/{rng.randrange(turn)}") for turn in range(1, len(members))]
    # So few documents that each one's neighbours include those that point the other way.
    tiny = [(name, f"e{index // 3}", 2019) for index, name in enumerate(rng.sample(names, 18))]

    anchors = [[rng.gauss(0, 1) for _ in range(12)] for _ in range(14)]
    vectors = {
        name: [round((x + rng.gauss(0, 0.5)) * 64) / 64 for x in anchors[index // 40]]
        for index, name in enumerate(names)
    }
    vectors |= dict.fromkeys(names[85:115], vectors[names[85]])
    links = {ODD_SOURCE: tweets + tweets[:9], "tiny": tiny}
    return Corpus(documents, descriptors, labels, citations, links, replies, vectors)
