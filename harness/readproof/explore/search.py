"""Looking for a history that fails, and shrinking it to a short case."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import read_case_file
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.errors import BrokenError, UsageError
from readproof.explore.case_file import case_of, file_text
from readproof.explore.generating import generate
from readproof.explore.history import DEVICES, History
from readproof.explore.shrinking import simplifications
from readproof.files.writing import replace_file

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
        self.results: dict[str, Result] = {}
        """By lineup and text, since many histories make the same case."""

    def run(self, budget: int) -> tuple[str, Result] | None:
        """The shrunk case's text and its result, if a history fails."""
        random = Random(self.seed)
        for number in range(1, budget + 1):
            lineup = tuple(random.choices(self.agents, k=len(DEVICES)))
            attempt = lineup, generate(self.seed, number, self.without)
            if self._try(attempt, SEARCH_TIMEOUT_SCALE).status in (Status.PASSED, Status.WARNED):
                continue
            if (result := self._try(attempt, 1)).status is Status.FAILED:
                return self._shrunk(attempt, result)
            if result.status not in (Status.PASSED, Status.WARNED):
                raise BrokenError(result.reason, result.hint, "".join(result.stderr.values()))
        return None

    def _shrunk(self, attempt: Attempt, result: Result) -> tuple[str, Result]:
        """A history may fail by the short timeout alone, so the smallest that really fails counts."""
        failing = [attempt]
        while smaller := next(filter(self._fails, _simplifications(*failing[-1])), None):
            failing.append(smaller)
        for each in reversed(failing[1:]):
            if (confirmed := self._try(each, 1)).status is Status.FAILED:
                attempt, result = each, confirmed
                break
        last_step = result.findings[-1].step
        text = self._text(attempt, last_step)
        try:
            cut_short = self._run(attempt[0], text, 1)
        except UsageError:  # Such as a call that is no longer awaited.
            return self._text(attempt), result
        return (text, cut_short) if cut_short.status is Status.FAILED else (self._text(attempt), result)

    def _fails(self, attempt: Attempt) -> bool:
        return self._try(attempt, SEARCH_TIMEOUT_SCALE).status is Status.FAILED

    def _try(self, attempt: Attempt, timeout_scale: float) -> Result:
        text = self._text(attempt)
        key = f"{attempt[0]}{text}"
        if key not in self.results or timeout_scale > SEARCH_TIMEOUT_SCALE:
            result = self._run(attempt[0], text, timeout_scale)
            self.results[key] = replace(result, trace=(), stderr={})
            return result
        return self.results[key]

    def _run(self, lineup: Lineup, text: str, timeout_scale: float) -> Result:
        replace_file(self.scratch, text)
        (case,) = read_case_file(self.scratch)
        return self.run_instance(with_lineup(case, lineup if case.matrix else lineup[:1]), timeout_scale)

    def _text(self, attempt: Attempt, last_step: int = 0) -> str:
        title = f"A history that readproof explore found with seed {self.seed}"
        case = case_of(attempt[1], f"explored-{self.seed}", title, is_matrix=len(set(attempt[0])) > 1)
        return file_text([case | {"steps": case["steps"][: last_step or None]}])


def _simplifications(lineup: Lineup, history: History) -> Iterator[Attempt]:
    if len(set(lineup)) > 1:
        yield from (((agent,) * len(DEVICES), history) for agent in lineup)
    yield from ((lineup, smaller) for smaller in simplifications(history))
