import shutil

import pytest

import sciatlas
from tests.support import subjects
from tests.support.project import ODD_FOLDER


@pytest.fixture(scope="package")
def papers():
    return subjects.generate()


@pytest.fixture(scope="package")
def config(spark, papers, tmp_path_factory):
    return subjects.save(tmp_path_factory.mktemp("subjects") / ODD_FOLDER, papers, clustering={"resolutions": 2})


@pytest.fixture(scope="package")
def studied(config):
    """All four analyses of the whole corpus, begun in an empty warehouse. Tests only read it."""
    for analyse in (sciatlas.landscape, sciatlas.players, sciatlas.pathways):
        analyse(config, quiet=True)
    return sciatlas.search(config, terms=["aorta OR clay", ["stent", "peat"]], core=["3", "pmid:6"], quiet=True)


@pytest.fixture
def own(studied, config, tmp_path):
    """The configuration of a copy that the test may change."""
    return shutil.copytree(config.parent, tmp_path / "own") / config.name
