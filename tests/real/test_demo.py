"""The notebooks run the demo: real PubMed and MeSH files, and a real model."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.support.project import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("conf", "scripts", "notebooks"):
        shutil.copytree(ROOT / name, checkout / name)
    return checkout, tables_of(checkout / "notebooks" / "tour.ipynb")


def tables_of(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=1500, resources={"metadata": {"path": path.parent}}).execute()
    return [it.data["text/plain"] for cell in notebook.cells for it in cell.get("outputs", []) if "data" in it]


def test_the_notebook_shows_tables(executed):
    tables = executed[1]
    assert len(tables) == 5
    assert "citation/mixed" in tables[0]
    assert tables[3].count("pmid:") == 10
    assert tables[4].count("; ") >= 8


def test_the_demos_report_names_its_size_its_model_and_its_thin_references(executed, open_report):
    page = open_report(executed[0] / "out" / "demo" / "warehouse")
    expect(page.locator(".lead")).to_contain_text("papers from 1978")
    expect(page.locator(".lead")).to_contain_text("all-MiniLM-L6-v2")
    expect(page.locator("#notices")).to_contain_text("References are thin")


def test_the_notebook_on_a_field_shows_each_study(executed):
    cleaning, communities, partners, topics, found = tables_of(executed[0] / "notebooks" / "field.ipynb")
    assert "with the thesaurus" in cleaning
    assert "breast cancer" in communities
    assert "Universi" in partners
    assert "alive" in topics
    assert "receptor" in found.lower()
