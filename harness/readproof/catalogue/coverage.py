"""Which requirements the cases cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from readproof.catalogue.model import Case, Requirement
from readproof.catalogue.requirements import requirements_of


@dataclass(frozen=True)
class Coverage:
    requirement: Requirement
    cases: tuple[Case, ...]

    @property
    def gap(self) -> str:
        """Why the cases that name the requirement do not cover it; empty if they do."""
        if not self.cases:
            return "no case"
        if self.requirement.binds == "server":
            return ""
        on_sdks = [case for case in self.cases if not case.checks_reference]
        if not on_sdks:
            return "it binds SDKs, but its cases check only the reference"
        usual = self.requirement.traits | {"streaming", "virtual_clock"}  # An agent has these by default.
        unavoidable = any(set(case.requires) <= usual for case in on_sdks)
        return "" if unavoidable else "it binds every SDK, but each of its cases needs an optional feature"

    def binds(self, side: Literal["sdk", "server"]) -> bool:
        return self.requirement.binds in (side, "both")

    @property
    def state(self) -> Literal["covered", "waived", "missing"]:
        if not self.gap:
            return "covered"
        return "waived" if self.requirement.waived else "missing"


def coverage_of(profile: str, cases: Sequence[Case]) -> list[Coverage]:
    return [
        Coverage(requirement, tuple(case for case in cases if requirement.id in case.covers))
        for requirement in requirements_of(profile).values()
    ]
