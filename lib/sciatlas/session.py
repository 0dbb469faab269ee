"""The Spark session: the one that is there, or a quiet new one. The master is never chosen here."""

import atexit
import logging
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from pathlib import Path

import platformdirs
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from sciatlas.errors import InputError
from sciatlas.runtime.credentials import PASSWORD_IN_URL, is_secret
from sciatlas.runtime.jars import ARTIFACTS, S3_ARTIFACTS, absent_artifacts, add_jars
from sciatlas.runtime.memory import LEAN_WORKERS, TASK_LIMIT, machine_bytes

DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
KEPT_LOGS = 20
CATALOG_KIND = "spark.sql.catalogImplementation"
PACKAGE, SHIPPED = Path(__file__).parent, "sciatlas-from-driver.zip"

DEFAULTS = {
    "spark.app.name": "sciatlas",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalog.spark_catalog": DELTA_CATALOG,
    # A table's log is small, and Delta's default replays it in 50 tasks.
    "spark.databricks.delta.snapshotPartitions": "1",
    # Java never compiles a longer method, so Spark must split the code for long expressions.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    # Otherwise Spark sorts all rows by partition before it writes them, though a task has few partitions.
    "spark.sql.maxConcurrentOutputFileWriters": "8",
}


def spark_session(
    properties: Mapping[str, str | bool], *, with_s3: bool = False, with_catalog: bool = False
) -> SparkSession:
    """Properties from spark-submit win over those of the configuration."""
    # PySpark also gives this warning at startup and in mapInArrow, where no pandas data is exchanged.
    warnings.filterwarnings(
        "ignore", "PySpark does not yet fully support pandas", module=r"pyspark\.(testing|sql\.pandas\.functions)"
    )
    if active := _running():
        _require_delta(active, with_s3)
        _ship_package(active)
        return active

    wanted = {key: str(value).lower() if isinstance(value, bool) else value for key, value in properties.items()}
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        _launch_jvm(wanted)
    SparkContext._ensure_initialized()
    given = wanted | dict(SparkConf().getAll())
    is_local = re.fullmatch(r"local(\[.*\])?", given["spark.master"])
    defaults = _local_defaults() if is_local else LEAN_WORKERS if TASK_LIMIT in given else {}
    settings = DEFAULTS | defaults | _catalog_defaults(given, with_catalog) | given
    settings["spark.jars"] = _joined(given.get("spark.jars"), *add_jars(SparkContext._jvm, given, with_s3))
    settings["spark.sql.extensions"] = _joined(given.get("spark.sql.extensions"), DELTA_EXTENSION)
    # PySpark would print a failed query's Java trace before raising it.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        PySparkLogger.getLogger(name).setLevel(logging.CRITICAL)
    on_interrupt = signal.getsignal(signal.SIGINT)
    spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    # PySpark's Ctrl-C handler calls the JVM over the very connection that was interrupted, and fails with a trace.
    if signal.getsignal(signal.SIGINT) is not on_interrupt:
        signal.signal(signal.SIGINT, on_interrupt)
    atexit.register(spark.stop)
    _ship_package(spark)
    return spark


def _running() -> SparkSession | None:
    """In any thread."""
    if is_remote():
        raise InputError(
            "sciatlas needs Spark's own driver, which Spark Connect hides. Use spark-submit, or local mode."
        )
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    return None


def _ship_package(spark: SparkSession) -> None:
    """Executors run the driver's own code, whatever they have installed. A zip has come by --py-files already."""
    context = spark.sparkContext
    if PACKAGE.is_dir() and not context._jsc.sc().isLocal() and SHIPPED not in context._python_includes:  # type: ignore[operator]
        with zipfile.ZipFile(archive := _temporary_folder() / SHIPPED, "w") as packed:
            for file in PACKAGE.rglob("*.py"):
                packed.write(file, file.relative_to(PACKAGE.parent))
        context.addPyFile(str(archive))


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="sciatlas-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _catalog_defaults(given: Mapping[str, str], with_catalog: bool) -> dict[str, str]:
    """Spark's default catalog forgets its views with the session, and leaves an empty folder where it was started."""
    if with_catalog or given.get(CATALOG_KIND) == "hive":
        return {CATALOG_KIND: "hive"}
    return {"spark.sql.warehouse.dir": (_temporary_folder() / "catalog").as_uri()}


