"""Which files a text model needs, and which snapshots in the Hugging Face cache have them. No request is made."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.file_download import repo_folder_name

WEIGHT_PATTERNS = ("*.safetensors", "pytorch_model*.bin")
# Exports for other runtimes, which can be ten times the size of the PyTorch weights.
_EXPORT_DIRECTORIES = frozenset({"coreml", "onnx", "openvino"})
_EXPORT_SUFFIXES = frozenset({".ckpt", ".gguf", ".h5", ".msgpack", ".onnx", ".onnx_data", ".ot", ".tflite"})
_VOCABULARY_PATTERNS = ("tokenizer.json", "vocab.*", "*.model")
# If one of these files is missing, the loader uses defaults, which changes the vectors without an error.
_CHECKPOINT_SETTINGS = ("modules.json", "config.json", "tokenizer_config.json")
_MODULE_SETTINGS = ("sentence_bert_config.json", "config_sentence_transformers.json")
_LOADED_PATTERNS = (
    *WEIGHT_PATTERNS,
    *_VOCABULARY_PATTERNS,
    *_CHECKPOINT_SETTINGS,
    *_MODULE_SETTINGS,
    *("*.index.json", "added_tokens.json", "merges.txt", "special_tokens_map.json"),
)


def select_model_files(paths: Iterable[str]) -> list[str]:
    """Return a repository's `paths` without the exports, and without pickled weights that safetensors replace."""
    files = [PurePosixPath(path) for path in paths]
    safetensors_directories = {file.parent for file in files if file.suffix == ".safetensors"}
    return [
        str(file)
        for file in files
        if file.parts[0] not in _EXPORT_DIRECTORIES
        and file.suffix not in _EXPORT_SUFFIXES
        and not (file.match("pytorch_model*.bin*") and file.parent in safetensors_directories)
    ]


def matches_any(path: str, patterns: Iterable[str]) -> bool:
    return any(PurePosixPath(path).match(pattern) for pattern in patterns)


def get_snapshot_directory(name: str, commit: str) -> Path:
    return _get_repository_directory(name) / "snapshots" / commit


def is_snapshot_complete(name: str, commit: str) -> bool:
    """Return whether the cache has the repository's listing, and every selected file in it."""
    return _list_missing_files(name, commit) == []


def is_snapshot_loadable(name: str, commit: str) -> bool:
    """Return whether the cache has every file that sentence-transformers reads, which is all that it caches."""
    missing_files = _list_missing_files(name, commit)
    if missing_files is None:
        return _is_loadable_without_listing(name, commit)
    return not any(matches_any(path, _LOADED_PATTERNS) for path in missing_files)


def find_cached_commit(name: str, revision: str | None) -> str | None:
    """Return the commit that the cache records for `revision`.

    Without a `revision`, prefer a loadable snapshot, since a dry run records a new commit without downloading it.
    """
    repository = _get_repository_directory(name)
    ref_file = repository / "refs" / (revision or hub.constants.DEFAULT_REVISION)
    recorded_commit = ref_file.read_text().strip() if ref_file.is_file() else None
    if revision or (recorded_commit and is_snapshot_loadable(name, recorded_commit)):
        return recorded_commit
    newest_first = sorted(repository.glob("snapshots/*/"), key=lambda snapshot: -snapshot.stat().st_mtime)
    return next((path.name for path in newest_first if is_snapshot_loadable(name, path.name)), recorded_commit)


def _get_repository_directory(name: str) -> Path:
    return Path(hub.constants.HF_HUB_CACHE).expanduser().resolve() / repo_folder_name(repo_id=name, repo_type="model")


def _list_missing_files(name: str, commit: str) -> list[str] | None:
    """Return the selected files that the snapshot lacks, or None if the repository's listing is not cached."""
    try:
        listing = hub.get_cached_repo_tree(name, revision=commit)
    except errors.CachedRepoTreeNotFoundError:
        return None
    directory = get_snapshot_directory(name, commit)
    return [path for path in select_model_files(file.path for file in listing) if not (directory / path).is_file()]


def _is_loadable_without_listing(name: str, commit: str) -> bool:
    """Older releases of huggingface_hub cache no listing, but record the requested files that do not exist."""
    directory = get_snapshot_directory(name, commit)
    modules_file = directory / "modules.json"
    modules = json.loads(modules_file.read_bytes()) if modules_file.exists() else []
    settings = _CHECKPOINT_SETTINGS + _MODULE_SETTINGS if modules else _CHECKPOINT_SETTINGS
    has_settings = all(hub.try_to_load_from_cache(name, file, revision=commit) is not None for file in settings)
    has_modules = all((directory / module["path"]).is_dir() or "Normalize" in module["type"] for module in modules)
    has_weights = any(any(directory.glob(pattern)) for pattern in WEIGHT_PATTERNS)
    has_vocabulary = any(any(directory.glob(pattern)) for pattern in _VOCABULARY_PATTERNS)
    return has_settings and has_modules and has_weights and has_vocabulary
