"""`--record-failures`: bringing a known-failures file up to date with a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from readproof.agents.specs import split_version, unversioned
from readproof.catalogue.model import WIRE, Case, CaseInstance
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.runs.known.excusing import is_about, is_evidence, is_repeatable, unexcused
from readproof.runs.known.file import (
    NO_REASON_YET,
    KnownFailure,
    KnownFile,
    read_known_file,
    row_of,
    write_known_failures,
)
from readproof.runs.known.steps import step_to_record
from readproof.runs.known.versions import Ranges, Versions, excluding, versions_of
from readproof.runs.outcome.causes import ending_finding, error_of, is_failed_call, wording
from readproof.runs.outcome.lacks import updated
from readproof.runs.outcome.verdict import Outcome

Trials = Sequence[tuple[CaseInstance, Result]]
"""The runs of one case in all its rows, with their results."""


def record_failures(
    path: Path, cases: Sequence[Case], instances: Sequence[CaseInstance], outcome: Outcome
) -> list[KnownFailure]:
    """Rewrites the file. Entries that still hold, or whose case did not run, are kept with their reasons."""
    results = {result.id: result for result in outcome.results}
    by_case: defaultdict[str, list[tuple[CaseInstance, Result]]] = defaultdict(list)
    for instance in instances:
        if is_evidence(results[instance.id]):
            by_case[instance.case.base_id].append((instance, results[instance.id]))
    names = [each.name for each in (*outcome.header.agents, outcome.header.server) if each]
    file = read_known_file(path, names) if path.exists() else KnownFile()
    versions = dict.fromkeys(names, "") | {**versions_of(outcome.header.agents)}
    earlier = [own for entry in file.entries for own in entry.for_agents(versions)]
    holding = {entry: _what_holds(entry, cases, by_case[entry.base_id]) for entry in earlier}
    kept = [each for entry in file.entries for each in _updated(entry, holding, versions)]
    entries = [part for parts in holding.values() for part in parts]
    samples = {agent.name for agent in outcome.header.agents if agent.sample}
    for trials in by_case.values():
        for instance, result in (trial for trial in trials if trial[0].sdks or trial[1].server):
            applying = [entry for entry in entries if entry.applies_to(instance) and is_about(entry, result)]
            before = [entry for entry in earlier if entry.applies_to(instance)]
            for finding, mismatch in unexcused(instance.case, result, applying):
                reasons = (each.reason for each in before if each.excuses(instance.case, finding, mismatch))
                reason = next(reasons, result.reason if result.status is Status.KNOWN else NO_REASON_YET)
                suspects = _suspects(instance, result, finding, mismatch, reason, samples)
                entries.append(next(entry for entry in suspects if entry.lineup or _holds(entry, trials)))
                kept.append(_filed(entries[-1], split_version(entries[-1].agent)[1]))
    entries = _folded(kept, cases)
    lacks = updated(file.lacks, outcome.header, outcome.results)
    if (entries, lacks) != (file.entries, file.lacks) or not path.exists():
        write_known_failures(path, entries, lacks)
    return entries


def _updated(
    entry: KnownFailure, holding: Mapping[KnownFailure, list[KnownFailure]], versions: Versions
) -> list[KnownFailure]:
    """What stays of a file's entry. A run of one version changes nothing for the others."""
    ranges: Ranges | None = entry.versions
    parts = []
    for own in (each for each in entry.for_agents(versions) if holding[each] != [each]):
        version = versions[own.agent] if entry.versions else split_version(own.agent)[1]
        ranges = excluding(ranges, version) if version and ranges is not None else None
        parts += [_filed(part, version) for part in holding[own]]
    return parts if ranges is None else [replace(entry, versions=ranges), *parts]


def _filed(entry: KnownFailure, version: str) -> KnownFailure:
    """The entry as a file has it, where a version is no part of a name."""
    if entry.is_server:
        return entry
    lineup = tuple(map(unversioned, entry.lineup))
    return replace(entry, agent=unversioned(entry.agent), lineup=lineup, versions=(version,) * bool(version))


def _holds(entry: KnownFailure, trials: Trials) -> bool:
    """Whether the entry's runs all show the same failure, but for those that another SDK ended earlier."""
    runs = [
        (instance.case, result)
        for instance, result in trials
        if entry.applies_to(instance)
        and (bool(result.server) or not entry.is_server)
        and is_about(entry, result)
        and (
            (is_repeatable(instance, result) and not entry.is_flaky) or entry.is_met_in(instance.case, result)
        )
    ]
    failures = set()
    for case, result in runs:
        shown = frozenset(
            (step_to_record(case, finding.step), wording(each), len(entry.errors) > 1 and error_of(each))
            for finding in result.findings
            for each in finding.mismatches
            if entry.excuses(case, finding, each)
        )
        ending, last = ending_finding(result), max(entry.numbers_in(case), default=0)
        may_be_hidden = len(result.lineup) > 1 or result.is_flaky
        if shown and (entry.is_flaky or not _is_intermittent(result)):
            failures.add(shown)
        elif not (may_be_hidden and ending and ending.step < last):
            return False
    # An entry that numbers a built-in case's step is written anew, with the step's name.
    steps = {step for failure in failures for step, *_ in failure}
    return not runs or (len(failures) == 1 and steps == {*entry.steps} and not entry.is_vague)


def _is_intermittent(result: Result) -> bool:
    return result.is_flaky or bool(result.rate and result.rate.is_intermittent)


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


def _suspects(
    instance: CaseInstance, result: Result, finding: Finding, mismatch: Mismatch, why: str, samples: set[str]
) -> Iterator[KnownFailure]:
    """Entries that would excuse the mismatch, likeliest first. A reader may fail through its writer."""
    errors = (error_of(mismatch),) if is_failed_call(mismatch.text) else ()
    name = result.server if result.blames_server else instance.sdks[0]
    step = step_to_record(instance.case, finding.step)
    entry = KnownFailure(name, instance.case.id, (step,), (wording(mismatch),), why, errors)
    entry = replace(entry, is_server=result.blames_server, is_flaky=_is_intermittent(result))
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


def _folded(entries: Sequence[KnownFailure], cases: Sequence[Case]) -> list[KnownFailure]:
    """Joins entries that differ in one respect only, so that together they excuse no more than before."""
    for respect in ("mismatches", "devices", "rows", "versions"):
        folded: list[KnownFailure] = []
        for entry in dict.fromkeys(entries):
            for index, other in enumerate(folded):
                if other.base_id == entry.base_id and (joint := _joined(other, entry, respect, cases)):
                    folded[index] = joint
                    break
            else:
                folded.append(entry)
        entries = folded
    return folded


def _joined(
    one: KnownFailure, other: KnownFailure, respect: str, cases: Sequence[Case]
) -> KnownFailure | None:
    if respect != "rows":
        first, second = getattr(one, respect), getattr(other, respect)
        union: Any = {respect: tuple(dict.fromkeys(first + second))}
        joint = replace(one, **union)
        return joint if first and second and joint == replace(other, **union) else None
    if replace(one, case=other.case, rows=other.rows) != other:
        return None
    table = [case for case in cases if case.base_id == one.base_id]
    if not any(map(one.names, table)) or not any(map(other.names, table)):
        return None
    rows = [row_of(case) for case in table if one.names(case) or other.names(case)]
    return replace(one, case=one.base_id, rows=() if len(rows) == len(table) else tuple(rows))
