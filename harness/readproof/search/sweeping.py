"""The parts of a sweep: its scenarios, its pairs of moves, and one shrunk case for each cause."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.catalogue.model import Case, CaseInstance
from readproof.catalogue.requirements import profile_names
from readproof.engine.results import Result, Status
from readproof.errors import UsageError
from readproof.resources import FIXTURES
from readproof.runs.known.causes import KnownCause, outline
from readproof.runs.outcome.causes import is_noteworthy
from readproof.runs.traces import rename_trace
from readproof.search.case_files import case_from
from readproof.search.findings import write_found
from readproof.search.points import points_of, scenario_of
from readproof.search.shrinking import Failure, RunAll, shrink, sign_of

Tried = tuple[CaseInstance, Result]

_AT_ONCE = 8


def load_scenarios(paths: Sequence[Path]) -> list[Case]:
    """The user's cases as scenarios, or else the built-in ones. A case with no SDK has nothing to sweep."""
    built_in = [path for name in profile_names() if (path := FIXTURES / name / "scenarios.yaml").is_file()]
    if scenarios := [
        scenario_of(case) for case in load_cases(paths or built_in) if not case.checks_reference
    ]:
        return scenarios
    raise UsageError("no case has an SDK whose frames could be swept", "leave out `agent: wire`")


def pairs_of(points: Sequence[CaseInstance], seed: str, count: int, run_all: RunAll) -> list[CaseInstance]:
    """Draws points at random, records each as a scenario, and draws a point that lies behind its move."""
    random, scenarios = Random(seed), []
    for number, point in enumerate(random.choices(points, k=count)):
        steps = point.case.source["steps"]
        released = max(
            (at for at, step in enumerate(steps) if "release" in step or "await" in step), default=0
        )
        head = [step for step in steps[: released + 1] if "settle" not in step]
        source = {**point.case.source, "steps": [*head, {"settle": True}, *steps[released + 1 :]]}
        case = replace(point.case, id=f"{point.case.id}.{seed}-{number}", source=source)
        scenarios.append(with_lineup(scenario_of(case), point.lineup))
    recorded = zip(scenarios, run_all(scenarios, 1), strict=True)
    drawn = (
        next(points_of(each, result, random), None)
        for each, result in recorded
        if result.status is Status.PASSED
    )
    return list(filter(None, drawn))


@dataclass
class Findings:
    """The causes of a sweep's failures."""

    folder: Path
    run_all: RunAll
    announce: Callable[[str], None]
    causes: dict[KnownCause, Result] = field(default_factory=dict)
    """Each with the result of its shrunk case."""
    _by_move: dict[Hashable, KnownCause] = field(default_factory=dict)

    def explain(self, failures: Sequence[Tried]) -> list[Result]:
        """Gives each failure as the result of its cause's case. Only one with a new cause is shrunk."""
        results = []
        for instance, result in sorted(failures, key=lambda each: (len(each[0].case.steps), each[0].id)):
            cause = self._known_cause(instance.case, result)
            shown = (
                replace(self.causes[cause], trace=(), stderr={}) if cause else self._shrunk(instance, result)
            )
            results.append(replace(shown, id=result.id, phase=result.phase, status=result.status))
        return results

    def _known_cause(self, point: Case, result: Result) -> KnownCause | None:
        """Finds a cause that explains the failure. A move that fails alike at many frames has one."""
        if cause := next((each for each in self.causes if each.explains(point, result)), None):
            return cause
        if earlier := self._by_move.get(_move_of(point, result)):
            own = [each for each in outline(point.steps) if each.startswith("hold ")]
            steps = [own[-1] if own and each.startswith("hold ") else each for each in earlier.steps]
            if (cause := replace(earlier, steps=tuple(steps))).explains(point, result):
                self.causes[cause] = self.causes[earlier]
                return cause
        return None

    @property
    def files(self) -> set[str]:
        return {each.file for each in self.causes.values()}

    def _shrunk(self, instance: CaseInstance, result: Result) -> Result:
        self.announce(f"shrinking {instance.id}")
        name = re.sub(r"[^a-z0-9]+", "-", f"{instance.case.id}-{instance.lineup[0]}".lower()).strip("-")
        source = {**instance.case.source, "id": name}
        failure = Failure(instance.case.profile, source, result)
        # An agent that breaks again and again is given up on, so its case stays as it is.
        if result.status is not Status.ERROR:
            failure = shrink(failure, self.run_all, _AT_ONCE)
        found = write_found(failure, self.folder / f"{name}.yaml", "sweep")
        hint = "; ".join(filter(None, [found.hint, failure.rate]))
        found = rename_trace(self.folder.parent, replace(found, cause=name, hint=hint))
        cause = KnownCause.of(case_from(failure.profile, failure.source), failure.result)
        self.causes[cause], self._by_move[_move_of(instance.case, result)] = found, cause
        return found


def _move_of(point: Case, result: Result) -> Hashable:
    return point.base_id, point.id.rpartition(".")[2], sign_of(result)


def needs_a_cause(result: Result) -> bool:
    """Whether the result is a finding. An error that is no SDK's is none."""
    return is_noteworthy(result) and (result.status is not Status.ERROR or result.blamed in result.lineup)
