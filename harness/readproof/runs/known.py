"""Known failures. An entry excuses one mismatch of one case for one agent, while that lasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from readproof.agents.specs import AgentSpec
from readproof.catalogue.model import WIRE, Case, Run, Step
from readproof.engine.results import Result, Status
from readproof.files.document import FORMAT, Document
from readproof.files.schema import load_schema
from readproof.files.writing import replace_file
from readproof.resources import shown_path
from readproof.values import JsonObject

_NO_REASON_YET = "Recorded by readproof; replace this with the cause."


@dataclass(frozen=True)
class KnownFailure:
    agent: str
    case: str
    step: int
    mismatch: str
    reason: str
    device: str = ""
    origin: str = ""

    def names(self, case: Case) -> bool:
        return self.case in (case.id, case.full_id)

    def applies_to(self, run: Run) -> bool:
        """In a matrix: whether the agent sits on the entry's device, by default that of its step."""
        if not self.names(run.case) or self.agent not in run.sdks:
            return False
        seated = run.agents.get(self.device or _device_of(run.case.steps, self.step), WIRE)
        return seated in (self.agent, WIRE)


class KnownFailures:
    def __init__(self, specs: Iterable[AgentSpec], paths: Sequence[Path]) -> None:
        self.entries: list[KnownFailure] = []
        given = [entry for path in paths for entry in read_known_failures(path)]
        for spec in specs:
            own_file = spec.manifest.known_failures if spec.manifest else None
            listed = [*(read_known_failures(own_file) if own_file else ()), *given]
            self.entries += [entry for entry in listed if entry.agent == spec.name]

    def for_run(self, run: Run) -> list[KnownFailure]:
        return [entry for entry in self.entries if entry.applies_to(run)]

    def orphans(self, cases: Sequence[Case]) -> list[str]:
        return [
            f"{entry.origin}: the known failure names the case '{entry.case}', which exists nowhere"
            for entry in self.entries
            if not any(map(entry.names, cases))
        ]

    def judge(self, run: Run, result: Result) -> Result:
        entries = self.for_run(run)
        if not entries or result.status in (Status.ERROR, Status.NOT_RUN):
            return result
        if result.status is Status.UNSUPPORTED and len(run.sdks) > 1:
            return result
        seen = {
            (finding.step, each.text): finding.level
            for finding in result.findings
            for each in finding.mismatches
        }
        met = [entry for entry in entries if (entry.step, entry.mismatch) in seen]
        excused = {(entry.step, entry.mismatch) for entry in met}
        if any(level == "must" and mismatch not in excused for mismatch, level in seen.items()):
            return replace(result, hint=f"this is not the known failure at {entries[0].origin}")
        for entry in entries:
            is_hidden = any(other.agent != entry.agent and other.step <= entry.step for other in met)
            if entry not in met and not is_hidden:
                reason = f"a known failure no longer fails as recorded: step {entry.step}: {entry.mismatch}"
                hint = f"if it is fixed, remove the entry at {entry.origin}"
                return replace(result, status=Status.FAILED, reason=reason, hint=hint, blamed=entry.agent)
        return replace(result, status=Status.KNOWN, reason=met[0].reason, blamed=met[0].agent)


def read_known_failures(path: Path) -> list[KnownFailure]:
    document = Document(path)
    document.validate(load_schema("schemas/known-failures"), document.value)
    return [
        KnownFailure(agent, **entry, origin=f"{shown_path(path)}:{document.line(('agents', agent, index))}")
        for agent, entries in document.value["agents"].items()
        for index, entry in enumerate(entries)
    ]


def record_failures(path: Path, results: Sequence[Result]) -> int:
    """Update the file from these results, keeping its reasons and the entries of cases that did not run."""
    earlier = read_known_failures(path) if path.exists() else []
    reasons = {(entry.agent, entry.case, entry.step, entry.mismatch): entry.reason for entry in earlier}
    judged = (result for result in results if result.status not in (Status.ERROR, Status.NOT_RUN))
    rerun = {(agent, result.case) for result in judged for agent in result.lineup}
    entries = [entry for entry in earlier if (entry.agent, entry.case.rpartition("/")[2]) not in rerun]
    for result in results:
        if not result.blamed or result.status not in (Status.FAILED, Status.KNOWN):
            continue
        fallback = result.reason if result.status is Status.KNOWN else _NO_REASON_YET
        for finding in result.findings:
            for mismatch in finding.mismatches if finding.level == "must" else ():
                key = (result.blamed, result.case, finding.step, mismatch.text)
                device = _seat(result, finding.device) if len(set(result.lineup)) > 1 else ""
                entries.append(KnownFailure(*key, reasons.get(key, fallback), device))
    agents: dict[str, list[JsonObject]] = {}
    for entry in dict.fromkeys(entries):
        device_field = {"device": entry.device} if entry.device else {}
        written = {"case": entry.case, "step": entry.step, **device_field, "mismatch": entry.mismatch}
        agents.setdefault(entry.agent, []).append({**written, "reason": entry.reason})
    document = {"format": FORMAT, "agents": agents}
    replace_file(path, yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=110))
    return sum(map(len, agents.values()))


def _seat(result: Result, failing_device: str) -> str:
    seats = [device for device, agent in result.agents.items() if agent == result.blamed]
    return failing_device if failing_device in seats else seats[0]


def _device_of(steps: Sequence[Step], number: int) -> str:
    for step in steps:
        if device := step.fields.get("as", "") if step.number == number else _device_of(step.steps, number):
            return str(device)
    return ""
