"""Every reader on gzip, bzip2, xz and zstd."""

import io
import random
import tarfile
from compression import zstd

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sciatlas.config.inputs import DocumentsInput
from sciatlas.errors import InputError
from sciatlas.files import Storage, files_within
from sciatlas.inputs import mirrors, table_files
from sciatlas.inputs.record_files import RecordFiles
from sciatlas.readers import mesh
from sciatlas.readers.compression import has_unsupported_compression
from sciatlas.readers.formats import FORMATS
from sciatlas.scaffold.survey import survey
from tests.support.project import (
    COMPRESSORS,
    article,
    article_set,
    descriptor_xml,
    jats,
    medline,
    work,
    workbook,
    write_files,
)

# Random, so that it is larger than a read buffer even when compressed.
LARGE_CONTENT = random.Random(0).randbytes(1_200_000)


def create_parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def create_tar(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


# By file name: the input's key, the content, and a field of its only record with the expected value.
RECORD_FILES = {
    "a.xml": ("pubmed", article_set(article(1, "Title")).encode(), "title", "Title"),
    "deleted.pmids": ("pubmed", b"7\n", "deleted", True),
    "a.nbib": ("medline", medline(1, "TI  - Title").encode(), "title", "Title"),
    "a.jsonl": ("openalex", work(1, "Title").encode(), "title", "Title"),
    "part_000": ("openalex", work(1, "Title").encode(), "title", "Title"),
    "a.parquet": ("openalex", create_parquet(id=["W1"], title=["Title"]), "title", "Title"),
    "deleted_ids.csv": ("openalex", b"work_id,deleted_date\nW1,2026-01-01\n", "deleted", True),
    "a.nxml": ("jats", jats("Title", pmid=1).encode(), "title", "Title"),
    "a.tar": ("jats", create_tar({"a.nxml": jats("Title", pmid=1).encode()}), "title", "Title"),
}
TABLE_FILES = {
    "a.csv": b"id,title\n1,Title\n",
    "a.tsv": b"id\ttitle\n1\tTitle\n",
    "a.json": b'[{"id": 1, "title": "Title"}]',
    "a.xlsx": workbook(papers=[["id", "title"], [1, "Title"]]),
    "a.parquet": create_parquet(id=[1], title=["Title"]),
}


@pytest.fixture(params=COMPRESSORS)
def suffix(request):
    return request.param


def write_file(directory, name, content):
    write_files(directory, {name: content})
    return Storage(directory).locate(name)


def read_content(file):
    with file.open() as stream:
        return stream.read()


def read_field(key, file, field):
    return [record.head[field] for _, record in RecordFiles(key, [file]).records_in(file)]


@pytest.mark.parametrize("name", RECORD_FILES)
def test_records_are_found_and_read(tmp_path, suffix, name):
    key, content, field, expected = RECORD_FILES[name]
    file = write_file(tmp_path, name + suffix, COMPRESSORS[suffix](content))
    assert files_within(file.parent, FORMATS[key].suffixes) == [file]
    assert read_field(key, file, field) == [expected]


@pytest.mark.parametrize("name", TABLE_FILES)
def test_tables_are_found_and_read(tmp_path, suffix, name):
    file = write_file(tmp_path, (name + suffix).upper(), COMPRESSORS[suffix](TABLE_FILES[name]))
    assert files_within(file.parent, table_files.SUFFIXES) == [file]
    (part,), binding = table_files.parts_of(file, DocumentsInput(path=[file.path]), "inputs.documents")
    assert [pa.array(batch["title"]).to_pylist() for batch in part.read(binding)] == [["Title"]]


def test_mesh_is_found_and_read(tmp_path, suffix):
    file = write_file(tmp_path, f"desc2027{suffix}", descriptor_xml({"D1": ("Asthma", ["C08"])}))
    assert files_within(file.parent, mesh.SUFFIXES) == [file]
    with file.open() as stream:
        assert [topic["name"] for topic in mesh.read_mesh(stream)] == ["Asthma"]


@pytest.mark.parametrize(
    ("name", "suffix"), [("a.tgz", ".gz"), ("a.tbz2", ".bz2"), ("a.txz", ".xz"), ("a.tzst", ".zst")]
)
def test_a_tar_archive_with_a_short_suffix_and_a_compressed_member(tmp_path, name, suffix):
    compress = COMPRESSORS[suffix]
    archive = create_tar({f"a.nxml{suffix}": compress(jats("Title", pmid=1).encode())})
    assert read_field("jats", write_file(tmp_path, name, compress(archive)), "title") == ["Title"]


def test_init_recognizes_compressed_files(tmp_path, suffix):
    files = {
        "a.xml": article_set(article(1)),
        "b.jsonl": work(1, publication_year=2018),
        "c.csv": "citing,cited\n1,2\n",
        "desc2027": descriptor_xml({"D1": ("Asthma", ["C08"])}),
    }
    write_files(tmp_path, {name + suffix: content for name, content in files.items()})
    assert [find.kind for find in survey(Storage(tmp_path).locate("."))] == ["pubmed", "openalex", "citations", "mesh"]


def test_a_recompressed_baseline_keeps_its_year(tmp_path, suffix):
    assert mirrors.baseline_year([Storage(tmp_path).locate(f"pubmed27n0001.xml{suffix}")]) == 27


def test_a_table_beside_openalex_works_is_not_read_as_works(tmp_path, suffix):
    write_files(tmp_path, {f"works.jsonl{suffix}": work(1), f"reviews.csv{suffix}": "id,review\nW1,a\n"})
    assert [file.name for file in mirrors.snapshot_files(Storage(tmp_path).locate("."))] == [f"works.jsonl{suffix}"]


def test_concatenated_streams_are_all_read(tmp_path, suffix):
    parts = [b"first", b"", LARGE_CONTENT, b"last" * 1_000_000]
    file = write_file(tmp_path, f"a{suffix}", b"".join(map(COMPRESSORS[suffix], parts)))
    assert read_content(file) == b"".join(parts)


def test_zstd_with_a_long_window_is_read(tmp_path):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    content = compressor.compress(b"text") + compressor.flush()
    assert read_content(write_file(tmp_path, "a.zst", content)) == b"text"


def test_inputs_in_an_unsupported_compression_are_told_from_other_files():
    unsupported = ["a.xml.lz4", "a.XML.zip", "a.xml.gz.zip", "a.xml.gz.xz", "a.tgz.7z", "a.xml.zip.gz"]
    others = ["a.xml", "a.xml.xz", "a.tgz", "a.xml.gz.md5", "figures.zip", "a.pdf.gz"]
    suffixes = FORMATS["jats"].suffixes
    assert [name for name in unsupported + others if has_unsupported_compression(name, suffixes)] == unsupported


def test_padding_between_xz_streams_is_skipped(tmp_path):
    streams = (COMPRESSORS[".xz"](part) + bytes(8) for part in (b"first", b"last"))
    assert read_content(write_file(tmp_path, "a.xz", b"".join(streams))) == b"firstlast"


@pytest.mark.parametrize("damage", ["truncated", "truncated trailer", "damaged second stream", "not compressed"])
def test_a_damaged_file_is_refused_by_name(tmp_path, suffix, damage):
    compressed = COMPRESSORS[suffix](b"id,title\n" * 1000)
    content = {
        "truncated": compressed[: len(compressed) // 2],
        "truncated trailer": compressed[:-1],
        "damaged second stream": compressed + b"?" + compressed[1:],
        "not compressed": b"id,title\n" * 1000,
    }[damage]
    with pytest.raises(InputError, match=rf"a\.csv\{suffix}: cannot be read as \{suffix} data"):
        read_content(write_file(tmp_path, f"a.csv{suffix}", content))


@pytest.mark.parametrize("name", ["a.xml", "a.nbib", "a.jsonl"])
def test_a_compressed_file_without_its_suffix_gets_a_hint(tmp_path, suffix, name):
    key, content, field, _ = RECORD_FILES[name]
    with pytest.raises(InputError, match="If it is compressed, end its name in"):
        read_field(key, write_file(tmp_path, name, COMPRESSORS[suffix](content)), field)
