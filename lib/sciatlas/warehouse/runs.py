"""The record of runs. A run is published by one row that pins the version of every table.

Until then it keeps its row in a file, the journal, so that a kill loses only the step that was under way.
"""

import itertools
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from pyspark.sql import DataFrame

from sciatlas.config.maps import MapSettings
from sciatlas.config.studies import StudySettings
from sciatlas.errors import InputError
from sciatlas.warehouse.scratch import SCRATCH
from sciatlas.warehouse.store import Warehouse
from sciatlas.warehouse.tables import TABLES
from sciatlas.warehouse.tables.history import RUNS
from sciatlas.warehouse.tables.maps import MAPS

JOURNAL = "_sciatlas_run.json"
# The one command that takes in new inputs.
RUN = "run"
Status = Literal["running", "complete", "partial", "failed"]


class Build(BaseModel):
    """One step as it was last computed, for one source, map or study, or the whole corpus."""

    fingerprint: str
    run_id: int
    notices: list[str] = []
    account: list[str] = []
    # False where a study's step had nothing to work on, or met an error that was only noted.
    has_result: bool = True
    # For a map, each level's next id. The record of runs keeps these after its tables have gone.
    next_ids: list[int] = []


class Ledger(BaseModel):
    """What the finished steps have left in each table, whether or not a complete run pins it."""

    versions: dict[str, int] = {}
    builds: dict[str, dict[str, Build]] = {}
    # Only for the tables that have passed their audit since they were written.
    rows: dict[str, int] = {}
    maps: dict[str, MapSettings] = {}
    studies: dict[str, StudySettings] = {}
    # By `text.model`, its commit on the hub.
    revisions: dict[str, str] = {}

    def record(self, step: str, builds: dict[str, Build], versions: dict[str, int]) -> None:
        self.builds[step] = builds
        self.rows = {name: rows for name, rows in self.rows.items() if name not in versions}
        self.versions |= versions

    def adopt(self, other: Ledger, steps: Collection[str], tables: Collection[str]) -> None:
        """For those steps and their tables, go by the other ledger."""
        theirs = other.model_copy(deep=True)
        for part, names in (("builds", steps), ("versions", tables), ("rows", tables)):
            others = {name: value for name, value in getattr(self, part).items() if name not in names}
            setattr(self, part, others | {name: it for name, it in getattr(theirs, part).items() if name in names})


@dataclass
class Run:
    run_id: int
    status: Status
    started: datetime
    finished: datetime
    configuration: dict[str, Any]
    code_version: str
    ledger: Ledger
    command: str = RUN
    versions: dict[str, int] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    compared_with: int | None = None
    step: str | None = None
    error: str | None = None

    def failed(self, error: str) -> Run:
        return replace(self, status="failed", error=error, versions={}, rows={}, changes=[], compared_with=None)

    def killed(self) -> Run:
        return self.failed("It was killed, or could not record its end.")


_AS_JSON = TypeAdapter(Run)


def keep_journal(warehouse: Warehouse, run: Run) -> None:
    warehouse.require_lock()
    (warehouse.root / JOURNAL).write(_AS_JSON.dump_json(run))


def publish(warehouse: Warehouse, run: Run) -> None:
    warehouse.append(RUNS, _frame(warehouse, [run]))
    drop_journal(warehouse)


def drop_journal(warehouse: Warehouse) -> None:
    warehouse.require_lock()
    (warehouse.root / JOURNAL).delete()


def rewrite(warehouse: Warehouse, runs: Iterable[Run]) -> None:
    warehouse.replace(RUNS, _frame(warehouse, (run for run in runs if run.status != "running")).coalesce(1))


def settled_runs(warehouse: Warehouse, notify: Callable[[str], None]) -> list[Run]:
    """For the holder of the lock: all runs, once a killed one is recorded and deleted tables are forgotten."""
    runs = all_runs(warehouse)
    if runs and runs[-1].status == "running":
        # First, since what it has left there may be what fills the disk.
        with suppress(OSError):
            (warehouse.root / SCRATCH).delete()
        notify(f"Run {runs[-1].run_id} never ended. What it finished is kept.")
        runs[-1] = runs[-1].killed()
        publish(warehouse, runs[-1])
    pinned = {name for run in runs for name in (*run.versions, *run.ledger.versions)}
    # Built again, a table counts its versions from 0, and the old pins would lead to the new rows.
    if deleted := sorted(name for name in pinned if warehouse.version(TABLES[name]) is None):
        notify(f"The folders of these tables were deleted, so earlier runs lack them: {', '.join(deleted)}.")
        for run, name in itertools.product(runs, deleted):
            run.versions.pop(name, None)
            run.ledger.versions.pop(name, None)
        rewrite(warehouse, runs)
    return runs


def _frame(warehouse: Warehouse, runs: Iterable[Run]) -> DataFrame:
    rows = (
        vars(run) | {"configuration": json.dumps(run.configuration), "ledger": run.ledger.model_dump_json()}
        for run in runs
    )
    return RUNS.frame(warehouse.spark, rows)


def all_runs(warehouse: Warehouse) -> list[Run]:
    """The oldest first. The last is `running` if it has only its journal, even where its process has died."""
    # The journal first, since it goes once its run is published.
    journal, version = (warehouse.root / JOURNAL).read(), warehouse.version(RUNS)
    runs = {run.run_id: run for run in map(_AS_JSON.validate_json, filter(None, [journal]))}
    for row in () if version is None else warehouse.rows(RUNS, version):
        parsed = {name: json.loads(row[name]) for name in ("configuration", "ledger")}
        runs[row["run_id"]] = _AS_JSON.validate_python(row | parsed)
    return sorted(runs.values(), key=lambda run: run.run_id)


def next_id(runs: Sequence[Run]) -> int:
    return runs[-1].run_id + 1 if runs else 1


def collect_model_commits(runs: Sequence[Run]) -> dict[str, str]:
    """Return the commit on the Hub that the warehouse has pinned for each value of `text.model`."""
    return {setting: commit for run in runs for setting, commit in run.ledger.revisions.items()}


def last_of_run(runs: Sequence[Run]) -> Run | None:
    return next((run for run in reversed(runs) if run.command == RUN), None)


def mapped_run(runs: Sequence[Run]) -> Run | None:
    """The one whose maps the next ones go on from."""
    return next((run for run in reversed(readable(runs)) if MAPS.name in run.rows), None)


def stored_maps(runs: Sequence[Run]) -> dict[str, MapSettings]:
    return run.ledger.maps if (run := mapped_run(runs)) else {}


def stored_studies(runs: Sequence[Run]) -> dict[str, StudySettings]:
    return next((run.ledger.studies for run in reversed(readable(runs))), {})


def shown_run(runs: Sequence[Run]) -> Run | None:
    """The one that readers see: the last complete one, or else the last partial one."""
    return max(readable(runs), key=lambda run: (run.status == "complete", run.run_id), default=None)


def readable(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.status in ("complete", "partial") and run.versions]


def readable_run(warehouse: Warehouse, run_id: int | None = None) -> Run:
    """The given run, or else the one that readers see."""
    runs = [run for run in all_runs(warehouse) if run_id in (None, run.run_id)]
    if run := shown_run(runs):
        return run
    if run_id is None:
        raise InputError(f"{warehouse.root}: no run has finished here yet. Start one with `sciatlas run`.")
    if runs and runs[0].status in ("complete", "partial"):
        raise InputError(f"{warehouse.root}: `vacuum` has let run {run_id} go. `sciatlas status` lists those it kept.")
    raise InputError(f"{warehouse.root}: has no finished run {run_id}. `sciatlas status` lists the runs.")
