"""How a step is declared, and what it is given when it runs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Literal

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sciatlas.config import Config
from sciatlas.config.studies import Analysis, StudySettings
from sciatlas.engine.sizes import Cost, Sizes
from sciatlas.files import Location
from sciatlas.inputs.finder import InputFiles
from sciatlas.runtime.threads import Start
from sciatlas.warehouse.arrays import Arrays
from sciatlas.warehouse.declaration import Table
from sciatlas.warehouse.runs import Run, mapped_run, readable
from sciatlas.warehouse.scratch import CHECKPOINTS, Scratch
from sciatlas.warehouse.snapshot import Snapshot
from sciatlas.warehouse.store import Warehouse

# The one unit of a step that is computed for the whole corpus at once.
WHOLE_CORPUS = ""


@dataclass(frozen=True)
class Check:
    """What the audit asks of a table, beside the key and the rules in its declaration."""

    table: Table
    claim: str
    # Some of the cases for which the claim is false.
    offenders: Callable[[Snapshot], list[dict[str, Any]]]


@dataclass(frozen=True)
class Step:
    name: str
    summary: str
    compute: Callable[[Context], None]
    reads: tuple[Table, ...] = ()
    writes: tuple[Table, ...] = ()
    # Given the configuration and a unit: the keys of the inputs that it reads, where they are configured.
    inputs: Callable[[Config, str], Iterable[str]] = lambda config, source: ()
    # Given the configuration, the input files and a unit: all else that changes the result, tables aside.
    depends_on: Callable[[Config, InputFiles, str], Any] = lambda config, inputs, source: None
    # Given the configuration and a unit: whether it loads the text model, which the run then fetches first.
    needs_model: Callable[[Config, str], bool] = lambda config, unit: False
    # Given the configuration and the sizes of what it has to compute.
    cost: Callable[[Config, Sizes], Cost] = lambda config, sizes: Cost()
    checks: tuple[Check, ...] = ()
    # In place of `compute`, where units have gone and none is stale.
    on_removal: Callable[[Context], None] = lambda context: context.drop_other_units()
    # What it is computed, and skipped, one at a time for. None is the whole corpus at once.
    unit: Literal["source", "map", "study"] | None = "source"
    is_wanted: Callable[[Config], bool] = lambda config: True
    # Where its unit is the study: it is only for the studies that have one of these. With none, it is for all.
    serves: tuple[Analysis, ...] = ()
    # Given the configuration and a unit: the tables of which it reads only some units, or none.
    reads_only: Callable[[Config, str], Mapping[Table, Collection[str]]] = lambda config, unit: {}
    # Files that it makes in the warehouse. `{}` stands for the unit.
    files: tuple[str, ...] = ()
    # Raised whenever a change to the code changes the result.
    version: int = 1

    def units(self, config: Config) -> list[str]:
        studies = [name for name, settings in config.studies.items() if self.served(settings)]
        units = {"source": config.sources, "map": config.maps, "study": studies, None: [WHOLE_CORPUS]}
        return list(units[self.unit]) if self.is_wanted(config) else []

    def served(self, study: StudySettings) -> list[Analysis]:
        return [analysis for analysis in study.analyses if analysis in self.serves or not self.serves]

    def files_of(self, units: Iterable[str]) -> list[str]:
        return [file.format(unit) for unit in units for file in self.files]

    @property
    def is_page(self) -> bool:
        return bool(self.files and not self.writes)

    @property
    def folders(self) -> list[str]:
        return [*(table.name for table in self.writes), *(file.partition("/")[0] for file in self.files)]


def pending_file(warehouse: Warehouse, name: str) -> Location:
    """A file has no versions, so it waits here until its run is published."""
    return warehouse.root / f"{name}.pending"


@dataclass
class Context:
    """A step's view of the run in progress. Tables that are kept by its units show only those to compute."""

    step: Step
    config: Config
    inputs: InputFiles
    warehouse: Warehouse
    scratch: Scratch
    # The inputs of all steps that this run computes, by key.
    parsed: Mapping[str, DataFrame]
    run: Run
    # For each unit to compute, all that its result depends on.
    fingerprints: Mapping[str, str]
    # The units whose rows are up to date and must stay.
    kept_units: list[str]
    allow_loss: bool
    earlier_runs: Sequence[Run]
    # Tables are written side by side, since planning and committing one leave most cores idle.
    start: Start
    _writing: dict[Table, Future[None]] = field(default_factory=dict)
    notices: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    account: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    without_result: set[str] = field(default_factory=set)
    written_files: set[str] = field(default_factory=set)
    next_ids: dict[str, list[int]] = field(default_factory=dict)

    @property
    def mapped(self) -> Snapshot | None:
        """The run whose maps the next ones go on from."""
        return Snapshot(self.warehouse, run) if (run := mapped_run(self.earlier_runs)) else None

    @property
    def spark(self) -> SparkSession:
        return self.warehouse.spark

    @property
    def units(self) -> list[str]:
        return list(self.fingerprints)

    @property
    def checkpoint_folder(self) -> Location:
        """It outlives a run that fails or is killed, and goes when the step is done."""
        return self.warehouse.root / CHECKPOINTS / self.step.name

    @property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.warehouse, self.run)

    def guarded(self, table: Table) -> Snapshot | None:
        """The last published run that has the table, unless the user has allowed the loss of its rows."""
        runs = [run for run in readable(self.earlier_runs) if table.name in run.versions]
        return Snapshot(self.warehouse, runs[-1]) if runs and not self.allow_loss else None

    def input(self, key: str) -> DataFrame:
        return self.parsed[key]

    def read(self, table: Table) -> DataFrame:
        frame, is_by_unit = self.read_all(table), table.unit == self.step.unit
        return frame.where(F.col(table.unit).isin(self.units)) if table.unit and is_by_unit else frame

    def read_all(self, table: Table) -> DataFrame:
        """With the rows of every unit."""
        return self.warehouse.read(table, self._version(table))

    def rows(self, table: Table) -> list[dict[str, Any]]:
        """As `read`, on the driver, for a table that does not grow with the corpus."""
        rows = self.warehouse.rows(table, self._version(table))
        return [row for row in rows if row[table.unit] in self.units] if table.unit and self.step.unit else rows

    def arrays(self, table: Table) -> Arrays:
        return self.warehouse.arrays(table, self._version(table))

    def write(self, table: Table, frame: DataFrame) -> None:
        """Replace the step's rows. In a table that it also reads, those that belong to no source stay."""
        kept = [*self.kept_units, *[WHOLE_CORPUS] * (table in self.step.reads)] if table.unit else []
        self._start(table, lambda: self.warehouse.replace(table, frame, kept))

    def write_file(self, name: str, content: bytes) -> None:
        self.file(name).write(content)

    def file(self, name: str) -> Location:
        """Where to write one of the step's files."""
        assert name in self.step.files_of(self.units), f"{self.step.name} does not declare {name}"
        self.warehouse.require_lock()
        self.warehouse.marker.claim(*self.step.folders)
        self.written_files.add(name)
        return pending_file(self.warehouse, name)

    def drop_other_units(self) -> None:
        """Writing no rows leaves those of the kept units."""
        for table in self.step.writes:
            if table.only_grows:
                self.resume(table)
            else:
                self.write(table, table.frame(self.spark))

    def append(self, table: Table, frame: DataFrame) -> None:
        self._start(table, lambda: self.warehouse.append(table, frame))

    def add_answer(self, table: Table, frame: DataFrame) -> None:
        """To the answers that the run has taken over, and not to those of one that failed."""
        if table.name not in self.run.versions:
            self.write(table, frame)
        else:
            self.warehouse.restore(table, self.run.versions[table.name])
            self.append(table, frame)

    def finish(self) -> None:
        """Wait for the writes, and raise the error of any that failed."""
        for writing in self._writing.values():
            writing.result()

    def resume(self, table: Table) -> None:
        """Go on from the newest version of a table that only grows, whichever run wrote it."""
        version = self.warehouse.version(table)
        if version is None:
            self.append(table, table.frame(self.spark))
        else:
            self.run.versions[table.name] = version

    def stage(self, frame: DataFrame) -> DataFrame:
        return self.scratch.stage(frame)

    def tell(self, line: str, unit: str = WHOLE_CORPUS) -> None:
        """Add a line to the step's account of its inputs in the terminal."""
        self.account[unit].append(line)

    def notify(self, message: str, unit: str = WHOLE_CORPUS) -> None:
        """Tell the user, in the terminal and in the report, for as long as this result stands."""
        self.notices[unit].append(message)

    def _version(self, table: Table) -> int:
        assert table in self.step.reads + self.step.writes, f"{self.step.name} does not declare {table.name}"
        if table in self._writing:
            self._writing[table].result()
        return self.run.versions[table.name]

    def _start(self, table: Table, write: Callable[[], int]) -> None:
        assert table in self.step.writes, f"{self.step.name} does not declare {table.name}"
        if table in self._writing:
            self._writing[table].result()

        def record() -> None:
            self.run.versions[table.name] = write()

        self._writing[table] = self.start(record)
