import copy
import shutil

import pytest

import sciatlas
from tests.support.fields import Fields
from tests.support.project import ODD_FOLDER


@pytest.fixture(scope="package")
def mapped(spark, tmp_path_factory):
    """The corpus, and its map at the planted sizes, built in an empty warehouse. Tests only read these."""
    fields = Fields(tmp_path_factory.mktemp("fields") / ODD_FOLDER)
    return fields, sciatlas.map(fields.config, clusters=(27, 9, 3), quiet=True)


@pytest.fixture(scope="package")
def evaluated(mapped, tmp_path_factory):
    """The arguments for a copy of that warehouse after `run`. Tests may add answers to it."""
    fields, _ = mapped
    place = shutil.copytree(fields.folder / "warehouse", tmp_path_factory.mktemp("evaluated") / "warehouse")
    sciatlas.run(fields.config, overrides={"warehouse": str(place)}, quiet=True)
    return {"config": fields.config, "overrides": {"warehouse": str(place)}, "quiet": True}


@pytest.fixture
def own(mapped, evaluated, tmp_path):
    """The corpus with that warehouse, in a folder that the test may change."""
    fields = copy.deepcopy(mapped[0])
    fields.folder = tmp_path
    fields.config = fields.save()
    shutil.copytree(evaluated["overrides"]["warehouse"], tmp_path / "warehouse")
    return fields
