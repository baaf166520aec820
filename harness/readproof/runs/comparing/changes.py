"""What changed from one run to another, by cause."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from readproof.agents.specs import unversioned
from readproof.catalogue.model import SWEPT_TAG
from readproof.engine.results import Result, Status
from readproof.runs.comparing.reading import FinishedRun
from readproof.runs.known.excusing import NO_LONGER_FAILS, UNTRIED
from readproof.runs.known.file import NO_REASON_YET
from readproof.runs.outcome.causes import Causes, ending_finding, error_of, steady, wording


class Kind(StrEnum):
    REGRESSED = "regressed"
    MENDED = "mended"
    CHANGED = "changed"
    """It did not pass before, and now does not pass in another way."""
    FLAKY = "flaky"
    """One side shows a known failure that may also pass."""
    FIRST_TRIED = "first tried"
    """The old side planned the run and did not get to it, so there is nothing to compare."""
    ONLY_OLD = "only in old"
    ONLY_NEW = "only in new"


@dataclass(frozen=True)
class Change:
    old: Result | None
    new: Result | None
    telling: Result
    """The one of the two that shows the cause."""


@dataclass(frozen=True)
class Comparison:
    old: FinishedRun
    new: FinishedRun
    causes: dict[Kind, list[list[Change]]]
    """The changes of each kind that has any, with a list for each cause."""
    unchanged: int


def compare_runs(old: FinishedRun, new: FinishedRun) -> Comparison:
    before, after = _by_run(old, _successors(old, new)), _by_run(new, {})
    changes: defaultdict[Kind, list[Change]] = defaultdict(list)
    for key in after | before:
        first, second = before.get(key), after.get(key)
        if first and second:
            if kind := _kind_of(first, second):
                changes[kind].append(
                    Change(
                        first,
                        second,
                        first if _shown(second) is Status.PASSED or kind is Kind.MENDED else second,
                    )
                )
        elif only := first or second:
            changes[Kind.ONLY_OLD if first else Kind.ONLY_NEW].append(Change(first, second, only))
    causes = {kind: _by_cause(changes[kind]) for kind in Kind if kind in changes}
    return Comparison(old, new, causes, len(after | before) - sum(map(len, changes.values())))


def _successors(old: FinishedRun, new: FinishedRun) -> dict[str, str]:
    """The new name of each old agent that has another: a lone agent's, or that of another version."""
    before, after = ({each.name for each in run.agents if not each.partner} for run in (old, new))
    if len(before) == len(after) == 1:
        return {before.pop(): after.pop()}
    families: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in before ^ after:
        families[unversioned(name)][name in after].append(name)
    return {gone[0]: come[0] for gone, come in families.values() if len(gone) == len(come) == 1}


def _by_run(run: FinishedRun, names: Mapping[str, str]) -> dict[Hashable, Result]:
    """A case may move to another phase. A sweep's point is left out if the SDK happened not to reach it."""
    return {
        (each.profile, each.case, *(names.get(name, name) for name in each.lineup)): each
        for each in run.results
        if not (SWEPT_TAG in each.tags and each.status is Status.UNSUPPORTED)
    }


def _shown(result: Result) -> Status:
    """What the run showed, whatever its known failures made of that."""
    if result.status is Status.KNOWN:
        return Status.FAILED if ending_finding(result) or not result.findings else Status.WARNED
    if result.reason.startswith(NO_LONGER_FAILS) and not ending_finding(result):
        return (
            Status.UNSUPPORTED
            if UNTRIED in result.reason
            else Status.WARNED
            if result.findings
            else Status.PASSED
        )
    return result.status


def _kind_of(old: Result, new: Result) -> Kind | None:
    before, after = _shown(old), _shown(new)
    if before is after and (before is Status.PASSED or before.is_untried or _way(old) == _way(new)):
        return None
    if before.is_untried and after.is_untried:
        return None
    if before is Status.NOT_RUN:
        return Kind.FIRST_TRIED
    is_better = after is Status.PASSED or (after is Status.WARNED and before.fails_the_run)
    if new.is_flaky or (old.is_flaky and is_better):
        return Kind.FLAKY
    if before is Status.PASSED or (before is Status.WARNED and not is_better and after is not Status.WARNED):
        return Kind.REGRESSED
    return Kind.MENDED if is_better else Kind.CHANGED


def _way(result: Result) -> object:
    """How it failed, in terms that outlive an edit to the case and an agent's new name."""
    worst = result.worst_finding
    if not worst or result.status is Status.ERROR:
        return steady(re.sub(r"^(step \d+: )?(agent \S+ )?", "", result.reason))
    findings = (each for each in result.findings if each.level == worst.level)
    return {(found.subject, wording(each), error_of(each)) for found in findings for each in found.mismatches}


def _by_cause(changes: list[Change]) -> list[list[Change]]:
    """A known failure's cause is its entry's reason. What passed comes last."""
    causes, grouped = Causes(), defaultdict[int, list[Change]](list)
    for change in sorted(changes, key=lambda each: each.telling.status is Status.PASSED):
        result = change.telling
        is_named = result.status is Status.KNOWN and not result.reason.startswith(NO_REASON_YET)
        grouped[id(causes.add(replace(result, cause=result.reason) if is_named else result))].append(change)
    return list(grouped.values())
