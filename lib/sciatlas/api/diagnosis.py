"""Whether this machine and its cluster can run the job, and the fix for whatever cannot."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from pyspark.sql import SparkSession

from sciatlas.algorithms.arrays import Papers
from sciatlas.api.connecting import session_for, storage_for
from sciatlas.config import Config
from sciatlas.errors import InputError, WarehouseError, explained, first_line, last_cause
from sciatlas.files import PARTIAL, Location, Storage
from sciatlas.inputs.finder import InputFiles
from sciatlas.inputs.text_model import resolve_model
from sciatlas.runtime.credentials import redacted
from sciatlas.runtime.jars import ARTIFACTS, PINNED, loaded_from
from sciatlas.runtime.memory import MIB, Budget
from sciatlas.runtime.tasks import Columns, run_tasks
from sciatlas.runtime.workers import ask_workers, installed, unseen
from sciatlas.session import spark_session
from sciatlas.steps.clustering.embeddings import tried_precision
from sciatlas.version import VERSION
from sciatlas.warehouse.catalog import Catalog
from sciatlas.warehouse.marker import OWN_PREFIX
from sciatlas.warehouse.runs import all_runs, collect_model_commits
from sciatlas.warehouse.store import Warehouse

JAVA_VERSION = 25
# Workers unpickle objects of these, or compute with them what must repeat exactly.
MUST_MATCH = ("numpy", "pyarrow", "pydantic")
# Their compiled parts can fail to load though pip has them.
NATIVE = ("torch", "numba", "igraph")
NATIVE_BYTES = 800 * MIB
TRIAL: Papers = [("A title", "An abstract of some length. " * 30)]
_FIX_ACCESS = "Give this user the right to write there, or choose another `warehouse`."


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`."""

    check: str
    is_sound: bool
    # What was found, and if that is not sound, the fix.
    detail: str


def examine(config: Config | None) -> Iterator[Finding]:
    yield (java := _finding("java", _java))
    yield _finding("versions", _versions)
    if not java.is_sound:
        return
    yield _finding("spark", lambda: _spark(config))
    if not (spark := SparkSession.getActiveSession()):
        return
    yield from (_finding(check, test) for check, test in _Examination(spark, config).checks().items())


def _finding(check: str, test: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, test())
    except (InputError, WarehouseError) as error:
        return Finding(check, False, redacted(str(error)))


