"""Where a run starts from, and what it plans.

`run` takes in the inputs as they are. Every other command adds to the run that readers see, whose results stand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sciatlas.config import Config
from sciatlas.config.map_options import require_sources
from sciatlas.engine.plan import Builds, Work, needed_for, plan
from sciatlas.engine.step import Step
from sciatlas.errors import InputError
from sciatlas.inputs.finder import InputFiles
from sciatlas.warehouse.runs import RUN, Ledger, Run, Status, collect_model_commits, last_of_run, next_id, shown_run
from sciatlas.warehouse.store import Warehouse
from sciatlas.warehouse.tables.judging import ANSWERS

# "map" or "study", and its name.
Unit = tuple[str, str]


@dataclass(frozen=True)
class Outset:
    command: str
    # What the run will be if all goes well.
    status: Status
    ledger: Ledger
    plan: list[Work]
    # The versions that it pins without a step of its own.
    carried: dict[str, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Planner:
    # Those that the inputs lead to, and those that commands add and `run` then keeps up to date.
    main_steps: Sequence[Step]
    added_steps: Sequence[Step]
    inputs: InputFiles
    warehouse: Warehouse
    runs: Sequence[Run]

    def __post_init__(self) -> None:
        self.inputs.revisions |= collect_model_commits(self.runs)

    def of_run(self, config: Config, until: Step | None) -> Outset:
        steps = needed_for([until], self.main_steps, config) if until else self.main_steps
        is_whole, ledger, shown = len(steps) == len(self.main_steps), self._resumed(), shown_run(self.runs)
        if is_whole:
            require_sources(config)
        work = self._plan([*steps, *(self.added_steps if is_whole else ())], config, ledger)
        answers = {it.name: shown.versions[it.name] for it in ANSWERS if shown and it.name in shown.versions}
        return Outset(RUN, "complete" if is_whole else "partial", ledger, work, answers)

    def of_addition(self, command: str, config: Config, targets: Sequence[Step], redone: Unit | None = None) -> Outset:
        """The targets, and what they need that is missing. Of what is there, only `redone` can change."""
        known = [*self.main_steps, *self.added_steps]
        steps = needed_for(targets, _with_own(known, targets), config)
        if not (base := shown_run(self.runs)):
            ledger = self._resumed()
            return Outset(command, "partial", ledger, self._plan(steps, config, ledger))
        self._require_whole(base, steps)
        ledger, last = base.ledger.model_copy(deep=True), self.runs[-1]
        if last.status == "failed" and last.command != RUN:
            ledger.adopt(last.ledger, [step.name for step in steps], {it.name for step in steps for it in step.writes})
        if redone:
            _forget_without_result(ledger, steps, *redone)
        pinned = [step for step in steps if step in known and step.writes and _pins(base, step)]
        standing = {
            step.name: {
                unit: build
                for unit, build in base.ledger.builds.get(step.name, {}).items()
                if (step.unit, unit) != redone
            }
            for step in pinned
        }
        work = self._plan(steps, config, ledger, standing)
        return Outset(command, base.status, ledger, work, dict(base.versions), self._changes(base, pinned, config))

    def _plan(
        self, steps: Sequence[Step], config: Config, ledger: Ledger, standing: Builds | None = None
    ) -> list[Work]:
        return plan(steps, config, self.inputs, self.warehouse, ledger, next_id(self.runs), standing)

    def _resumed(self) -> Ledger:
        """What an unfinished `run` has done is kept, though other commands have since added to the run before it."""
        if not self.runs:
            return Ledger()
        ledger, unfinished = self.runs[-1].ledger.model_copy(deep=True), last_of_run(self.runs)
        if unfinished and unfinished is not shown_run([run for run in self.runs if run.run_id <= unfinished.run_id]):
            tables = {table.name for step in self.main_steps for table in step.writes}
            ledger.adopt(unfinished.ledger, [step.name for step in self.main_steps], tables)
        return ledger

    def _require_whole(self, base: Run, steps: Sequence[Step]) -> None:
        for table in (table for step in steps if step in self.main_steps for table in step.writes):
            if table.name in base.rows and table.name not in base.versions:
                raise InputError(f"The folder of `{table.name}` was deleted. `sciatlas run` builds it again.")

    def _changes(self, base: Run, pinned: Sequence[Step], config: Config) -> list[str]:
        steps = [step for step in pinned if step.unit not in ("map", "study") and base.ledger.builds.get(step.name)]
        try:
            changed = [work.step.name for work in self._plan(steps, config, base.ledger) if work.stale]
            cause = f"from `{changed[0]}` on" if changed else None
        except InputError as error:
            cause = str(error).partition(". ")[0]
        remedy = "This uses that run's tables. `sciatlas run` takes the changes in."
        return [f"The inputs or settings have changed since run {base.run_id} ({cause}). {remedy}"] if cause else []


def _with_own(known: Sequence[Step], targets: Sequence[Step]) -> list[Step]:
    """A command's own steps come as early as they can, so that a wrong question is refused before the long steps."""
    steps = list(known)
    for own in (step for step in targets if step not in known):
        parents = (place for place, step in enumerate(steps) if set(step.writes) & set(own.reads))
        steps.insert(max(parents) + 1, own)
    return steps


def _forget_without_result(ledger: Ledger, steps: Sequence[Step], kind: str, name: str) -> None:
    """Those builds are tried again, so that the command ends with the cause."""
    for builds in (ledger.builds.get(step.name, {}) for step in steps if step.unit == kind):
        if name in builds and not builds[name].has_result:
            del builds[name]


def _pins(run: Run, step: Step) -> bool:
    return all(table.name in run.versions for table in step.writes)
