"""Resolving and downloading a text model from the Hugging Face Hub, with the cache as the fallback."""

import glob
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.file_download import REGEX_COMMIT_HASH
from huggingface_hub.utils.tqdm import disable_progress_bars

from sciatlas.errors import SetupError, first_line, is_disk_full
from sciatlas.inputs import model_cache

# For connecting, and for each response for which the library sets no timeout.
TIMEOUT_SECONDS = 10


def resolve_commit(name: str, revision: str | None) -> str:
    """Return the commit hash of `revision`, or of the default branch. If the request fails, use the cache."""
    if revision and REGEX_COMMIT_HASH.fullmatch(revision):
        return revision
    with _configure_library():
        try:
            # resolve_revision records the commit for offline runs, but hides a failed request. model_info raises it.
            hub.model_info(name, revision=revision)
            return hub.resolve_revision(name, revision=revision).resolved
        except Exception as error:
            with suppress(errors.HFValidationError, OSError):
                if commit := model_cache.find_cached_commit(name, revision):
                    return commit
            raise _create_error(name, revision, error) from None


def fetch_snapshot(name: str, commit: str) -> Path:
    """Return the directory of the model's files at `commit`. No request is made if the cache has them all."""
    try:
        if not model_cache.is_snapshot_complete(name, commit):
            _download_snapshot(name, commit)
    except Exception as error:
        with suppress(errors.HFValidationError, OSError):
            if model_cache.is_snapshot_loadable(name, commit):
                return model_cache.get_snapshot_directory(name, commit)
        raise _create_error(name, commit, error) from None
    return model_cache.get_snapshot_directory(name, commit)


def _download_snapshot(name: str, commit: str) -> None:
    with _configure_library():
        # Unlike snapshot_download, model_info does not retry, so an unreachable Hub fails within the timeout.
        siblings = hub.model_info(name, revision=commit).siblings or []
        paths = model_cache.select_model_files(sibling.rfilename for sibling in siblings)
        if not any(model_cache.matches_any(path, model_cache.WEIGHT_PATTERNS) for path in paths):
            raise SetupError(f"`text.model`: '{name}' has no PyTorch weights. Name a sentence-transformers model.")
        hub.snapshot_download(name, revision=commit, allow_patterns=list(map(glob.escape, paths)))


def _create_error(name: str, revision: str | None, error: Exception) -> SetupError:
    if isinstance(error, SetupError):
        return error
    if isinstance(error, errors.RevisionNotFoundError):
        return SetupError(f"`text.model`: '{name}' has no revision '{revision}' on Hugging Face. Check the revision.")
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return SetupError(
            f"`text.model`: '{name}' is neither a directory nor a model that Hugging Face serves. "
            "Check the name, and set HF_TOKEN for a private or gated model."
        )
    # Unlike a network error, an error of the file system has a path.
    if is_disk_full(error) or getattr(error, "filename", None):
        hint = "Set HF_HOME to a writable directory with free space"
    else:
        hint = "Check the name and the network, then run again. Offline, set `text.model` to a model's directory"
    return SetupError(
        f"`text.model`: '{name}' is not in the cache, and downloading it from {hub.constants.ENDPOINT} failed "
        f"({type(error).__name__}: {first_line(error)[:200]}). {hint}."
    )


def _limit_timeouts(request: Any) -> None:
    """Keep a configured read timeout, since a mirror may fetch a whole file before it responds. Limit the others."""
    timeouts = request.extensions["timeout"]
    timeouts["connect"] = TIMEOUT_SECONDS
    timeouts["read"] = timeouts["read"] or TIMEOUT_SECONDS


@contextmanager
def _configure_library() -> Iterator[None]:
    """Limit the timeouts, and suppress progress bars and retry warnings so that a failure is one message."""
    request_hooks = hub.get_session().event_hooks["request"]
    logger = logging.getLogger(hub.__name__)
    previous_level = logger.level
    request_hooks.append(_limit_timeouts)
    logger.setLevel(logging.ERROR)
    try:
        with disable_progress_bars():
            yield
    finally:
        logger.setLevel(previous_level)
        request_hooks.remove(_limit_timeouts)
