"""`--record-failures`: bringing a known-failures file up to date with a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TypeVar

from readproof.catalogue.model import WIRE, Case, CaseInstance
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.runs.causes import ending_finding, error_of, is_failed_call, wording
from readproof.runs.known import is_about, is_evidence, is_repeatable, unexcused
from readproof.runs.known_file import KnownFailure, read_known_failures, row_of, write_known_failures
from readproof.runs.verdict import Outcome

NO_REASON_YET = "Recorded by readproof; replace this with the cause."

Trials = Sequence[tuple[CaseInstance, Result]]
"""The runs of one case in all its rows, with their results."""

_T = TypeVar("_T")


def record_failures(
    path: Path, cases: Sequence[Case], instances: Sequence[CaseInstance], outcome: Outcome
) -> list[KnownFailure]:
    """Entries that still hold, or whose case did not run, are kept with their reasons."""
    results = {result.id: result for result in outcome.results}
    by_case: defaultdict[str, list[tuple[CaseInstance, Result]]] = defaultdict(list)
    for instance in instances:
        if is_evidence(results[instance.id]):
            by_case[instance.case.base_id].append((instance, results[instance.id]))
    as_read = read_known_failures(path) if path.exists() else []
    names = {
        agent.name.casefold(): agent.name
        for agent in (*outcome.header.agents, outcome.header.server)
        if agent
    }
    earlier = [replace(entry, agent=names.get(entry.agent.casefold(), entry.agent)) for entry in as_read]
    entries = [part for entry in earlier for part in _what_holds(entry, cases, by_case[entry.base_id])]
    samples = {agent.name for agent in outcome.header.agents if agent.sample}
    for trials in by_case.values():
        for instance, result in trials:
            applying = [entry for entry in entries if entry.applies_to(instance) and is_about(entry, result)]
            for finding, mismatch in unexcused(result, applying) if instance.sdks or result.server else ():
                reason = _reason(earlier, instance, result, finding, mismatch)
                suspects = _suspects(instance, result, finding, mismatch, reason, samples)
                entries.append(next(entry for entry in suspects if entry.lineup or _holds(entry, trials)))
    entries = _folded(entries, cases, by_case)
    if entries != earlier or not path.exists():
        write_known_failures(path, entries)
    return entries


def _holds(entry: KnownFailure, trials: Trials) -> bool:
    """Whether each run that the entry applies to shows its mismatch, or was ended earlier by another SDK."""

    def agrees(result: Result) -> bool:
        ending = ending_finding(result)
        was_cut_short = len(result.lineup) > 1 and ending is not None and ending.step < max(entry.steps)
        return entry.is_met_in(result) or was_cut_short

    results = [
        result
        for instance, result in trials
        if entry.applies_to(instance)
        and (bool(result.server) or not entry.is_server)
        and is_about(entry, result)
        and (is_repeatable(instance, result) or entry.is_met_in(result))
    ]
    return not results or (
        all(map(agrees, results)) and any(map(entry.is_met_in, results)) and not entry.is_vague
    )


def _what_holds(entry: KnownFailure, cases: Sequence[Case], trials: Trials) -> list[KnownFailure]:
    """The entry, or else its parts for those rows and devices in which it still holds."""
    if _holds(entry, trials):
        return [entry]
    devices: list[tuple[str, ...]] = [(device,) for device in entry.devices] or [()]
    parts = (
        replace(entry, case=case.id, rows=(), devices=device)
        for case, device in product(filter(entry.names, cases), devices)
    )
    return [part for part in parts if _holds(part, trials)]


def _reason(
    earlier: Sequence[KnownFailure],
    instance: CaseInstance,
    result: Result,
    finding: Finding,
    mismatch: Mismatch,
) -> str:
    for entry in earlier:
        if entry.applies_to(instance) and entry.excuses(finding, mismatch):
            return entry.reason
    return result.reason if result.status is Status.KNOWN else NO_REASON_YET


def _suspects(
    instance: CaseInstance, result: Result, finding: Finding, mismatch: Mismatch, why: str, samples: set[str]
) -> Iterator[KnownFailure]:
    """Entries that would excuse the mismatch, likeliest first. A reader may fail through its writer."""
    errors = (error_of(mismatch),) if is_failed_call(mismatch.text) else ()
    name = result.server if result.blames_server else instance.sdks[0]
    entry = KnownFailure(
        name,
        instance.case.id,
        (finding.step,),
        (wording(mismatch),),
        why,
        errors,
        is_server=result.blames_server,
    )
    if entry.is_server or not instance.case.matrix:
        yield entry
    roles = sorted(
        (device for device, agent in instance.agents.items() if agent != WIRE),
        key=lambda role: (
            instance.agents[role] in samples,
            instance.agents[role] != result.blamed,
            role != finding.device,
        ),
    )
    yield from (replace(entry, agent=instance.agents[role], devices=(role,)) for role in roles)
    yield replace(entry, agent=instance.agents[roles[0]], devices=(roles[0],), lineup=instance.lineup)


def _folded(
    entries: Sequence[KnownFailure],
    cases: Sequence[Case],
    by_case: dict[str, list[tuple[CaseInstance, Result]]],
) -> list[KnownFailure]:
    """Joins the entries of a case that give one reason, wherever the joint entry holds too."""
    folded: list[KnownFailure] = []
    for entry in dict.fromkeys(entries):
        trials = by_case.get(entry.base_id, [])
        for index, other in enumerate(folded if trials else ()):
            if (joint := _joined(other, entry, cases)) and _holds(joint, trials):
                folded[index] = joint
                break
        else:
            folded.append(entry)
    return folded


def _joined(one: KnownFailure, other: KnownFailure, cases: Sequence[Case]) -> KnownFailure | None:
    def kind(entry: KnownFailure) -> object:
        return entry.agent, entry.base_id, entry.reason, entry.lineup, bool(entry.devices), entry.is_vague

    def union(first: Sequence[_T], second: Sequence[_T]) -> tuple[_T, ...]:
        return tuple(dict.fromkeys([*first, *second]))

    if kind(one) != kind(other):
        return None
    table = [case for case in cases if case.base_id == one.base_id]
    if not any(map(one.names, table)) or not any(map(other.names, table)):
        return None
    rows = [row_of(case) for case in table if one.names(case) or other.names(case)]
    return replace(
        one,
        case=one.base_id,
        rows=() if len(rows) == len(table) else tuple(rows),
        steps=tuple(sorted({*one.steps, *other.steps})),
        mismatches=union(one.mismatches, other.mismatches),
        errors=union(one.errors, other.errors),
        devices=union(one.devices, other.devices),
    )