def _local_defaults() -> dict[str, str]:
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(os.cpu_count() or 2),
        # Recording the call site of every column expression takes much of a small run.
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        # The steps repeat many plans, and Spark's default forgets their compiled code.
        "spark.sql.codegen.cache.maxEntries": "1000",
        # A table's log takes over 2 MB. Delta would keep 10,000, which fills the heap over many warehouses.
        "spark.databricks.delta.delta.log.cacheSize": "200",
    }


def _launch_jvm(properties: Mapping[str, str]) -> None:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # The rest of the memory is for Python, where Leiden and the text model run.
    heap = f"{max(2, machine_bytes() // 3 >> 30)}g"
    launch = {
        "spark.driver.memory": heap,
        "spark.driver.defaultJavaOptions": _java_options(),
        "spark.log.level": "WARN",
        # These go onto Java's command line, which every user of the machine can read. The session gets them later.
        **{
            name: value
            for name, value in properties.items()
            if not (name.startswith("spark.hadoop.") or is_secret(name) or PASSWORD_IN_URL.search(value))
        },
    }
    conf = SparkConf(loadDefaults=False).setAll(list(launch.items()))
    log = _new_log()
    try:
        with _output_to(log):
            SparkContext._ensure_initialized(conf=conf)
    except PySparkRuntimeError:
        raise InputError(
            "Spark did not start. It needs Java 25 on the PATH or in JAVA_HOME "
            f"(apt-get install openjdk-25-jre-headless), and valid `spark` properties. Its own words are in {log}."
        ) from None


def _java_options() -> str:
    """Optimising the code that only plans queries takes Java more time than it saves, so the directives forbid it."""
    # A copy, since the package may be a zip.
    directives = _temporary_folder() / "compiler_directives.json"
    directives.write_bytes(resources.files("sciatlas").joinpath(directives.name).read_bytes())
    return shlex.join(["-XX:+UnlockDiagnosticVMOptions", f"-XX:CompilerDirectivesFile={directives}"])


def _new_log() -> Path:
    folder = platformdirs.user_log_path("sciatlas")
    folder.mkdir(parents=True, exist_ok=True)
    for old in sorted(folder.glob("spark-*.log"))[:-KEPT_LOGS]:
        old.unlink(missing_ok=True)
    return folder / f"spark-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """A JVM started in this block inherits the log as its output, and so do its Python workers."""
    sys.stdout.flush()
    sys.stderr.flush()
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with log.open("ab") as file:
            for descriptor in originals:
                os.dup2(file.fileno(), descriptor)
        yield
    finally:
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


def _joined(given: str | None, *ours: str) -> str:
    return ",".join(dict.fromkeys(filter(None, [*(given or "").split(","), *ours])))


def _require_delta(spark: SparkSession, with_s3: bool) -> None:
    has_catalog = spark.conf.get("spark.sql.catalog.spark_catalog", None) not in (None, "builtin")
    has_extension = DELTA_EXTENSION in (spark.conf.get("spark.sql.extensions", None) or "")
    if absent_artifacts(spark._jvm, with_s3) or not (has_catalog and has_extension):
        wanted = ",".join(ARTIFACTS | S3_ARTIFACTS if with_s3 else ARTIFACTS)
        raise InputError(
            f"The running Spark session lacks Delta{', S3' * with_s3} or GraphFrames. Call sciatlas before any session "
            f"is made, or start yours with spark.jars.packages={wanted}, spark.sql.extensions={DELTA_EXTENSION} "
            f"and spark.sql.catalog.spark_catalog={DELTA_CATALOG}."
        )
