import io

import pytest

from sciatlas.errors import InputError
from sciatlas.readers.mesh import read_mesh
from tests.support.project import descriptor_xml


def read(text):
    return [(node.get("topic_id"), node["label"], node["name"]) for node in read_mesh(io.BytesIO(text.encode()))]


def test_descriptor_xml_gives_a_row_for_each_tree_number_and_ignores_cross_references():
    related = "<SeeRelatedList><DescriptorUI>D9</DescriptorUI></SeeRelatedList><DescriptorUI>"
    text = descriptor_xml({"D1": ("Head", ["A01.4", "A02"]), "D2": ("Male", [])}).replace("<DescriptorUI>", related)
    assert read(text) == [("A01.4", "D1", "Head"), ("A02", "D1", "Head"), (None, "D2", "Male")]


def test_ascii_descriptors():
    record = "*NEWRECORD\r\nRECTYPE = D\r\nMH = {}\r\nMH_TH = NLM\r\nENTRY = a = b\r\n{}UI = {}\r\n\r\n"
    text = record.format("Head", "MN = A01.4\r\nMN = A02\r\n", "D000001") + record.format("Male", "", "D008297")
    assert read(text) == [("A01.4", "D000001", "Head"), ("A02", "D000001", "Head"), (None, "D008297", "Male")]
    with pytest.raises(InputError, match="record at line 10, so it is cut off"):
        read(text[:-8])


def test_entry_terms_become_synonyms():
    terms = "".join(f"<Term><String>{it}</String></Term>" for it in ("Head", "Heads", "Caput"))
    concepts = f"<ConceptList><Concept><TermList>{terms}</TermList></Concept></ConceptList><TreeNumberList>"
    xml = descriptor_xml({"D000001": ("Head", ["A01"])}).replace("<TreeNumberList>", concepts)
    ascii = "*NEWRECORD\nMH = Head\nPRINT ENTRY = Heads|T029|NON\nENTRY = Caput\nMN = A01\nUI = D000001\n"
    for text in (xml, ascii):
        assert [node["synonyms"] for node in read_mesh(io.BytesIO(text.encode()))] == [["Caput", "Heads"]]


def test_mtrees_has_names_only():
    assert read("\ufeffBody Regions;A01\r\n\r\n Head; Neck;A01.456\r\n") == [
        ("A01", None, "Body Regions"),
        ("A01.456", None, "Head; Neck"),
    ]


@pytest.mark.parametrize(
    ("text", "message"), [("<html/>", "<html>"), ("Head;A01\n*NEWRECORD", "line 2"), ("", "no MeSH tree number")]
)
def test_other_files_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
