"""The causes that a sweep finds. One stands for every point that has its steps and fails as it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from readproof.catalogue.model import Case, Step
from readproof.engine.results import Result
from readproof.runs.outcome.causes import error_of, wording

_SCAFFOLDING = ("settle", "fired", "await", "group", "do online")
"""These steps only arrange the others."""


@dataclass(frozen=True)
class KnownCause:
    agent: str
    mismatch: str
    steps: tuple[str, ...]
    reason: str = field(default="", compare=False)
    versions: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, case: Case, result: Result) -> "KnownCause":
        """The cause that a shrunk case shows."""
        return cls(result.blamed, _mismatch_of(result), tuple(outline(case.steps)))

    def explains(self, case: Case, result: Result) -> bool:
        """Whether the run failed in this way, and has all these steps in this order."""
        steps = outline(case.steps)
        is_alike = self.agent == result.blamed and self.mismatch == _mismatch_of(result)
        return is_alike and all(step in steps for step in self.steps)


def _mismatch_of(result: Result) -> str:
    if not (finding := result.worst_finding):
        return result.reason.partition(": ")[2] or result.reason
    return ": ".join(filter(None, [wording(finding.mismatches[0]), error_of(finding.mismatches[0])]))


def outline(steps: Sequence[Step]) -> Iterator[str]:
    """Each step without its devices and values, such as `hold response group.v2.pull` or `send group`."""
    for step in steps:
        subject = step.fields[step.verb]
        if isinstance(subject, dict):
            is_rule = step.verb != "send"
            subject = " ".join(
                f"{key} {value}" if is_rule else key
                for key, value in subject.items()
                if key not in ("nth", "where")
            )
        text = " ".join([step.verb, str(subject), *_payload_members(step)])
        if step.verb == "repeat":
            yield from outline(step.steps)
        elif step.verb == "release":
            yield step.verb
        elif step.verb not in _SCAFFOLDING and text not in _SCAFFOLDING:
            yield text


def _payload_members(step: Step) -> list[str]:
    """Names the members of a payload that the step spells out, since two payloads can show two bugs."""
    params = step.fields.get("params")
    payload = params.get("payload") if isinstance(params, dict) else None
    return sorted(filter(None, payload)) if isinstance(payload, dict) else []
