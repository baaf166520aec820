"""Trying one fault against cases, or one variation, in a long-lived worker process."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from multiprocessing.util import Finalize

from readproof.agents.specs import PARTNER, parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import Case, CaseInstance
from readproof.catalogue.requirements import all_requirements
from readproof.engine.results import Result, Status
from readproof.faults.library import FAULTY, Graft, GraftingWorker, library

ENCRYPTING_AGENT = "fastaun"
"""Runs the cases that need encryption, which the samples lack, against faulty references."""
KILL_TIMEOUT_SCALE = 0.1
"""Many kills are an event that never comes. Variations get the full timeouts."""


@dataclass(frozen=True)
class Trial:
    graft: str
    case: str
    """As written, with all its table rows."""
    hit: str
    """The run that failed and why: a kill, or for a variation a false alarm. Empty if none did."""


@cache
def written_cases() -> dict[str, list[Case]]:
    by_id: dict[str, list[Case]] = {}
    for case in built_in_cases():
        by_id.setdefault(case.base_id, []).append(case)
    return by_id


def needs_encryption(case: Case) -> bool:
    return "encryption" in case.requires


def can_tell(graft: Graft, case: Case) -> bool:
    """Whether running the pair could say anything: a fault meets only the cases that claim what it breaks."""
    if graft.kind != "references" and (case.checks_reference or needs_encryption(case)):
        return False
    if graft.kind == "variations":
        return graft.breaks == case.profile
    return graft.breaks in (case.covers or [case.profile])


def try_graft(name: str, cases: Sequence[str], until_hit: bool, scale: float) -> list[Trial]:
    trials = []
    for case in cases:
        trials.append(Trial(name, case, _first_hit(library()[name], written_cases()[case], scale)))
        if until_hit and trials[-1].hit:
            break
    return trials


def _first_hit(graft: Graft, rows: list[Case], scale: float) -> str:
    is_legal = graft.kind == "variations"
    for instance in (instance for row in rows for instance in runs_of(row)):
        result = _worker().run(instance, graft, scale * (1 if is_legal else KILL_TIMEOUT_SCALE))
        if result.status not in (Status.PASSED, Status.UNSUPPORTED) if is_legal else is_kill(graft, result):
            return f"{instance.case.id}: {result.reason}"
    return ""


def runs_of(case: Case) -> list[CaseInstance]:
    return instances_of(case, [ENCRYPTING_AGENT if needs_encryption(case) else FAULTY], PARTNER)


def is_kill(fault: Graft, result: Result) -> bool:
    """An assertion of the case has to fail. A crash, a broken agent or a failed set-up is no kill."""
    requirement = all_requirements().get(fault.breaks)
    levels = ("must", "should") if requirement and requirement.level == "should" else ("must",)
    is_judged = result.status in (Status.FAILED, Status.WARNED) and "Traceback" not in result.stderr.get(
        FAULTY, ""
    )
    return is_judged and any(finding.step and finding.level in levels for finding in result.findings)


@cache
def _worker() -> GraftingWorker:
    worker = GraftingWorker({spec.name: spec.launcher for spec in parse_specs([PARTNER, ENCRYPTING_AGENT])})
    Finalize(worker, worker.close, exitpriority=0)
    return worker
