"""Resolving and fetching the text model, against a mock of the Hub and without Spark."""

import json
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest

from sciatlas.errors import SetupError
from sciatlas.files import Storage
from sciatlas.inputs import model_cache, model_hub
from sciatlas.inputs.text_model import resolve_model
from tests.support.hub import DISCONNECT, HANG, MODEL_NAME, read_files

MODULES = [
    {"path": "", "type": "sentence_transformers.models.Transformer"},
    {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    {"path": "2_Normalize", "type": "sentence_transformers.models.Normalize"},
]
LOADED_FILES = {
    "modules.json": json.dumps(MODULES).encode(),
    "config.json": b"{}",
    "config_sentence_transformers.json": b'{"prompts": {}}',
    "sentence_bert_config.json": b'{"max_seq_length": 8}',
    "tokenizer_config.json": b'{"do_lower_case": false}',
    "1_Pooling/config.json": b'{"pooling_mode": "cls"}',
    "tokenizer.json": b"tokens",
    "model.safetensors": b"weights",
}
MODEL_FILES = LOADED_FILES | {"notes [1].md": b"notes"}
EXPORTS = dict.fromkeys(["onnx/model.onnx", "openvino/openvino_model.bin", "tf_model.h5", "pytorch_model.bin"], b"x")
NETWORK_FAILURES = [DISCONNECT, HANG, 503]


@pytest.fixture(autouse=True)
def commit(hub, monkeypatch):
    monkeypatch.setattr(model_hub, "TIMEOUT_SECONDS", 2)
    return hub.add_commit(MODEL_FILES | EXPORTS)


def resolve_setting(setting=MODEL_NAME, pinned_commit=None):
    return resolve_model(setting, Storage(Path("/nonexistent")), pinned_commit)


def cache_files(paths, with_listing):
    """Fill the cache as sentence-transformers does, which leaves the repository's listing only in newer releases."""
    if with_listing:
        huggingface_hub.snapshot_download(MODEL_NAME, allow_patterns=[])
    for path in paths:
        huggingface_hub.hf_hub_download(MODEL_NAME, path)


def test_resolving_pins_the_commit_and_downloads_nothing(hub, commit):
    assert resolve_setting("tiny").identity == f"{MODEL_NAME}@{commit}"
    assert [request for request in hub.requests if "/resolve/" in request] == []


def test_the_snapshot_has_every_file_except_other_weight_formats():
    assert read_files(resolve_setting().fetch_snapshot().snapshot) == MODEL_FILES


def test_pickled_weights_are_kept_where_there_are_no_safetensors():
    paths = ["model.safetensors", "pytorch_model.bin", "2_Dense/pytorch_model.bin"]
    assert model_cache.select_model_files(paths) == ["model.safetensors", "2_Dense/pytorch_model.bin"]


def test_a_pinned_commit_stays_unless_a_revision_is_requested(hub, commit):
    newer_commit = hub.add_commit(MODEL_FILES)
    hub.refs["refs/pr/1"] = newer_commit
    assert resolve_setting("tiny", commit).revision == commit
    assert resolve_setting("tiny@refs/pr/1", commit).identity == f"{MODEL_NAME}@{newer_commit}"


def test_a_pinned_and_cached_model_makes_no_request(hub, commit):
    snapshot = resolve_setting().fetch_snapshot().snapshot
    hub.requests.clear()
    assert resolve_setting(pinned_commit=commit).fetch_snapshot().snapshot == snapshot
    assert hub.requests == []


@pytest.mark.parametrize("failure", NETWORK_FAILURES)
def test_a_cached_model_resolves_without_the_network(hub, failure):
    snapshot = resolve_setting().fetch_snapshot().snapshot
    hub.failure = failure
    assert resolve_setting().fetch_snapshot().snapshot == snapshot


def test_a_commit_that_was_resolved_but_not_downloaded_does_not_hide_the_cached_model(hub, commit):
    resolve_setting().fetch_snapshot()
    newer_commit = hub.add_commit(MODEL_FILES)
    assert resolve_setting().revision == newer_commit
    hub.failure = DISCONNECT
    assert resolve_setting().fetch_snapshot().revision == commit


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(SetupError, match="Set HF_HOME"):
        resolve_setting().fetch_snapshot()


def test_a_cached_tag_resolves_in_offline_mode(hub, commit, monkeypatch):
    hub.refs["v1"] = commit
    snapshot = resolve_setting("tiny@v1").fetch_snapshot().snapshot
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert resolve_setting("tiny@v1").fetch_snapshot().snapshot == snapshot


@pytest.mark.parametrize("with_listing", [False, True])
def test_a_model_that_sentence_transformers_cached_works_without_the_network(hub, with_listing):
    cache_files(LOADED_FILES, with_listing)
    hub.failure = DISCONNECT
    assert read_files(resolve_setting().fetch_snapshot().snapshot) == LOADED_FILES


@pytest.mark.parametrize("missing", LOADED_FILES)
@pytest.mark.parametrize("with_listing", [False, True])
def test_an_incomplete_cache_is_refused_offline_and_completed_online(hub, missing, with_listing):
    cache_files(LOADED_FILES.keys() - {missing}, with_listing)
    hub.failure = DISCONNECT
    with pytest.raises(SetupError, match="is not in the cache"):
        resolve_setting().fetch_snapshot()
    hub.failure = None
    assert read_files(resolve_setting().fetch_snapshot().snapshot) == MODEL_FILES


@pytest.mark.parametrize("failure", NETWORK_FAILURES)
@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_network_failure_is_one_request_and_one_message(hub, commit, capfd, failure, is_pinned):
    hub.failure = failure
    with pytest.raises(SetupError, match=f"downloading it from {hub.url} failed") as raised:
        resolve_setting(pinned_commit=commit if is_pinned else None).fetch_snapshot()
    assert len(hub.requests) == 1
    assert "\n" not in str(raised.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("path", ["sentence_bert_config.json", "model.safetensors", "2_Dense/model.safetensors"])
def test_a_failed_download_is_resumed_and_never_used(hub, path):
    files = MODEL_FILES | {"2_Dense/model.safetensors": b"dense weights"}
    hub.failing_suffix = f"{hub.add_commit(files)}/{path}"
    hub.failure = 403
    with pytest.raises(SetupError, match="is not in the cache"):
        resolve_setting().fetch_snapshot()
    hub.failure = None
    assert read_files(resolve_setting().fetch_snapshot().snapshot) == files


def test_the_large_etag_timeout_of_a_mirror_works(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    assert read_files(resolve_setting().fetch_snapshot().snapshot) == MODEL_FILES


@pytest.mark.parametrize(
    ("setting", "message"),
    [("other", "neither a directory nor a model"), ("./a/b", "neither a directory"), ("tiny@v9", "no revision 'v9'")],
)
def test_a_wrong_setting_names_its_cause(setting, message):
    with pytest.raises(SetupError, match=message):
        resolve_setting(setting)


def test_a_repository_without_weights_is_refused(hub):
    hub.add_commit({"config.json": b"{}", "onnx/model.onnx": b"x"})
    with pytest.raises(SetupError, match="has no PyTorch weights"):
        resolve_setting().fetch_snapshot()


def test_an_executor_with_another_cache_uses_the_drivers_snapshot(hub, tmp_path, monkeypatch):
    model = resolve_setting().fetch_snapshot()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "executor"))
    hub.requests.clear()
    assert model.get_local_directory() == str(model.snapshot)
    assert hub.requests == []


def test_an_executor_that_lacks_a_file_of_the_drivers_snapshot_downloads_the_pinned_commit(hub, tmp_path, monkeypatch):
    model = resolve_setting().fetch_snapshot()
    (model.snapshot / "tokenizer.json").unlink()
    hub.add_commit(MODEL_FILES | {"model.safetensors": b"newer weights"})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "executor"))
    directory = Path(model.get_local_directory())
    assert directory.is_relative_to(tmp_path / "executor")
    assert read_files(directory) == MODEL_FILES


def test_a_directory_that_an_executor_cannot_see_is_not_taken_for_a_name(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    model = replace(resolve_setting(str(tmp_path)), name=str(tmp_path / "unmounted"))
    with pytest.raises(SetupError, match="unmounted is not readable"):
        model.get_local_directory()
