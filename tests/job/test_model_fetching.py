"""When a run fetches the text model, against a mock of the Hub."""

import pytest

import sciatlas
from sciatlas.errors import SetupError
from sciatlas.inputs.text_model import TextModel, require_model_on_workers
from sciatlas.runtime.memory import GIB, Budget
from tests.support.hub import DISCONNECT, MODEL_NAME, read_files
from tests.support.project import keyed, write_config, write_csv
from tests.support.tiny_model import WORDS, save_model

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def commit(hub, tmp_path):
    save_model(tmp_path / "source").save(str(tmp_path / "repository"))
    return hub.add_commit(read_files(tmp_path / "repository"))


@pytest.fixture
def config(tmp_path):
    write_csv(tmp_path / "papers.csv", ["id", "title"], enumerate(WORDS, 1))
    text = {"model": "tiny", "precision": "float32"}
    return write_config(
        tmp_path, inputs={"documents": "papers.csv"}, sources={"citation": {"kinds": "text"}}, text=text
    )


def test_a_failed_download_stops_the_run_before_any_step(hub, commit, command, config, tmp_path):
    hub.failure = 403
    hub.failing_suffix = ".safetensors"
    outcome = command("run", config)
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert "is not in the cache" in outcome.err
    assert [path.name for path in (tmp_path / "warehouse").iterdir()] == ["_sciatlas.json"]


def test_a_run_that_embeds_nothing_downloads_nothing(hub, commit, config):
    assert sciatlas.plan(config)["embeddings"] != "up to date"
    sciatlas.run(config, until="corpus", quiet=True)
    assert [request for request in hub.requests if "/resolve/" in request] == []


@pytest.mark.slow
def test_executors_embed_from_the_drivers_snapshot_and_the_warehouse_keeps_its_commit(hub, commit, config):
    # The executors were started without the mock's address and cache, so only the driver's snapshot can serve them.
    results = sciatlas.run(config, until="embeddings", quiet=True)
    assert list(keyed(results, "embeddings", "model").values()) == [f"{MODEL_NAME}@{commit}"] * len(WORDS)

    newer_commit = hub.add_commit(hub.commits[commit])
    assert sciatlas.plan(config, until="embeddings")["embeddings"] == "up to date"
    overrides = {"text.model": f"tiny@{newer_commit}"}
    assert sciatlas.plan(config, until="embeddings", overrides=overrides)["embeddings"] != "up to date"

    hub.failure = DISCONNECT
    (finding,) = (finding for finding in sciatlas.doctor(config) if finding.check == "model")
    assert finding.is_sound
    assert commit in finding.detail


def test_a_cluster_whose_workers_cannot_read_the_model_is_refused(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(Budget, "of", lambda _: Budget(is_local=False, heap=GIB, cores=2, python_limit=None))
    require_model_on_workers(spark, TextModel(str(tmp_path), None, "readable"))
    with pytest.raises(SetupError, match=r"On the worker .*unmounted is not readable"):
        require_model_on_workers(spark, TextModel(str(tmp_path / "unmounted"), None, "unreadable"))