def _java() -> str:
    fix = f"Run `apt-get install openjdk-{JAVA_VERSION}-jre-headless`, or point JAVA_HOME at Java {JAVA_VERSION}."
    home = os.environ.get("JAVA_HOME")
    if not (java := shutil.which(str(Path(home, "bin", "java")) if home else "java")):
        raise InputError(f"There is no Java {f'in JAVA_HOME, {home}' if home else 'on the PATH'}. {fix}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    found = re.search(r'version "((\d+)[^"]*)"', said)
    if not found or int(found[2]) != JAVA_VERSION:
        raise InputError(f"{java} is Java {found[1] if found else 'of no known version'}. {fix}")
    return f"{found[1]} at {java}"


def _versions() -> str:
    from pyspark import __version__ as spark_version

    # spark-submit brings a pyspark that pip does not know.
    found = {"pyspark": spark_version} | {name: _version_of(name) for name in PINNED if name != "pyspark"}
    if wrong := [name for name in PINNED if found[name] != PINNED[name]]:
        fix = " ".join(f"{name}=={PINNED[name]}" for name in wrong)
        raise InputError(
            f"{wrong[0]} is {found[wrong[0]] or 'missing'}, which the jars do not fit. Run: pip install {fix}"
        )
    if missing := [name for name, version in installed().items() if not version]:
        raise InputError(f"Packages are missing. Run: pip install {' '.join(missing)}")
    named = {"sciatlas": VERSION, "Python": sys.version.split()[0], **found}
    return ", ".join(f"{name} {version}" for name, version in named.items())


def _version_of(package: str) -> str | None:
    return next((it.version for it in metadata.distributions(name=package)), None)


def _spark(config: Config | None) -> str:
    spark = session_for(config) if config else spark_session({})
    if not spark.version.startswith(PINNED["pyspark"]):
        raise InputError(
            f"Spark is {spark.version}, and the jars need {PINNED['pyspark']}. Set SPARK_HOME to that one."
        )
    return f"{spark.version} on {spark.sparkContext.master}"


class _Examination:
    """The checks that need Spark. Those that pass add the places that the workers must see too."""

    def __init__(self, spark: SparkSession, config: Config | None) -> None:
        self._spark, self._config = spark, config
        self._seen: dict[str, Location] = {}
        self._writable: Location | None = None

    def checks(self) -> dict[str, Callable[[], str]]:
        if not (config := self._config):
            return {"jars": self._jars, "workers": self._workers}
        storage = storage_for(config, self._spark)
        return {
            "jars": self._jars,
            "inputs": lambda: self._inputs(config, storage),
            "model": lambda: self._model(config, storage),
            "warehouse": lambda: self._warehouse(config, storage),
            "workers": self._workers,
        }

    def _jars(self) -> str:
        names = []
        for artifact, file in ARTIFACTS.items():
            name, version = loaded_from(self._spark._jvm, file), artifact.rpartition(":")[2]
            if re.search(r"-\d[\d.]+\.jar$", name) and not name.endswith(f"-{version}.jar"):
                raise InputError(f"The class path has {name}. Replace it by {artifact}.")
            names.append(name)
        return ", ".join(names)

    def _inputs(self, config: Config, storage: Storage) -> str:
        files = InputFiles(self._spark, config, storage).by_key()
        self._seen |= {str(found[0]): found[0] for found in files.values()}
        return ", ".join(f"{key} ({len(found):,} file{'s' * (len(found) > 1)})" for key, found in files.items())

    def _model(self, config: Config, storage: Storage) -> str:
        if config.text.embeddings or not any(source.needs_text for source in config.sources.values()):
            return "none is needed"
        warehouse = Warehouse(self._spark, storage.locate(config.warehouse))
        runs = all_runs(warehouse) if warehouse.marker.exists() else []
        pinned_commit = collect_model_commits(runs).get(config.text.model)
        model = resolve_model(config.text.model, storage, pinned_commit).fetch_snapshot()
        if not model.revision:
            self._seen[config.text.model] = storage.locate(config.text.model)
        try:
            return f"{model.identity} embeds on a worker, best in {tried_precision(self._spark, model, TRIAL)}"
        except Exception as error:
            raise explained(error, "") or InputError(
                f"{model.identity} fails on a worker ({last_cause(error)}). "
                "Set `text.model` to a sentence-transformers model, or to a directory that every worker can read."
            ) from None

    def _warehouse(self, config: Config, storage: Storage) -> str:
        warehouse = Warehouse(self._spark, root := storage.locate(config.warehouse))
        warehouse.marker.check()
        with _probe_in(root) as probe:
            path = self._spark._jvm.org.apache.hadoop.fs.Path(probe.uri)  # type: ignore[union-attr]
            try:
                filesystem = path.getFileSystem(self._spark._jsparkSession.sessionState().newHadoopConf())
                filesystem.create(path).close()
                filesystem.delete(path, False)
            except Exception as error:
                raise InputError(f"{root}: Spark cannot write there ({first_line(error)}). {_FIX_ACCESS}") from None
        self._writable = root
        if config.catalog:
            Catalog(warehouse, config.catalog)
        return f"{root} can be written" + (f", and the catalog {config.catalog} is free" if config.catalog else "")

    def _workers(self) -> str:
        Budget.of(self._spark).require_usable_share()
        if root := self._writable:
            with _probe_in(root) as probe:
                workers = ask_workers(self._spark, self._seen | {str(root): probe}, probe)
        else:
            workers = ask_workers(self._spark, self._seen)
        own = installed()
        for worker in workers:
            wrong = [
                name
                for name, version in worker.packages.items()
                if own[name] and (not version or (name in MUST_MATCH and version != own[name]))
            ]
            if wrong:
                fix = " ".join([worker.python, "-m pip install", *(f"{name}=={own[name]}" for name in wrong)])
                raise InputError(f"The worker on {worker.host} lacks what the driver has. Run there: {fix}")
            if worker.unseen:
                raise InputError(unseen(worker))
        self._load_native_libraries()
        return ", ".join(f"{worker.python} on {worker.host}" for worker in workers)

    def _load_native_libraries(self) -> None:
        budget = Budget.of(self._spark)

        def load(names: Sequence[str]) -> Iterator[Columns]:
            with budget.held("Loading the libraries", NATIVE_BYTES):
                yield {"name": [importlib.import_module(name).__name__ for name in names]}

        try:
            run_tasks(self._spark, [NATIVE], load, "name string", NATIVE_BYTES).collect()
        except Exception as error:
            raise explained(error, "") or InputError(
                f"A library does not load on a worker ({last_cause(error)}). Install it again."
            ) from None


@contextmanager
def _probe_in(root: Location) -> Iterator[Location]:
    """A file that was written there. It goes again, and so do the folders that were made for it."""
    made: list[Location] = []
    while not (above := made[-1].parent if made else root).exists() and root.is_local:
        made.append(above)
    probe = root / f"{OWN_PREFIX}_probe_{uuid.uuid4().hex}{PARTIAL}"
    try:
        probe.write(b"probe")
    except OSError as error:
        raise InputError(f"{root}: cannot write there ({error}). {_FIX_ACCESS}") from None
    try:
        yield probe
    finally:
        probe.delete()
        for folder in made:
            if not folder.children():
                folder.delete()
