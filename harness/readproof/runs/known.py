"""Known failures. An entry excuses one mismatch of one case for one agent, while that lasts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from readproof.agents.specs import AgentSpec
from readproof.catalogue.model import WIRE, Case, CaseInstance, Step
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.errors import suggest
from readproof.files.document import Document
from readproof.files.schema import load_schema
from readproof.resources import shown_path
from readproof.values import JsonObject, printable


@dataclass(frozen=True)
class KnownFailure:
    agent: str
    case: str
    step: int
    mismatch: str
    reason: str
    device: str = ""
    lineup: tuple[str, ...] = ()
    origin: str = field(default="", compare=False)

    @property
    def case_id(self) -> str:
        return self.case.rpartition("/")[2]

    def names(self, case: Case) -> bool:
        return self.case in (case.id, case.full_id)

    def applies_to(self, instance: CaseInstance) -> bool:
        """In a matrix: whether the agent sits on the entry's device, by default that of its step."""
        if (
            not self.names(instance.case)
            or self.agent not in instance.sdks
            or self.lineup not in ((), instance.lineup)
        ):
            return False
        assigned = instance.agents.get(self.device or _device_of(instance.case.steps, self.step), WIRE)
        return assigned in (self.agent, WIRE)

    def excuses(self, finding: Finding, mismatch: Mismatch) -> bool:
        """What another SDK's device showed is excused only by an entry that says where its own agent sat."""
        is_ours = bool(self.device) or finding.agent in (self.agent, WIRE, "")
        return is_ours and (self.step, self.mismatch) == (finding.step, wording(mismatch))

    def is_met_in(self, result: Result) -> bool:
        return any(self.excuses(finding, each) for finding in result.findings for each in finding.mismatches)


class KnownFailures:
    def __init__(self, specs: Iterable[AgentSpec], paths: Sequence[Path]) -> None:
        self._by_case: defaultdict[str, list[KnownFailure]] = defaultdict(list)
        given = [entry for path in paths for entry in read_known_failures(path)]
        for spec in specs:
            own_file = spec.manifest.known_failures if spec.manifest else None
            for entry in dict.fromkeys([*(read_known_failures(own_file) if own_file else ()), *given]):
                if entry.agent.casefold() == spec.name.casefold():
                    self._by_case[entry.case_id].append(replace(entry, agent=spec.name))

    def for_instance(self, instance: CaseInstance) -> list[KnownFailure]:
        return [entry for entry in self._by_case.get(instance.case.id, ()) if entry.applies_to(instance)]

    def orphans(self, cases: Sequence[Case]) -> list[str]:
        """A complaint for each entry that names a case or a device that is not there."""
        by_id = {case.id: case for case in cases}
        complaints = []
        for entry in (entry for entries in self._by_case.values() for entry in entries):
            case = by_id.get(entry.case_id)
            if case is None or not entry.names(case):
                lost, hint = f"the case '{entry.case}', which exists nowhere", suggest(entry.case, by_id)
            elif entry.device and entry.device not in case.devices:
                lost = f"the device '{entry.device}', which {case.id} does not have"
                hint = suggest(entry.device, case.devices)
            else:
                continue
            complaints.append(f"{entry.origin}: the known failure names {lost}{hint and '; '}{hint}")
        return complaints

    def judge(self, instance: CaseInstance, result: Result) -> Result:
        entries = self.for_instance(instance)
        if not entries or not is_evidence(result):
            return result
        if unexcused(result, entries):
            return replace(result, hint=f"this is not the known failure at {entries[0].origin}")
        met = [entry for entry in entries if entry.is_met_in(result)]
        for entry in entries:
            if entry not in met and not _is_hidden(entry, met, result):
                reason = f"a known failure no longer fails as recorded: step {entry.step}: {entry.mismatch}"
                hint = f"if it is fixed, remove the entry at {entry.origin}"
                return replace(result, status=Status.FAILED, reason=reason, hint=hint, blamed=entry.agent)
        return replace(result, status=Status.KNOWN, reason=met[0].reason, blamed=met[0].agent)


def wording(mismatch: Mismatch) -> str:
    """A mismatch as the terminal shows it, which is where people copy it from."""
    return printable(mismatch.text).strip()


def is_evidence(result: Result) -> bool:
    """Whether the result says anything about a known failure. In a matrix, the other SDK may lack a trait."""
    if result.status is Status.UNSUPPORTED:
        return len(set(result.lineup)) == 1
    return result.status not in (Status.ERROR, Status.NOT_RUN)


def unexcused(result: Result, entries: Sequence[KnownFailure]) -> list[tuple[Finding, Mismatch]]:
    return [
        (finding, mismatch)
        for finding in result.findings
        for mismatch in finding.mismatches
        if finding.level == "must" and not any(entry.excuses(finding, mismatch) for entry in entries)
    ]


def ending_step(result: Result) -> int | None:
    return next((finding.step for finding in result.findings if finding.level == "must"), None)


def _is_hidden(entry: KnownFailure, met: Sequence[KnownFailure], result: Result) -> bool:
    """In a matrix, another role's known failure may end the case before this one can show."""
    ended = ending_step(result)
    others = (other for other in met if (other.agent, other.device) != (entry.agent, entry.device))
    return len(result.lineup) > 1 and any(
        other.step == ended and other.step <= entry.step for other in others
    )


def read_known_failures(path: Path) -> list[KnownFailure]:
    document = Document(path)
    document.validate(load_schema("schemas/known-failures"), document.value)
    return [
        _entry(agent, written, f"{shown_path(path)}:{document.line(('agents', agent, index))}")
        for agent, entries in (document.value["agents"] or {}).items()
        for index, written in enumerate(entries or ())
    ]


def _entry(agent: str, written: JsonObject, origin: str) -> KnownFailure:
    return KnownFailure(
        agent=agent,
        case=written["case"].strip(),
        step=written["step"],
        mismatch=printable(written["mismatch"].strip()),
        reason=" ".join(written["reason"].split()),
        device=written.get("device", ""),
        lineup=tuple(written.get("lineup", ())),
        origin=origin,
    )


def _device_of(steps: Sequence[Step], number: int) -> str:
    for step in steps:
        if device := step.fields.get("as", "") if step.number == number else _device_of(step.steps, number):
            return str(device)
    return ""
