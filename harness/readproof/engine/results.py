"""What running a case produces. These records are what the journal and results.json hold."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple, Self

from readproof.catalogue.model import CaseInstance, Level

VECTOR_PREFIX = "vector:"
"""This starts the id of each of `readproof vectors`' cases. No id in a case file can have a colon."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    WARNED = "warned"
    KNOWN = "known"
    UNSUPPORTED = "unsupported"
    ERROR = "error"
    NOT_RUN = "not_run"

    @property
    def fails_the_run(self) -> bool:
        return self in (Status.FAILED, Status.ERROR)

    @property
    def is_untried(self) -> bool:
        return self in (Status.UNSUPPORTED, Status.NOT_RUN)

    @property
    def is_clean(self) -> bool:
        """The run had its turn, and nothing was found."""
        return self in (Status.PASSED, Status.UNSUPPORTED)


@dataclass(frozen=True)
class Mismatch:
    path: str
    problem: str
    detail: str = ""
    """More about it, which may differ from run to run."""

    @property
    def text(self) -> str:
        """The text that a known failure is compared with."""
        return f"{self.path}: {self.problem}" if self.path else self.problem


@dataclass(frozen=True)
class Finding:
    """The mismatches of one step. Step 0 is the set-up."""

    level: Level
    step: int
    line: int
    device: str
    agent: str
    subject: str
    mismatches: tuple[Mismatch, ...]
    requirement: str = ""
    """The requirement that was broken, whose level the finding has. It is empty if the case claims none."""
    evidence: tuple[int, ...] = ()
    """The entries of the history that show it."""
    timed_out: bool = False
    """Something did not come in time, as opposed to a value being wrong."""

    @property
    def where(self) -> str:
        step = f"step {self.step}" if self.step else "set-up"
        return ", ".join(filter(None, [step, self.device, self.subject]))


@dataclass(frozen=True)
class TraceLine:
    """An entry of a history. Only a frame has a direction."""

    at_ms: int
    step: int
    party: str
    server: str
    direction: Literal["up", "down", ""]
    summary: str
    note: str
    text: str
    kind: str = ""
    name: str = ""


@dataclass(frozen=True)
class Observation:
    """What one SDK showed at a `parity` step, field by field, beside what the contract asks."""

    step: int
    subject: str
    contract: dict[str, str]
    seen: dict[str, str]
    departures: tuple[str, ...]


@dataclass(frozen=True)
class Rate:
    """How often a run that was repeated did not pass."""

    failures: int
    runs: int

    def __str__(self) -> str:
        return f"{self.failures} of {self.runs} ({100 * self.failures / max(self.runs, 1):.3g}%)"

    @property
    def is_intermittent(self) -> bool:
        return 0 < self.failures < self.runs


class TimedCall(NamedTuple):
    kind: str
    at_ms: float
    ms: float
    is_ok: bool


@dataclass(frozen=True)
class Load:
    """What a workload measured of a user's server."""

    devices: int
    calls: tuple[TimedCall, ...]
    controls: tuple[tuple[str, float], ...]
    """Each control that it ran through, and its time."""


@dataclass(frozen=True, kw_only=True)
class Result:
    id: str
    case: str
    profile: str
    phase: str
    agents: dict[str, str]
    covers: tuple[str, ...]
    status: Status
    reason: str = ""
    reused: bool = False
    duration_ms: int = 0
    title: str = ""
    file: str = ""
    line: int = 0
    is_built_in: bool = False
    lineup: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    blamed: str = ""
    """The agent or the server that a failure or an error is charged to; empty for the harness's own."""
    server: str = ""
    """The user's server that it ran against; empty for the reference."""
    server_flags: tuple[str, ...] = ()
    """What names that server on the command line, if the result is one to run again."""
    run_flags: tuple[str, ...] = ()
    """The other flags that such a result needs."""
    hint: str = ""
    cause: str = ""
    """The name of the case to which a sweep has shrunk this failure."""
    rate: Rate | None = None
    """With `--repeat`. The other fields are then those of the worst repeat."""
    is_flaky: bool = False
    """A known failure that may also pass excused it."""
    findings: tuple[Finding, ...] = ()
    load: Load | None = None
    observations: tuple[Observation, ...] = ()
    trace: tuple[TraceLine, ...] = ()
    """The evidence of a failure, or the frames of a scenario that the sweep recorded."""
    history: str = ""
    """The file of its saved history, from the report folder."""
    stderr: dict[str, str] = field(default_factory=dict)

    @property
    def is_vector(self) -> bool:
        return self.case.startswith(VECTOR_PREFIX)

    @property
    def worst_finding(self) -> Finding | None:
        return min(self.findings, key=lambda each: each.level != "must", default=None)

    @property
    def blames_server(self) -> bool:
        return bool(self.server) and self.blamed == self.server

    @classmethod
    def of(cls, instance: CaseInstance, status: Status, reason: str = "") -> Self:
        case = instance.case
        return cls(
            id=instance.id,
            case=case.id,
            profile=case.profile,
            phase=case.phase,
            agents=dict(instance.agents),
            covers=case.covers,
            status=status,
            reason=reason,
            title=case.title,
            file=case.location,
            line=case.line,
            is_built_in=case.is_built_in,
            lineup=instance.lineup,
            tags=case.tags,
        )
