"""How many requirements a run checked: of those that bind SDKs, and of those that bind a user's server."""

from collections.abc import Sequence
from dataclasses import dataclass

from readproof.catalogue.model import WIRE
from readproof.catalogue.requirements import requirements_of
from readproof.engine.results import Result, Status

_JUDGED = (Status.PASSED, Status.WARNED, Status.FAILED, Status.KNOWN)


@dataclass(frozen=True)
class Checked:
    checked: int
    of: int


def checked_requirements(results: Sequence[Result]) -> dict[str, Checked]:
    cases = [result for result in results if not result.is_vector]
    requirements = [
        each for name in {result.profile for result in cases} for each in requirements_of(name).values()
    ]
    sides = {
        "sdk": [each for each in cases if set(each.lineup) != {WIRE}],
        "server": [each for each in cases if each.server],
    }
    coverage = {}
    for side, evidence in sides.items():
        binding = {each.id for each in requirements if each.binds in (side, "both")}
        # A case that one side cut short has not checked the other.
        judged = (
            each
            for each in evidence
            if each.status in _JUDGED
            and (each.status in (Status.PASSED, Status.WARNED) or each.blames_server == (side == "server"))
        )
        if evidence and binding:
            coverage[side] = Checked(
                len(binding & {name for each in judged for name in each.covers}), len(binding)
            )
    return coverage
