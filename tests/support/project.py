"""Writing small inputs, and reading a run's tables back."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
from compression import zstd
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from sciatlas.warehouse.tables import TABLES

ROOT = Path(__file__).resolve().parents[2]
# Brackets, a space and a percent sign mean something in globs and URIs.
ODD_FOLDER = "my [data] 100%"
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}


def write_config(folder, **settings):
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump({"warehouse": "warehouse"} | settings, sort_keys=False))
    return path


def write_csv(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows([header, *rows])


def write_vectors(path, vectors):
    path.parent.mkdir(parents=True, exist_ok=True)
    embeddings = pa.array([list(vector) for vector in vectors.values()], pa.list_(pa.float32()))
    pq.write_table(pa.table({"id": list(vectors), "embedding": embeddings}), path)


def descriptor_xml(descriptors):
    """From {UI: (name, tree numbers)}."""
    records = "".join(
        f"<DescriptorRecord><DescriptorUI>{ui}</DescriptorUI><DescriptorName><String><![CDATA[{name}]]></String>"
        f"</DescriptorName><TreeNumberList>{''.join(f'<TreeNumber>{number}</TreeNumber>' for number in numbers)}"
        "</TreeNumberList></DescriptorRecord>\n"
        for ui, (name, numbers) in descriptors.items()
    )
    return f"<DescriptorRecordSet>\n{records}</DescriptorRecordSet>"


def article(pmid, title="A title", *, year=2018, version=1, doi=None, labels=(), references=(), authors=(), more=""):
    headings = "".join(f'<MeshHeading><DescriptorName UI="{ui}">{ui}</DescriptorName></MeshHeading>' for ui in labels)
    cited = "".join(
        f'<Reference><ArticleIdList><ArticleId IdType="pubmed">{reference}</ArticleId></ArticleIdList></Reference>'
        for reference in references
    )
    people = "".join(f"<Author><LastName>{name}</LastName><ForeName>Ann</ForeName></Author>" for name in authors)
    own_doi = f'<ArticleId IdType="doi">{doi}</ArticleId>' if doi else ""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article>'
        f"<Journal><JournalIssue><PubDate><Year>{year}</Year></PubDate></JournalIssue></Journal>"
        f"<ArticleTitle>{title}</ArticleTitle><AuthorList>{people}</AuthorList>{more}</Article>"
        f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation>"
        f"<PubmedData><ArticleIdList>{own_doi}</ArticleIdList><ReferenceList>{cited}</ReferenceList></PubmedData>"
        "</PubmedArticle>"
    )


def article_set(*records):
    return "<PubmedArticleSet>\n" + "\n".join(records) + "\n</PubmedArticleSet>"


def work(number, title="A title", *, pmid=None, doi=None, **fields):
    ids = {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/{pmid}"} if pmid else {}
    known = {"id": f"https://openalex.org/W{number}", "doi": doi and f"https://doi.org/{doi}", "ids": ids}
    return json.dumps(known | {"title": title} | fields)


def deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>'


def medline(pmid, *lines):
    return "\n".join([f"PMID- {pmid}", "OWN - NLM", *lines, "SO  - J Test. 2018.", "", ""])


def jats(title="A title", *, meta="", body="", back="", **ids):
    listed = "".join(f'<article-id pub-id-type="{kind}">{value}</article-id>' for kind, value in ids.items())
    return (
        f'<article article-type="research-article"><front><article-meta>{listed}<title-group><article-title>{title}'
        f"</article-title></title-group>{meta}</article-meta></front><body>{body}</body><back>{back}</back></article>"
    )


def write_files(folder, files):
    """From {path: text or bytes}. Text for a name that has a compression suffix is compressed."""
    for name, content in files.items():
        if isinstance(content, str):
            content = COMPRESSORS.get(Path(name).suffix, bytes)(content.encode())
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(saved)
    return saved.getvalue()


def whole(records):
    """A reader's records, each with its body."""
    return [record.whole() for record in records]


def rows(results, name):
    """A table's rows as dictionaries, in the order of its key."""
    return results.table(name).orderBy(*TABLES[name].key).toArrow().to_pylist()


def keyed(results, name, *values):
    """{key: value}, with tuples where there are several columns."""

    def picked(row, columns):
        return tuple(row[column] for column in columns) if len(columns) != 1 else row[columns[0]]

    return {picked(row, TABLES[name].key): picked(row, values) for row in rows(results, name)}


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def data_files(warehouse):
    """Those of the report, and of every table but `runs`."""
    folders = (folder for folder in warehouse.iterdir() if not folder.name.startswith(("_sciatlas", "runs")))
    return {path: time for folder in folders for path, time in files_in(folder).items()}


def assert_same_tables(results, expected):
    """All but the history."""
    names = [name for name in expected.run.versions if not name.endswith("_changes")]
    assert results.run.versions.keys() == expected.run.versions.keys()
    for name in names:
        assert comparable(results, name) == comparable(expected, name), name


def comparable(results, name):
    """A table without the columns that say how long a run took, or how its rows were cut into files."""
    return [{column: row[column] for column in row.keys() - {"seconds", "files"}} for row in rows(results, name)]
