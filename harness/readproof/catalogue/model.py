"""The records that the catalogue is made of."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from readproof.resources import CASES, ROOT, shown_path
from readproof.values import JsonObject, show

PHASES = ("contract", "sdk", "integration", "e2e", "cross-sdk", "federation")
WIRE = "wire"
"""The raw client inside the harness, which stands in for an agent."""
EXPLORED_TAG = "explored"
"""Marks a case that `readproof explore` wrote."""

SWEPT_TAG = "swept"
"""Marks a case that `readproof sweep` made. An SDK is free not to reach its point."""
SCENARIO_TAG = "scenario"
"""Marks one whose frames the sweep records."""

Level = Literal["must", "should"]


@dataclass(frozen=True)
class Requirement:
    id: str
    binds: Literal["server", "sdk", "both"]
    level: Level
    text: str
    source: str
    only: str | tuple[str, ...] = ()
    waived: str = ""
    modelled: str = ""

    @property
    def traits(self) -> frozenset[str]:
        """What an SDK must have for this to bind it; empty if it binds them all."""
        return frozenset([self.only] if isinstance(self.only, str) else self.only)


@dataclass(frozen=True)
class DeviceSpec:
    user: str
    follows: str = ""
    """`wire`, or the device whose agent this one shares; empty to take the run's own."""
    connected: bool = True
    options: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """What all steps share. The engine reads the rest of `fields` into a record for each verb."""

    verb: str
    number: int
    line: int
    fields: JsonObject
    steps: tuple["Step", ...] = ()
    role: str = ""
    """What the verb's value names: "method", "event", "frames", or none of these."""
    only_looks: bool = False

    @property
    def party(self) -> str:
        """The device or link that `as` names, if any."""
        return str(self.fields.get("as", ""))

    @property
    def level(self) -> Level:
        return "should" if self.fields.get("level") == "should" else "must"

    @property
    def summary(self) -> str:
        """The step in a few words, such as `step 3, phone: event read_state_sync`."""
        if not self.number:
            return "the set-up, which opens and connects the devices"
        subject = self.fields.get(self.verb)
        what = subject if isinstance(subject, str) else show(subject, 100)
        return f"step {self.number}{self.party and ', '}{self.party}: {self.verb} {what}"

    @property
    def is_deliberate(self) -> bool:
        """Whether the author says that what looks like a slip in this step is meant."""
        return bool(self.fields.get("deliberate"))

    @property
    def is_parity(self) -> bool:
        return bool(self.fields.get("parity"))


@dataclass(frozen=True)
class Matrix:
    devices: tuple[str, ...]
    combine: Literal["pairs", "ring", "all"] = "pairs"


@dataclass(frozen=True)
class Case:
    id: str
    """The id as written, followed by `.row` for each table that it was expanded over."""
    title: str
    profile: str
    phase: str
    covers: tuple[str, ...]
    tags: tuple[str, ...]
    requires: tuple[str, ...]
    """The traits that the case names, and those that its steps and options need."""
    devices: Mapping[str, DeviceSpec]
    users: Mapping[str, JsonObject]
    matrix: Matrix | None
    steps: tuple[Step, ...]
    path: Path
    line: int
    source: JsonObject
    """The case as data, with its table row filled in."""
    work: int = 0
    """How many steps it runs, with its repeats."""

    @property
    def base_id(self) -> str:
        return self.id.partition(".")[0]

    @property
    def full_id(self) -> str:
        return f"{self.profile}/{self.phase}/{self.id}"

    @property
    def labels(self) -> tuple[str, ...]:
        """What `-m` selects on."""
        return (*self.shown_tags, self.profile, self.phase)

    @property
    def shown_tags(self) -> tuple[str, ...]:
        """Its own tags, and `server` if it has no SDK."""
        return tuple(dict.fromkeys([*self.tags, *["server"] * self.checks_reference]))

    @property
    def is_built_in(self) -> bool:
        return self.path.parts[: len(CASES.parts)] == CASES.parts

    @cached_property
    def location(self) -> str:
        """The file, in a form that is the same in every checkout and installation if the case is built in."""
        return self.path.relative_to(ROOT).as_posix() if self.is_built_in else shown_path(self.path)

    @cached_property
    def checks_reference(self) -> bool:
        return {device.follows for device in self.devices.values()} == {WIRE}

    def all_steps(self) -> list[Step]:
        """Each step as written, those inside a `repeat` included."""
        steps = list(self.steps)
        for step in steps:
            steps += step.steps
        return steps

    def names_saved_by(self, makers: Container[str]) -> set[str]:
        """The names that steps or controls of these kinds save."""
        return {
            step.fields["save"]
            for step in self.all_steps()
            if "save" in step.fields and step.fields.get("control", step.verb) in makers
        }

    def is_named(self, name: str) -> bool:
        return name in (self.id, self.base_id, self.full_id, f"{self.profile}/{self.phase}/{self.base_id}")


@dataclass(frozen=True)
class CaseInstance:
    """One case with an agent on each device."""

    case: Case
    lineup: tuple[str, ...]
    agents: Mapping[str, str]
    trial_timeout_scale: float = 0
    """Scales the timeouts of a run that is only a trial, as in shrinking. Its result stands as it is."""
    is_model_only: bool = False
    """The steps' expectations are ignored, to measure what the model finds alone."""

    @property
    def id(self) -> str:
        return f"{self.case.full_id}[{'+'.join(self.lineup)}]"

    @property
    def sdks(self) -> list[str]:
        return [name for name in dict.fromkeys(self.lineup) if name != WIRE]
