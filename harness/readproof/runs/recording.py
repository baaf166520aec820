"""`--record-failures`: bringing a known-failures file up to date with a run."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from readproof.catalogue.model import WIRE, CaseInstance
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.files.document import FORMAT
from readproof.files.writing import replace_file, writing
from readproof.runs.known import (
    KnownFailure,
    ending_step,
    is_evidence,
    read_known_failures,
    unexcused,
    wording,
)
from readproof.runs.verdict import Outcome
from readproof.values import JsonObject

NO_REASON_YET = "Recorded by readproof; replace this with the cause."

Trials = Sequence[tuple[CaseInstance, Result]]
"""The runs of one case, with their results."""


def record_failures(path: Path, instances: Sequence[CaseInstance], outcome: Outcome) -> list[KnownFailure]:
    """Entries that still hold, or whose case did not run, are kept with their reasons."""
    results = {result.id: result for result in outcome.results}
    by_case: defaultdict[str, list[tuple[CaseInstance, Result]]] = defaultdict(list)
    for instance in instances:
        if is_evidence(results[instance.id]):
            by_case[instance.case.id].append((instance, results[instance.id]))
    earlier = read_known_failures(path) if path.exists() else []
    entries = [entry for entry in earlier if _holds(entry, by_case[entry.case_id])]
    samples = {agent.name for agent in outcome.header.agents if agent.sample}
    for trials in by_case.values():
        for instance, result in trials:
            applying = [entry for entry in entries if entry.applies_to(instance)]
            for finding, mismatch in unexcused(result, applying) if instance.sdks else ():
                suspects = _suspects(instance, result, finding, mismatch, samples)
                entries.append(next(entry for entry in suspects if entry.lineup or _holds(entry, trials)))
    entries = list(dict.fromkeys(entries))
    if entries != earlier or not path.exists():
        _write(path, entries)
    return entries


def _holds(entry: KnownFailure, trials: Trials) -> bool:
    """Whether each run that the entry applies to shows its mismatch, or was ended earlier by another SDK."""

    def agrees(result: Result) -> bool:
        ended = ending_step(result)
        return entry.is_met_in(result) or (
            len(result.lineup) > 1 and ended is not None and ended < entry.step
        )

    results = [result for instance, result in trials if entry.applies_to(instance)]
    return all(map(agrees, results)) and (not results or any(map(entry.is_met_in, results)))


def _suspects(
    instance: CaseInstance, result: Result, finding: Finding, mismatch: Mismatch, samples: set[str]
) -> Iterator[KnownFailure]:
    """Entries that would excuse the mismatch, likeliest first. A reader may only show its writer's fault."""
    reason = result.reason if result.status is Status.KNOWN else NO_REASON_YET
    entry = KnownFailure(instance.sdks[0], instance.case.id, finding.step, wording(mismatch), reason)
    if not instance.case.matrix:
        yield entry
    roles = sorted(
        (device for device, agent in instance.agents.items() if agent != WIRE),
        key=lambda role: (
            instance.agents[role] in samples,
            instance.agents[role] != result.blamed,
            role != finding.device,
        ),
    )
    yield from (replace(entry, agent=instance.agents[role], device=role) for role in roles)
    yield replace(entry, agent=instance.agents[roles[0]], device=roles[0], lineup=instance.lineup)


def _write(path: Path, entries: Sequence[KnownFailure]) -> None:
    agents: defaultdict[str, list[JsonObject]] = defaultdict(list)
    for entry in entries:
        role = {key: value for key, value in [("device", entry.device), ("lineup", [*entry.lineup])] if value}
        written = {"case": entry.case, "step": entry.step, **role, "mismatch": entry.mismatch}
        agents[entry.agent].append({**written, "reason": entry.reason})
    document = {"format": FORMAT, "agents": dict(agents)}
    body = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=110)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = path.read_text("utf-8-sig").splitlines(keepends=True) if path.exists() else []
    heading = list(itertools.takewhile(lambda line: line.strip()[:1] in ("#", ""), lines))
    if any("#" in line for line in lines[len(heading) :]):  # Only the opening comment survives the rewrite.
        replace_file(path.with_name(f"{path.name}.bak"), "".join(lines))
    replace_file(path, "".join(heading) + body)
