"""One run: compute what is stale, say what changed, audit, and publish."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from pyspark.sql import DataFrame

from sciatlas.config import Config
from sciatlas.engine.audit import audit
from sciatlas.engine.changes import CHANGES, History
from sciatlas.engine.forecast import READING, Forecaster
from sciatlas.engine.outset import Outset
from sciatlas.engine.plan import Work, current_versions, input_keys
from sciatlas.engine.progress import Progress
from sciatlas.engine.step import Context, pending_file
from sciatlas.errors import InputError, WarehouseError, explained, first_line
from sciatlas.files import WAREHOUSE_MARKER
from sciatlas.inputs.finder import InputFiles
from sciatlas.inputs.text_model import require_model_on_workers
from sciatlas.runtime.credentials import redacted
from sciatlas.runtime.threads import side_by_side
from sciatlas.runtime.workers import require_fit_workers
from sciatlas.version import VERSION
from sciatlas.warehouse.catalog import Catalog
from sciatlas.warehouse.runs import (
    RUN,
    Run,
    drop_journal,
    keep_journal,
    next_id,
    publish,
    shown_run,
)
from sciatlas.warehouse.scratch import CHECKPOINTS, scratch_in
from sciatlas.warehouse.snapshot import Snapshot
from sciatlas.warehouse.store import Warehouse
from sciatlas.warehouse.tables import TABLES
from sciatlas.warehouse.tables.clustering import SOURCES
from sciatlas.warehouse.tables.history import RUNS

AUDIT, CHANGED = "audit", "changes"
MODEL = "model"


class Runner:
    """For the holder of the warehouse's lock."""

    def __init__(
        self,
        outset: Outset,
        earlier: Sequence[Run],
        config: Config,
        inputs: InputFiles,
        warehouse: Warehouse,
        progress: Progress,
    ) -> None:
        self._config, self._inputs, self._warehouse, self._progress = config, inputs, warehouse, progress
        self._outset, self._plan, self._earlier, now = outset, outset.plan, earlier, datetime.now(UTC)
        kept = {"maps": dict(config.maps), "studies": dict(config.studies), "revisions": inputs.revisions}
        ledger = outset.ledger.model_copy(update=kept)
        self._run = Run(next_id(earlier), "running", now, now, config.public(), VERSION, ledger, outset.command)
        if shown := shown_run(earlier):
            self._run.versions |= outset.carried
            for name in outset.carried:
                if ledger.versions.get(name, outset.carried[name]) == outset.carried[name]:
                    ledger.rows[name] = shown.rows[name]
            if outset.command != RUN:
                # Its tables are those of that run, whatever the file says by now.
                self._run.configuration = shown.configuration
        self._parsed: dict[str, DataFrame] = {}

    def run(self, allow_loss: bool = False) -> Run:
        for notice in self._outset.notices:
            self._progress.notice(notice)
        warehouse, folders = self._warehouse, [name for work in self._plan for name in work.step.folders]
        warehouse.marker.require_free([RUNS.name, *folders, *(change.log.name for change in CHANGES)])
        catalog = Catalog(warehouse, self._config.catalog) if self._config.catalog else None
        self._allow_loss = allow_loss
        try:
            with scratch_in(warehouse.root) as self._scratch, side_by_side(warehouse.spark) as self._start:
                warehouse.marker.claim()
                self._compute_all()
        except BaseException as error:
            # If this fails too, as it may on a full disk, the journal stays and tells the next run.
            with suppress(Exception):
                self._record_failure(explained(error, warehouse.root) or error)
            raise
        run = replace(self._run, status=self._outset.status, finished=datetime.now(UTC), step=None)
        publish(warehouse, run)
        for work in self._plan:
            for name in work.step.files_of([*work.stale, *work.removed]):
                if (pending := pending_file(warehouse, name)).exists():
                    pending.move_to(warehouse.root / name)
                else:
                    (warehouse.root / name).delete()
        if catalog:
            catalog.register(shown_run([*self._earlier, run]) or run)
        if run.command == RUN:
            self._inputs.forget_outdated()
        return run

    def _compute_all(self) -> None:
        if any(work.needed for work in self._plan):
            require_fit_workers(self._warehouse.spark, self._warehouse.root / WAREHOUSE_MARKER)
        self._fetch_model()
        self._read_inputs()
        for place, work in enumerate(self._plan):
            if not work.step.is_page:
                self._do(work)
            if SOURCES in work.step.writes:
                self._require_room(self._plan[place:])
        if self._run.command == RUN:
            self._compare(keep_history=self._outset.status == "complete")
        self._audit()
        # Pages come last, since they show what changed.
        for work in self._plan:
            if work.step.is_page:
                self._do(work)

    def _record_failure(self, error: BaseException) -> None:
        if not self._earlier and not self._run.ledger.builds:
            drop_journal(self._warehouse)
            return
        cause = "It was interrupted." if isinstance(error, KeyboardInterrupt) else first_line(error)
        failed = self._run.failed(redacted(cause))
        publish(self._warehouse, replace(failed, finished=datetime.now(UTC)))

    @contextmanager
    def _timed(self, name: str, summary: str) -> Iterator[None]:
        started = time.perf_counter()
        self._journal(name)
        with self._progress.step(name, summary):
            yield
        self._run.seconds[name] = round(time.perf_counter() - started, 2)

    def _journal(self, step: str | None) -> None:
        self._run.step, self._run.finished = step, datetime.now(UTC)
        keep_journal(self._warehouse, self._run)

    def _snapshot(self, run: Run | None = None) -> Snapshot | None:
        return Snapshot(self._warehouse, run) if run else None

    def _require_room(self, plan: Sequence[Work]) -> None:
        """The links tell how large the graphs will be, and the long steps are still ahead."""
        if any(work.stale for work in plan):
            forecaster = Forecaster(self._config, self._warehouse)
            versions = current_versions(self._plan, self._run.ledger) | self._run.versions
            if refusal := next(forecaster.refusals(plan, forecaster.counted_networks(versions) or []), None):
                raise InputError(refusal)

    def _fetch_model(self) -> None:
        """Make the text model available before the long steps, so that a network failure stops the run early."""
        if any(work.step.needs_model(self._config, unit) for work in self._plan for unit in work.stale):
            with self._progress.step(MODEL, f"find or download {self._inputs.model.name}"):
                require_model_on_workers(self._warehouse.spark, self._inputs.fetch_model())

    def _read_inputs(self) -> None:
        """All of them before the first table is written, so that a corrupt file changes nothing."""
        if keys := input_keys(self._plan):
            with self._timed(READING, self._inputs.reading_summary(keys)):
                reading = {key: self._start(partial(self._inputs.read, key, self._scratch.stage)) for key in keys}
                self._parsed = {key: parsed.result() for key, parsed in reading.items()}

    def _do(self, work: Work) -> None:
        run, step = self._run, work.step
        for table in step.writes if work.kept else ():
            # A run that failed or was killed may have written since.
            if not table.only_grows and (work.needed or run.command == RUN):
                run.ledger.versions[table.name] = self._warehouse.restore(table, run.ledger.versions[table.name])
            run.versions[table.name] = run.ledger.versions[table.name]
        if work.needed:
            with self._timed(step.name, work.summary):
                self._compute(work)
            run.ledger.record(step.name, work.builds, {table.name: run.versions[table.name] for table in step.writes})
            self._journal(None)
        elif run.command == RUN:
            self._progress.skipped(step.name, work.summary)
        # The run before may have been killed just as it finished this step.
        if work.needed or step.name in self._earlier[-1].seconds:
            (self._warehouse.root / CHECKPOINTS / step.name).delete()
        told = [build for unit, build in work.builds.items() if run.command == RUN or unit in work.stale]
        for line in (line for build in told for line in build.account):
            self._progress.detail(line)
        for notice in (notice for build in told for notice in build.notices):
            if notice not in run.notices:
                run.notices.append(notice)
                self._progress.notice(notice)

    def _compute(self, work: Work) -> None:
        context = Context(
            work.step,
            self._config,
            self._inputs,
            self._warehouse,
            self._scratch,
            self._parsed,
            self._run,
            {unit: work.builds[unit].fingerprint for unit in work.stale},
            work.kept,
            self._allow_loss,
            self._earlier,
            self._start,
        )
        (work.step.compute if work.stale else work.step.on_removal)(context)
        context.finish()
        # A run that failed may have left one.
        for name in set(work.step.files_of([*work.stale, *work.removed])) - context.written_files:
            pending_file(self._warehouse, name).delete()
        for unit in work.stale:
            work.builds[unit].notices = context.notices[unit]
            work.builds[unit].has_result = unit not in context.without_result
            work.builds[unit].account = context.account[unit]
            work.builds[unit].next_ids = context.next_ids.get(unit, [])

    def _compare(self, keep_history: bool) -> None:
        run, before = self._run, self._snapshot(shown_run(self._earlier))
        history = History(before, Snapshot(self._warehouse, run), self._scratch, keep_history)
        run.compared_with = before.run.run_id if before else None
        summary = f"compare with run {run.compared_with}" if before else "start the record of changes"
        with self._timed(CHANGED, summary) if history.has_work else nullcontext():
            found = [self._start(partial(history.record, change)) for change in CHANGES]
            run.changes = [line for lines in found for line in lines.result()]
        if before and not history.has_work:
            self._progress.skipped(CHANGED, f"none since run {run.compared_with}")
        elif before:
            for line in run.changes or ["no document, network or comparison has changed"]:
                self._progress.detail(line)

    def _audit(self) -> None:
        run, steps = self._run, [work.step for work in self._plan]
        if tables := [TABLES[name] for name in run.versions if name not in run.ledger.rows]:
            with self._timed(AUDIT, f"check {len(tables)} table{'s' * (len(tables) > 1)}"):
                checks = [check for step in steps for check in step.checks if check.table in tables]
                found = audit(Snapshot(self._warehouse, run), tables, checks, self._start)
                run.ledger.rows |= {name: rows for name, rows in found.rows.items() if name not in found.faults}
                for step in steps:
                    if any(table.name in found.faults for table in step.writes):
                        del run.ledger.builds[step.name]
                if found.faults:
                    name, fault = min(found.faults.items())
                    raise WarehouseError(
                        f"Run {run.run_id} failed its audit and was not published: in `{name}`, {fault}. The next "
                        "run computes that table again. If it fails too, the fault is sciatlas's: please report it."
                    )
        run.rows = {name: run.ledger.rows[name] for name in run.versions}
