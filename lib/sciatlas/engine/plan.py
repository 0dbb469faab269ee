"""Which steps a run needs, and which of them are up to date."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sciatlas.config import Config
from sciatlas.engine.step import Step, pending_file
from sciatlas.errors import InputError, suggestion
from sciatlas.files import digest
from sciatlas.inputs.finder import InputFiles
from sciatlas.warehouse.runs import Build, Ledger
from sciatlas.warehouse.store import Warehouse

# By step and unit.
Builds = Mapping[str, Mapping[str, Build]]


@dataclass(frozen=True)
class Work:
    """What one step has to do in one run."""

    step: Step
    # By unit, as they stand once the step is done.
    builds: dict[str, Build]
    stale: list[str]
    # Units that have gone, whose rows must go too.
    removed: list[str]
    # The keys of the inputs that the stale units need.
    inputs: list[str]

    @property
    def kept(self) -> list[str]:
        return [unit for unit in self.builds if unit not in self.stale]

    @property
    def needed(self) -> bool:
        return bool(self.stale or self.removed)

    @property
    def summary(self) -> str:
        if not self.needed:
            return "up to date"
        units = [*filter(None, self.stale), *(f"dropping {unit or 'it'}" for unit in self.removed)]
        return self.step.summary + (f" ({', '.join(units)})" if units else "")


def step_named(steps: Sequence[Step], name: str) -> Step:
    by_name = {step.name: step for step in steps}
    if name not in by_name:
        raise InputError(f"--until {name}: there is no such step. {suggestion(name, by_name)}")
    return by_name[name]


def needed_for(targets: Sequence[Step], steps: Sequence[Step], config: Config) -> list[Step]:
    """The targets and all that they need, in running order."""
    names = {step.name for step in targets}
    for place, step in reversed(list(enumerate(steps))):
        for unit in step.units(config) if step.name in names else ():
            names |= {parent.name for parent, units in _followed(step, unit, steps[:place], config) if units != ()}
    return [step for step in steps if step.name in names]


def plan(
    steps: Sequence[Step],
    config: Config,
    inputs: InputFiles,
    warehouse: Warehouse,
    ledger: Ledger,
    run_id: int,
    standing: Builds | None = None,
) -> list[Work]:
    """The `standing` builds are kept whatever has become of their inputs and settings."""
    planned: dict[str, Work] = {}
    for step in steps:
        before = ledger.builds.get(step.name, {}) if _is_intact(step, warehouse, ledger) else {}
        lacking = [unit for unit, build in before.items() if not _files_fit(step, unit, build, warehouse)]
        stands = (standing or {}).get(step.name, {})
        builds, stale, to_read = {}, [], list[str]()
        for unit in stands if stands and step.unit == "source" else step.units(config):
            # A parent counts by the run that built it too, so whatever is computed again is followed by its children.
            parents = {
                f"{parent.name}/{key}": (build.run_id, build.fingerprint)
                for parent, units in _followed(step, unit, [work.step for work in planned.values()], config)
                for key, build in planned[parent.name].builds.items()
                if units is None or key in units
            }
            is_there = unit in before and unit not in lacking
            if is_there and before[unit] == stands.get(unit) and all(at < run_id for at, _ in parents.values()):
                builds[unit] = before[unit]
                continue
            files = {key: inputs.signature(key) for key in step.inputs(config, unit) if inputs.count(key)}
            fingerprint = digest([step.version, step.depends_on(config, inputs, unit), files, parents])
            if is_there and before[unit].fingerprint == fingerprint:
                builds[unit] = before[unit]
            else:
                builds[unit] = Build(fingerprint=fingerprint, run_id=run_id)
                stale.append(unit)
                to_read += files
        if builds or before:
            planned[step.name] = Work(step, builds, stale, [unit for unit in before if unit not in builds], to_read)
    return list(planned.values())


def input_keys(plan: Sequence[Work]) -> list[str]:
    return list(dict.fromkeys(key for work in plan for key in work.inputs))


def current_versions(plan: Sequence[Work], ledger: Ledger) -> dict[str, int]:
    """Those of the tables that are up to date."""
    return {table.name: ledger.versions[table.name] for work in plan if not work.needed for table in work.step.writes}


def _followed(
    step: Step, unit: str, earlier: Sequence[Step], config: Config
) -> Iterator[tuple[Step, Collection[str] | None]]:
    """The steps whose tables it reads, each with the units that it reads, or None for all."""
    only = step.reads_only(config, unit)
    for parent in earlier:
        if tables := [table for table in parent.writes if table in step.reads]:
            usual = (unit,) if step.unit and step.unit == parent.unit else None
            yield parent, next((tuple(only[table]) for table in tables if table in only), usual)


def _is_intact(step: Step, warehouse: Warehouse, ledger: Ledger) -> bool:
    """Whether the tables that the ledger vouches for are still there."""
    versions = ledger.versions
    return all(table.name in versions and warehouse.has(table, versions[table.name]) for table in step.writes)


def _files_fit(step: Step, unit: str, build: Build, warehouse: Warehouse) -> bool:
    return all(
        (warehouse.root / name).exists() == build.has_result and not pending_file(warehouse, name).exists()
        for name in step.files_of([unit])
    )
