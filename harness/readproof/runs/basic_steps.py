"""When an agent fails a basic step of `contract`, the cases that need that step are not run."""

import json
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import msgspec

from readproof.catalogue.model import CaseInstance, Step
from readproof.engine.results import Result, Status
from readproof.files.document import Document
from readproof.files.writing import replace_file
from readproof.resources import FIXTURES
from readproof.runs.causes import ending_finding, error_of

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
    """A failure counts even if it is known, because the cases after it would fail just the same."""
    finding = ending_finding(result)
    if result.status not in (Status.FAILED, Status.KNOWN) or not result.is_built_in or finding is None:
        return None
    if result.blames_server or (steps := _basic_steps(result.profile).get(result.case)) is None:
        return None
    mismatch = finding.mismatches[0]
    cause = ": ".join(filter(None, [finding.where, mismatch.text, error_of(mismatch)]))
    reason = f"{result.blamed} fails the basic case {result.case} ({cause})"
    return Blocker(result.blamed, result.profile, tuple(steps) if finding.step else (_EVERY_CASE,), reason)


class Blockers:
    def __init__(self, earlier: Iterable[Blocker], shared: Path | None) -> None:
        """With `-n`, the workers tell each other through files in the folder `shared`."""
        self._blockers = list(earlier)
        self._shared = shared

    def note(self, result: Result) -> None:
        if (blocker := blocker_of(result)) and self._shared:
            text = json.dumps(msgspec.to_builtins(blocker))
            replace_file(self._shared / f"blocker-{time.time_ns()}-{secrets.token_hex(4)}.json", text)
        elif blocker:
            self._blockers.append(blocker)

    def reason_not_to_run(self, instance: CaseInstance) -> str:
        files = sorted(self._shared.glob("blocker-*.json")) if self._shared else ()
        shared = (msgspec.convert(json.loads(file.read_bytes()), Blocker) for file in files)
        return next((each.reason for each in (*self._blockers, *shared) if each.blocks(instance)), "")


@cache
def _basic_steps(profile: str) -> dict[str, list[str]]:
    return dict(Document(FIXTURES / profile / "basic-steps.yaml").value)


def _steps_taken(steps: Sequence[Step], devices: set[str]) -> Iterator[str]:
    for step in steps:
        yield from _steps_taken(step.steps, devices)
        if step.fields.get("as") in devices:
            subject = step.fields.get(step.verb)
            yield f"{step.verb} {' '.join(subject) if isinstance(subject, dict) else subject}"
