"""Trying random histories until one fails."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.model import EXPLORED_TAG
from readproof.engine.results import Result, Status
from readproof.errors import BrokenError
from readproof.profiles import random_histories
from readproof.search.case_files import case_from, file_text
from readproof.search.shrinking import QUICK, Failure, RunAll, shrink
from readproof.values import JsonObject

MAX_WRITTEN = 500
"""A file of this many histories is well within the limits of a case file."""


@dataclass(frozen=True)
class Histories:
    """The histories of one seed."""

    profile: str
    seed: int
    without: Collection[str]

    def case(self, number: int, name: str, title: str) -> JsonObject:
        drawn = random_histories(self.profile).draw(Random(f"{self.seed}/{number}"), self.without)
        phase = "federation" if any(drawn.get("users", {}).values()) else "e2e"
        return {"id": name, "title": title, "phase": phase, "tags": [EXPLORED_TAG], **drawn}

    def command(self, budget: int) -> str:
        flags = "".join(f" --without {feature}" for feature in sorted(set(self.without)))
        profile = "" if self.profile == "aun" else f" --profile {self.profile}"
        return f"explore{profile} --seed {self.seed} --budget {budget}{flags}"

    def text(self, budget: int) -> str:
        """The first histories as a case file."""
        command, prefix = self.command(budget), "" if self.profile == "aun" else f"{self.profile}-"
        title = f"A generated history; `readproof {command}` shrinks it"
        cases = (self.case(n, f"explored-{prefix}{self.seed}-{n:02}", title) for n in range(1, budget + 1))
        return file_text(f"{command} --write FILE", self.profile, cases, "Do not edit.")

    def explore(self, budget: int, agents: Sequence[str], run_all: RunAll) -> tuple[int, Failure | None]:
        """Returns how many histories were tried, and the first that failed, shrunk."""
        random = Random(self.seed)
        title = f"A history that readproof explore found with seed {self.seed}"
        for number in range(1, budget + 1):
            source = self.case(number, f"explored-{self.seed}", title)
            on_sdks = [name for name, spec in source["devices"].items() if isinstance(spec, str)]
            lineup = tuple(random.choices(agents, k=len(on_sdks)))
            if len(set(lineup)) > 1:
                source = {**source, "matrix": on_sdks}
            instance = with_lineup(
                case_from(self.profile, source), lineup if "matrix" in source else lineup[:1]
            )
            (result,) = run_all([instance], QUICK)
            if _may_be_too_slow(result):
                (result,) = run_all([instance], 1)
            if result.status is Status.FAILED:
                return number, shrink(Failure(self.profile, source, result), run_all, 1)
            if result.status is Status.ERROR:
                raise BrokenError(result.reason, result.hint, "".join(result.stderr.values()))
        return budget, None


def _may_be_too_slow(result: Result) -> bool:
    """Whether only a short timeout failed the run. A wrong value counts the first time that it is seen."""
    finding = result.worst_finding
    return result.status is Status.ERROR or (
        result.status is Status.FAILED and bool(finding and finding.timed_out)
    )
