"""Deciding which earlier results still hold, and in what order to run the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from readproof.catalogue.model import PHASES, CaseInstance
from readproof.engine.results import Result, Status
from readproof.runs.outcome.journal import Entry, Fingerprint, Journal
from readproof.runs.parties.loaded_files import LoadedFiles
from readproof.runs.planning.fingerprints import AGENT_PREFIX, SERVER_PREFIX
from readproof.runs.planning.plan import Plan

_FAILED = "failed last time"


@dataclass
class Resumption:
    to_run: list[CaseInstance]
    reused: list[Entry] = field(default_factory=list)
    carried: list[Entry] = field(default_factory=list)
    """Earlier results that this run does not reuse, kept for a later one."""
    reasons: Counter[str] = field(default_factory=Counter)


def resume(plan: Plan, journal: Journal | None, traces_all: bool = False) -> Resumption:
    earlier = journal.earlier | journal.entries if journal else {}
    resumption = Resumption([])
    failures = set()
    for instance in plan.instances:
        reason = _reason_to_rerun(earlier.get(instance.id), plan.fingerprints[instance.id], plan.files)
        if traces_all and not reason and not _has_history(earlier[instance.id].result):
            reason = "its history was not kept"
        if reason:
            resumption.to_run.append(instance)
            resumption.reasons[reason] += 1
            failures |= {instance.id} if reason == _FAILED else set()
        else:
            entry = earlier.pop(instance.id)
            result = replace(entry.result, reused=True, file=instance.case.location)
            resumption.reused.append(replace(entry, result=result))
    resumption.to_run.sort(
        key=lambda instance: (PHASES.index(instance.case.phase), instance.id not in failures)
    )
    resumption.carried = list(earlier.values())
    return resumption


def _has_history(result: Result) -> bool:
    return bool(result.history) or result.status is Status.UNSUPPORTED


def _reason_to_rerun(entry: Entry | None, now: Fingerprint, files: Mapping[str, LoadedFiles]) -> str:
    if entry is None or entry.result.status is Status.NOT_RUN:
        return "not run yet"
    if entry.result.status.fails_the_run:
        return _FAILED
    for part, hashed in now.items():
        if part.startswith(AGENT_PREFIX) and not hashed:
            return f"{part} has nothing to fingerprint (give it an agent.yaml that lists its `sources`)"
        if part.startswith(SERVER_PREFIX) and not hashed:
            return f"{part} has nothing to fingerprint (give it a server.yaml with a `version`)"
    changed = [part for part in now | entry.fingerprint if now.get(part) != entry.fingerprint.get(part)]
    if changed:
        return f"{' and '.join(changed)} changed"
    for agent, loaded in entry.loaded.items():
        if agent in files and (name := files[agent].first_changed(loaded)):
            return f"{name} changed, which agent {agent} loads"
    return ""
