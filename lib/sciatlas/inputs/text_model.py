"""The model that `text.model` names: its pinned identity, and its files on the current host."""

import os
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import filelock
from pyarrow import fs
from pyspark.sql import SparkSession

from sciatlas.errors import SetupError
from sciatlas.files import Location, Storage, digest, signature
from sciatlas.runtime.memory import Budget
from sciatlas.runtime.tasks import Columns, run_tasks
lazy from sciatlas.inputs import model_hub


@dataclass(frozen=True)
class TextModel:
    # The name on the Hugging Face Hub, or the path of the model's directory.
    name: str
    # The commit on the Hub. None for a directory.
    revision: str | None
    # Changes whenever the weights do.
    identity: str
    # The model's directory, if it is on an object store or HDFS.
    remote: Location | None = field(default=None, compare=False)
    # The snapshot in the driver's cache and all its files, once `fetch_snapshot` has run.
    snapshot: Path | None = field(default=None, compare=False)
    snapshot_files: tuple[Path, ...] = field(default=(), compare=False)

    def fetch_snapshot(self) -> TextModel:
        """Find or download a Hub model's snapshot on the driver. Return the model with the snapshot's paths."""
        if not self.revision or self.snapshot:
            return self
        snapshot = model_hub.fetch_snapshot(self.name, self.revision)
        files = tuple(path for path in snapshot.rglob("*") if path.is_file())
        return replace(self, snapshot=snapshot, snapshot_files=files)

    def get_local_directory(self) -> str:
        """Return a directory on the current host from which the model loads without a request.

        A host that cannot read the driver's snapshot uses its own cache, and downloads into it if necessary.
        """
        if self.remote:
            return self._copy_remote_directory(self.remote)
        if not self.revision:
            if not os.access(self.name, os.R_OK):
                raise SetupError(f"`text.model`: {self.name} is not readable. Mount it under the same path.")
            return self.name
        if self.snapshot and all(os.access(file, os.R_OK) for file in self.snapshot_files):
            return str(self.snapshot)
        return str(model_hub.fetch_snapshot(self.name, self.revision))

    def _copy_remote_directory(self, remote: Location) -> str:
        """Copy `remote` once for each host."""
        copy = Path(tempfile.gettempdir()) / f"sciatlas-{os.getuid()}-model-{digest(self.identity)}"
        with filelock.FileLock(f"{copy}.lock"):
            if not copy.exists():
                with tempfile.TemporaryDirectory() as temporary_directory:
                    target = Path(temporary_directory, "model")
                    target.mkdir()
                    fs.copy_files(remote.path, str(target), remote.filesystem)
                    target.rename(copy)
        return str(copy)


def resolve_model(setting: str, storage: Storage, pinned_commit: str | None = None) -> TextModel:
    """Pin the model that `setting` names, so that every executor loads the same weights. Nothing is downloaded.

    Unless `setting` is `name@revision`, it stays at `pinned_commit`, since another commit embeds every text again.
    """
    directory = storage.locate(setting)
    if directory.is_folder():
        if not (directory / "config.json").exists() and not (directory / "modules.json").exists():
            raise SetupError(f"{directory}: holds no model. Set `text.model` to a sentence-transformers model.")
        identity = f"{directory}@{digest(signature(directory))[:12]}"
        return TextModel(directory.path, None, identity, None if directory.is_local else directory)

    name, _, requested_revision = setting.partition("@")
    if "/" not in name:
        name = f"sentence-transformers/{name}"
    commit = model_hub.resolve_commit(name, requested_revision or pinned_commit)
    return TextModel(name, commit, f"{name}@{commit}")


def require_model_on_workers(spark: SparkSession, model: TextModel) -> None:
    """On a cluster, have the executors locate the model's files. One task for each core usually reaches them all."""
    if Budget.of(spark).is_local:
        return

    def locate_model(_: int) -> Iterator[Columns]:
        try:
            model.get_local_directory()
        except SetupError as error:
            # Spark would retry a task that raises, and wait for the network each time.
            yield {"error": f"On the worker {socket.gethostname()}, {error}"}

    task_indices = range(spark.sparkContext.defaultParallelism)
    if failures := run_tasks(spark, task_indices, locate_model, "error string").collect():
        raise SetupError(failures[0].error)
