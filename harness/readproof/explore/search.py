"""Looking for a history that fails, and shrinking it to a short case."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import yaml
from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import read_case_file
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.errors import BrokenError
from readproof.explore.history import DEVICES, History, histories
from readproof.explore.script import Script
from readproof.explore.shrinking import simplifications
from readproof.files.writing import replace_file
from readproof.values import JsonObject

SEARCH_TIMEOUT_SCALE = 0.1
"""A missing event costs a timeout on each attempt. What is found is then confirmed with the full one."""

Lineup = tuple[str, ...]
Attempt = tuple[Lineup, History]


@dataclass
class Search:
    run_instance: Callable[[CaseInstance, float], Result]
    agents: Sequence[str]
    without: Collection[str]
    seed: int
    scratch: Path
    """Each attempt is written here and read back, so that what ran is what a user will replay."""

    def __post_init__(self) -> None:
        self.results: dict[Attempt, Result] = {}
        self._has_failure = False

    def run(self, budget: int) -> tuple[str, Result] | None:
        """The shrunk case's text and its result, if a history fails."""
        lineups = st.tuples(*[st.sampled_from(self.agents)] * len(DEVICES))
        limits = settings(
            max_examples=budget,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        with contextlib.suppress(NoSuchExample):
            strategy = st.tuples(lineups, histories(self.without))
            attempt = self._pruned(find(strategy, self._fails, settings=limits, random=Random(self.seed)))
            failing_step = self.results[attempt].findings[-1].step
            return self._text(attempt, failing_step), self._try(attempt, 1, failing_step)
        return None

    def _fails(self, attempt: Attempt) -> bool:
        if attempt not in self.results:
            result = self._try(attempt, SEARCH_TIMEOUT_SCALE)
            if result.status is not Status.PASSED and not self._has_failure:
                result = self._try(attempt, 1)
            if result.status in (Status.ERROR, Status.NOT_RUN, Status.UNSUPPORTED):
                raise BrokenError(result.reason, result.hint, "".join(result.stderr.values()))
            self.results[attempt] = replace(result, trace=(), stderr={})
            self._has_failure |= result.status is Status.FAILED
        return self.results[attempt].status is Status.FAILED

    def _pruned(self, attempt: Attempt) -> Attempt:
        while smaller := next(filter(self._fails, _simplifications(*attempt)), None):
            attempt = smaller
        return attempt

    def _try(self, attempt: Attempt, timeout_scale: float, last_step: int = 0) -> Result:
        replace_file(self.scratch, self._text(attempt, last_step))
        (case,) = read_case_file(self.scratch)
        lineup = tuple(
            agent for device, agent in zip(DEVICES, attempt[0], strict=True) if device in case.devices
        )
        return self.run_instance(with_lineup(case, lineup if case.matrix else lineup[:1]), timeout_scale)

    def _text(self, attempt: Attempt, last_step: int) -> str:
        lineup, script = attempt[0], Script(attempt[1])
        is_matrix = len(set(lineup)) == len(script.sdks) == len(DEVICES)
        case: JsonObject = {
            "id": f"explored-{self.seed}",
            "title": f"A history that readproof explore found with seed {self.seed}",
            "phase": "e2e",
            **({"matrix": list(DEVICES)} if is_matrix else {}),
            **script.cast(),
        }
        steps = script.steps[: last_step or None] or [
            {"as": next(iter(script.sdks)), "call": "message.read_state"}
        ]
        lines = [f"{name}: {_in_one_line(value)}" for name, value in case.items()]
        lines += ["steps:", *(f"  - {_in_one_line(step)}" for step in steps)]
        return "profile: aun\ncases:\n  - " + "\n    ".join(lines) + "\n"


def _simplifications(lineup: Lineup, history: History) -> Iterator[Attempt]:
    if len(set(lineup)) > 1:
        yield from (((agent,) * len(DEVICES), history) for agent in lineup)
    yield from ((lineup, smaller) for smaller in simplifications(history))


def _in_one_line(value: object) -> str:
    dumped = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10**6)
    return dumped.strip()[1:-1]
