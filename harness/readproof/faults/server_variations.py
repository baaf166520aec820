"""Choosing among the legal variations of the server, and running the catalogue and the sweep against them."""

import re
from collections.abc import Sequence
from random import Random

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.errors import UsageError, suggest
from readproof.faults.library import ALL, Graft, library, profile_of
from readproof.faults.trials import (
    KILL_TIMEOUT_SCALE,
    Trial,
    needs_encryption,
    recorded_sweep,
    runs_of,
    worker,
    written_cases,
)

_POINTS_ALONE = 12
"""How many points of the sweep a variation meets by itself. Together with the others it meets them all."""


def variations_named(names: Sequence[str]) -> list[Graft]:
    """`all` stands for those that fit together, less any whose rival is named."""
    known = {name: each for name, each in library().items() if each.is_legal and each.is_on_server}
    chosen: dict[str, Graft] = {}
    for name in (each.strip().lower() for given in names for each in given.split(",")):
        if name not in known:
            hint = f"{suggest(name, known)} The variations are: {', '.join(sorted(known))}".strip()
            raise UsageError(f"there is no variation '{name}' of the server", hint)
        if (rival := chosen.setdefault(known[name].instead_of or name, known[name])).name != name:
            raise UsageError(f"the variations {rival.name} and {name} do not fit together", "choose one")
    if chosen.pop(ALL, None):
        chosen = {name: each for name, each in known.items() if each.is_in_all} | chosen
    return [each for each in known.values() if each in chosen.values()]


def try_variation(name: str, part: int, parts: int, is_exhaustive: bool, scale: float) -> list[Trial]:
    """Runs one of several even parts of what the variation meets, and returns its false alarms."""
    variation, alarms = library()[name], []
    for instance in _runs(name, is_exhaustive, scale)[part::parts]:
        # Most warnings are for an event that never comes, which need not be waited for in full.
        result = worker().run(instance, variation, scale * (KILL_TIMEOUT_SCALE if variation.warns_of else 1))
        if variation.warns_of and _is_alarm(variation, result):
            result = worker().run(instance, variation, scale)
        if _is_alarm(variation, result):
            alarms.append(Trial(name, instance.case.base_id, f"{instance.case.id}: {result.reason}"))
    return alarms


def _is_alarm(variation: Graft, result: Result) -> bool:
    is_advised = bool(variation.warns_of) and result.status is Status.WARNED
    return not result.status.is_clean and not is_advised


def _runs(name: str, is_exhaustive: bool, scale: float) -> list[CaseInstance]:
    variation = library()[name]
    rows = (row for rows in written_cases().values() for row in rows if row.profile == profile_of(variation))
    cases = [instance for row in rows if not needs_encryption(row) for instance in runs_of(row)]
    if is_exhaustive or name == ALL:
        return cases + _sweep(profile_of(variation), name, scale)

    def meets(run: CaseInstance) -> bool:
        return bool(re.search(variation.meets, " ".join([run.case.id, *run.case.covers, *run.case.labels])))

    points = _sweep(profile_of(variation), "", scale)
    shuffled = Random(name).sample(points, len(points))
    return [*filter(meets, cases), *sorted(shuffled, key=meets, reverse=True)[:_POINTS_ALONE]]


def _sweep(profile: str, variation: str, scale: float) -> list[CaseInstance]:
    return [
        run for scenario, points in recorded_sweep(profile, variation, scale) for run in (scenario, *points)
    ]
