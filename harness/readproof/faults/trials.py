"""Trying one fault against cases, or one variation, in a long-lived worker process."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from multiprocessing.util import Finalize
from pathlib import Path

from readproof.agents.specs import PARTNER, parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import Case, CaseInstance
from readproof.catalogue.requirements import all_requirements
from readproof.engine.results import Result, Status
from readproof.faults.library import Graft, library, profile_of, read_batch
from readproof.faults.worker import FAULTY, GraftingWorker
from readproof.search.points import points_of
from readproof.search.sweeping import load_scenarios
from readproof.system import collect_garbage_rarely

ENCRYPTING_AGENT = "fastaun"
"""Runs the cases that need encryption, which the samples lack, against faulty references."""
KILL_TIMEOUT_SCALE = 0.1
"""Many kills are an event that never comes. Variations get the full timeouts."""
_passes: dict[tuple[str, str], bool] = {}


@dataclass(frozen=True)
class Trial:
    graft: str
    case: str
    """As written, with all its table rows."""
    hit: str
    """The run that failed and why: a kill, or for a variation a false alarm. Empty if none did."""
    near_miss: str = ""
    """What went wrong under a fault, but is no kill."""
    is_too_strict: bool = False
    """The fault breaks only a `should` that the case claims, and the case failed instead of warning."""


@cache
def written_cases() -> dict[str, list[Case]]:
    by_id: dict[str, list[Case]] = {}
    for case in built_in_cases():
        by_id.setdefault(case.base_id, []).append(case)
    return by_id


def needs_encryption(case: Case) -> bool:
    return "encryption" in case.requires


def can_meet(graft: Graft, case: Case) -> bool:
    has_no_sample = case.checks_reference or needs_encryption(case)
    return case.profile == profile_of(graft) and (graft.kind == "references" or not has_no_sample)


def can_tell(graft: Graft, case: Case) -> bool:
    """Whether the case answers for the graft: for a fault, by claiming what it breaks."""
    is_claimed = graft.kind == "variations" or graft.breaks in (case.covers or [case.profile])
    return is_claimed and can_meet(graft, case)


def cases_for(graft: Graft) -> list[str]:
    """A blind fault meets every case, the likely ones first. A seeded one meets those that answer for it."""
    cases = [rows[0] for rows in written_cases().values()]
    if not graft.batch:
        return [case.base_id for case in cases if can_tell(graft, case)]
    family = graft.breaks.rpartition("-")[0]

    def unlikeliness(case: Case) -> tuple[bool, ...]:
        return (
            needs_encryption(case),
            not can_tell(graft, case),
            not any(name.rpartition("-")[0] == family for name in case.covers),
            not case.checks_reference,
        )

    return [case.base_id for case in sorted(cases, key=unlikeliness) if can_meet(graft, case)]


def worker_pool(workers: int, grafts: Sequence[Graft] = ()) -> ProcessPoolExecutor:
    """Processes that know these grafts, also those of a batch that is not built in."""
    batches = list({graft.batch for graft in grafts if graft.batch})
    return ProcessPoolExecutor(workers, get_context("spawn"), _prepare_process, (batches,))


def _prepare_process(batches: Sequence[Path]) -> None:
    collect_garbage_rarely()
    for folder in batches:
        read_batch(folder)


def try_graft(name: str, cases: Sequence[str], until_hit: bool, scale: float) -> list[Trial]:
    """With `until_hit`, only cases that claim a broken `should` follow a hit: each of them has to warn."""
    graft, trials = library()[name], list[Trial]()
    for case in cases:
        rows = written_cases()[case]
        if until_hit and any(trial.hit for trial in trials) and not _may_only_warn(graft, rows[0]):
            break
        instances = [instance for row in rows for instance in runs_of(row)]
        judge = _try_variation if graft.kind == "variations" else _try_fault
        trials.append(judge(graft, instances, scale))
    return trials


def _may_only_warn(fault: Graft, case: Case) -> bool:
    return fault.breaks in case.covers and all_requirements()[fault.breaks].level == "should"


def _try_variation(variation: Graft, instances: Sequence[CaseInstance], scale: float) -> Trial:
    trial = partial(Trial, variation.name, instances[0].case.base_id)
    for instance in instances:
        result = worker().run(instance, variation, scale)
        if not result.status.is_clean:
            return trial(f"{instance.case.id}: {result.reason}")
    return trial("")


def _try_fault(fault: Graft, instances: Sequence[CaseInstance], scale: float) -> Trial:
    trial, near_miss = partial(Trial, fault.name, instances[0].case.base_id), ""
    may_only_warn = _may_only_warn(fault, instances[0].case)
    for instance in instances:
        result = worker().run(instance, fault, scale * KILL_TIMEOUT_SCALE)
        if is_kill(fault, result) and (fault.batch or (may_only_warn and result.status is Status.FAILED)):
            # Among hundreds of cases, one may miss a short timeout only because the machine is busy.
            result = worker().run(instance, fault, scale)
        if result.status.is_clean:
            continue
        if not is_kill(fault, result):
            how = "crashed the sample" if _has_crashed(result) else result.status.value
            near_miss = near_miss or f"{instance.case.id} {how}: {result.reason}"
        elif _passes_without(fault, instance, scale):
            is_too_strict = may_only_warn and result.status is Status.FAILED
            return trial(f"{instance.case.id}: {result.reason}", is_too_strict=is_too_strict)
        else:
            near_miss = near_miss or f"{instance.case.id} does not pass without the fault either"
    return trial("", near_miss)


def _passes_without(fault: Graft, instance: CaseInstance, scale: float) -> bool:
    """Whether the run passes with no fault, or with the legal variation of the fault's kind of SDK."""
    alike = (each for each in library().values() if each.kind == "variations" and each.hello == fault.hello)
    control = next(alike, None) if fault.hello else None
    key = instance.id, control.name if control else ""
    if key not in _passes:
        _passes[key] = worker().run(instance, control, scale).status is Status.PASSED
    return _passes[key]


def runs_of(case: Case) -> list[CaseInstance]:
    return instances_of(case, [ENCRYPTING_AGENT if needs_encryption(case) else FAULTY], PARTNER)


@cache
def recorded_sweep(
    profile: str, variation: str, scale: float
) -> list[tuple[CaseInstance, list[CaseInstance]]]:
    """Each scenario with its points, as they are with a variation or with none."""
    swept = []
    for scenario in (each for each in load_scenarios(()) if each.profile == profile):
        for instance in instances_of(scenario, [FAULTY]):
            recording = worker().run(instance, library().get(variation), scale)
            points = points_of(instance, recording) if recording.status is Status.PASSED else ()
            swept.append((instance, list(points)))
    return swept


def is_kill(fault: Graft, result: Result) -> bool:
    """An assertion of the case has to fail. A crash, a broken agent or a failed set-up is no kill."""
    requirement = all_requirements().get(fault.breaks)
    # Where the documents are silent, a case can do no more than warn of a blind fault.
    is_should = requirement.level == "should" if requirement else fault.batch is not None
    levels = ("must", "should") if is_should else ("must",)
    is_judged = result.status in (Status.FAILED, Status.WARNED) and not _has_crashed(result)
    return is_judged and any(finding.step and finding.level in levels for finding in result.findings)


def _has_crashed(result: Result) -> bool:
    return "Traceback" in result.stderr.get(FAULTY, "")


@cache
def worker() -> GraftingWorker:
    made = GraftingWorker({spec.name: spec.launcher for spec in parse_specs([PARTNER, ENCRYPTING_AGENT])})
    Finalize(made, made.close, exitpriority=0)
    return made
