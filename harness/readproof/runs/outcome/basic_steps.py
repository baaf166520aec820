"""When an agent fails a basic step of `contract`, the cases that need that step are not run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from readproof.catalogue.model import CaseInstance, Step
from readproof.engine.results import Result, Status
from readproof.files.document import Document
from readproof.resources import FIXTURES
from readproof.runs.outcome.causes import ending_finding, error_of

NOT_BASIC = math.inf
_EVERY_CASE = "*"


@dataclass(frozen=True)
class Blocker:
    agent: str
    profile: str
    steps: tuple[str, ...]
    """Globs for the steps that the agent cannot take, such as `event *`."""
    reason: str

    def blocks(self, instance: CaseInstance) -> bool:
        if instance.case.profile != self.profile or self.agent not in instance.sdks:
            return False
        devices = {device for device, agent in instance.agents.items() if agent == self.agent}
        taken = ["set-up", *_steps_taken(instance.case.steps, devices)]
        return any(fnmatchcase(step, pattern) for step in taken for pattern in self.steps)


def blocker_of(result: Result) -> Blocker | None:
    """What a failed basic case rules out. A known failure counts, since later cases would fail the same."""
    finding = ending_finding(result)
    if result.status not in (Status.FAILED, Status.KNOWN) or not result.is_built_in or finding is None:
        return None
    if result.blames_server or (steps := _basic_steps(result.profile).get(result.case)) is None:
        return None
    mismatch = finding.mismatches[0]
    cause = ": ".join(filter(None, [finding.where, mismatch.text, error_of(mismatch)]))
    reason = f"{result.blamed} fails the basic case {result.case} ({cause})"
    return Blocker(result.blamed, result.profile, tuple(steps) if finding.step else (_EVERY_CASE,), reason)


def basic_rank(instance: CaseInstance) -> float:
    """Its place among its profile's basic cases, each of which builds on those before. Others come last."""
    names = list(_basic_steps(instance.case.profile)) if instance.case.is_built_in else []
    return names.index(instance.case.id) if instance.case.id in names else NOT_BASIC


@cache
def _basic_steps(profile: str) -> dict[str, list[str]]:
    path = FIXTURES / profile / "basic-steps.yaml"
    return dict(Document(path).value) if path.exists() else {}


def _steps_taken(steps: Sequence[Step], devices: set[str]) -> Iterator[str]:
    for step in steps:
        yield from _steps_taken(step.steps, devices)
        if step.fields.get("as") in devices:
            subject = step.fields.get(step.verb)
            yield f"{step.verb} {' '.join(subject) if isinstance(subject, dict) else subject}"
