"""Shrinking a case that fails to the smallest that has the same finding."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.model import CaseInstance
from readproof.check.checker import SUBJECT
from readproof.engine.results import Result
from readproof.errors import UsageError
from readproof.search.case_files import case_from
from readproof.search.control import Control
from readproof.values import Json, JsonObject, to_json

QUICK = 0.15
"""Scales the timeouts of an attempt, since many findings are a wait that runs out."""
REPEATS = 10
MOST_STEPS = 15
_SAMPLES = 3
_EFFORTS = ((2, QUICK), (REPEATS, QUICK), (_SAMPLES, 1))
"""A race may pass by chance. While its case is too long, each change gets more tries, or longer timeouts."""

RunAll = Callable[[Sequence[CaseInstance], float], list[Result]]
"""Runs instances with their timeouts scaled, side by side if it can."""

_NAMING_KEYS = ("save", "name", "pending", "group")
_OPTIONAL_KEYS = ("topic", "order", "id", "text", "encrypt", "times")


@dataclass(frozen=True)
class Failure:
    profile: str
    source: JsonObject
    """The case, as it is written."""
    result: Result
    repeats: int | None = None
    """In how many of `REPEATS` further runs it had the same finding."""

    @property
    def rate(self) -> str:
        return "" if self.repeats is None else f"it failed again in {self.repeats} of {REPEATS} runs"


def sign_of(result: Result) -> Hashable:
    """What two results share if they have the same finding. None for one that has none."""
    if not (finding := result.worst_finding):
        return None
    return finding.level, finding.requirement, finding.subject, finding.mismatches[0].text, result.blamed


@dataclass(frozen=True)
class _Change:
    places: range
    steps: list[JsonObject]
    """What takes their place."""
    name: str
    """It stays the same while other parts of the case shrink, so that no refused change is tried again."""


def shrink(failure: Failure, run_all: RunAll, at_once: int) -> Failure:
    """Returns the smallest case that fails in the same way with the full timeouts, and its rate.

    It tries up to `at_once` smaller cases side by side.
    """
    with closing(Control()) as control:
        return _Shrinker(run_all, at_once, control).shrink(failure)


class _Shrinker:
    def __init__(self, run_all: RunAll, at_once: int, control: Control) -> None:
        self._run_all = run_all
        self._at_once = at_once
        self._control = control
        self._fair: dict[str, bool] = {}

    def shrink(self, failure: Failure) -> Failure:
        is_steady = len(self._failing(failure, [failure.source] * _SAMPLES, QUICK)) == _SAMPLES
        found = None
        for tries, scale in [(1, QUICK)] if is_steady else _EFFORTS:
            start = found or failure
            if is_steady or self._failing(start, [start.source] * tries * 2, scale):
                found = self._confirmed(start, self._trail(start, tries, scale), tries * 2) or found
            if found and len(found.source["steps"]) <= MOST_STEPS:
                break
        if not found:
            return replace(failure, repeats=0)
        found = replace(found, repeats=self._rate(found, found.source))
        steadied = found if found.repeats == REPEATS else self._steadied(found)
        return steadied if len(steadied.source["steps"]) <= MOST_STEPS else found

    def _trail(self, failure: Failure, tries: int, scale: float) -> list[JsonObject]:
        """Ever smaller cases that had the finding, from the failure's own on."""
        trail, refused = [failure.source], set[str]()
        size = max(len(failure.source["steps"]) // 4, 1)
        while size:
            untried = [each for each in _changes(trail[-1], size) if each.name not in refused]
            changes = untried[: self._at_once]
            candidates = [_changed(trail[-1], [each]) for each in changes]
            smaller = [each for each in candidates if each != trail[-1]]
            failing = [each for each, _ in self._failing(failure, smaller * tries, scale)]
            kept = [change for change, each in zip(changes, candidates, strict=True) if each in failing]
            refused.update(each.name for each in changes if each not in kept)
            if kept[1:] and self._failing(failure, [joint := _changed(trail[-1], kept)] * tries, scale):
                trail.append(joint)
            elif kept:
                trail.append(_changed(trail[-1], kept[:1]))
            elif not changes:
                size //= 2
        return trail

    def _confirmed(self, failure: Failure, trail: list[JsonObject], tries: int) -> Failure | None:
        """A smaller case may have failed by the short timeouts alone."""
        for source in (trail[-1], trail[len(trail) // 2], trail[0]):
            if confirmed := next(
                filter(None, (self._failing(failure, [source], 1) for _ in range(tries))), None
            ):
                return Failure(failure.profile, *confirmed[0])
        return None

    def _steadied(self, race: Failure) -> Failure:
        """Adds the `settle` steps that make a race fail every time, if there are such."""

        def always_fails(steps: list[JsonObject]) -> bool:
            source = {**race.source, "steps": steps}
            return all(self._failing(race, [source], QUICK) for _ in range(REPEATS))

        steps = [each for step in race.source["steps"] for each in (step, {"settle": True})]
        if not always_fails(steps):
            return race
        for at in reversed(range(1, len(steps), 2)):
            if always_fails(fewer := steps[:at] + steps[at + 1 :]):
                steps = fewer
        confirmed = self._failing(race, [source := {**race.source, "steps": steps}], 1)
        return Failure(race.profile, *confirmed[0], self._rate(race, source)) if confirmed else race

    def _rate(self, failure: Failure, source: JsonObject) -> int:
        """Counts the repeats that fail. In a row, they would take too long with the full timeouts."""
        return len(self._failing(failure, [source] * REPEATS, 1 if self._at_once > 1 else QUICK))

    def _failing(
        self, failure: Failure, sources: Sequence[JsonObject], scale: float
    ) -> list[tuple[JsonObject, Result]]:
        """Those that are valid cases and have the failure's finding, which correct software does not."""
        valid = []
        for number, source in enumerate(sources):
            try:
                case = case_from(failure.profile, {**source, "id": f"attempt-{number}"})
            except UsageError:
                continue
            valid.append((source, with_lineup(case, failure.result.lineup)))
        results = self._run_all([instance for _, instance in valid], scale)
        return [
            (source, result)
            for (source, instance), result in zip(valid, results, strict=True)
            if sign_of(result) == sign_of(failure.result)
            and (source == failure.source or self._is_fair(source, instance, result))
        ]

    def _is_fair(self, source: JsonObject, instance: CaseInstance, result: Result) -> bool:
        """Whether the control is free of the finding. A step may expect what only a removed one made true."""
        if result.worst_finding and result.worst_finding.subject == SUBJECT:
            return True  # The model holds for any case.
        if (key := to_json(source)) not in self._fair:
            control = replace(self._control.run(instance, QUICK), blamed=result.blamed)
            self._fair[key] = sign_of(control) != sign_of(result)
        return self._fair[key]


def _changes(source: JsonObject, size: int) -> Iterator[_Change]:
    """Leaves out each run of `size` steps, last first. With a size of 1, also makes each step plainer."""
    steps = source["steps"]
    for at in reversed(range(0, len(steps), size)):
        around = [steps[max(at - 1, 0) : at], steps[at : at + size], steps[at + size : at + size + 1]]
        yield _Change(range(at, at + size), [], to_json(around))
    for at, step in enumerate(steps if size == 1 else ()):
        for plainer in _plainer(step):
            yield _Change(range(at, at + 1), plainer, to_json([step, plainer]))


def _changed(source: JsonObject, changes: Sequence[_Change]) -> JsonObject:
    """A `release` goes only with its `hold`, so that the case shows what happens while a frame is held."""
    steps = [[step] for step in source["steps"]]
    releases = [{"release": step.get("name")} for step in source["steps"] if "hold" in step]
    for change in changes:
        for at in range(change.places.start, min(change.places.stop, len(steps))):
            steps[at] = steps[at] if source["steps"][at] in releases else change.steps
    return _with_steps(source, [step for each in steps for step in each])


def _plainer(step: JsonObject) -> Iterator[list[JsonObject]]:
    if "repeat" in step:
        yield step["steps"]
    if step.get("repeat", 0) > 2:
        yield [{**step, "repeat": step["repeat"] // 2}]
    for key in [each for each in _OPTIONAL_KEYS if each in step]:
        yield [{name: value for name, value in step.items() if name != key}]
    # A control checks no params, so one with fewer members could set up what cannot happen.
    params = step["params"] if "control" not in step and isinstance(step.get("params"), dict) else {}
    for key, items in params.items():
        for at in range(len(items)) if isinstance(items, list) and len(items) > 1 else ():
            yield [{**step, "params": {**params, key: items[:at] + items[at + 1 :]}}]


def _with_steps(source: JsonObject, steps: list[JsonObject]) -> JsonObject:
    """The case with these steps, less those that use a name which is gone, and less what no step needs."""
    lost = {name for step in source["steps"] for name in _names_given(step)}
    kept = []
    for step in steps:
        if not (_words(step) - _names_given(step)) & lost:
            kept.append(step)
            lost -= _names_given(step)
    used = _words(kept)
    # The first device stays, since a finding may be about a device that only listens.
    devices = {
        name: spec
        for at, (name, spec) in enumerate(source["devices"].items())
        if name in used or not at or name in source.get("matrix", ())
    }
    # A step may name a user whose last device is gone.
    owners = _words(list(devices.values()))
    gone = (spec if isinstance(spec, str) else spec["user"] for spec in source["devices"].values())
    users = {name: {} for name in gone if name not in owners} | source.get("users", {})
    users = {name: options for name, options in users.items() if name in used | owners}
    kept = [
        {key: value for key, value in step.items() if key != "save" or f"${value}" in to_json(kept)}
        for step in kept
    ]
    smaller = {**source, "users": users, "devices": devices, "steps": kept}
    return {key: value for key, value in smaller.items() if value != {}}


def _names_given(step: JsonObject) -> set[str]:
    names = {step[key] for key in _NAMING_KEYS if key in step}
    return names.union(*map(_names_given, step.get("steps", ())))


def _words(value: Json) -> set[str]:
    """Each text in a value, and each name that a text refers to."""
    if isinstance(value, dict | list):
        return set().union(*map(_words, value.values() if isinstance(value, dict) else value))
    return {value, *re.findall(r"\$\{?(\w+)", value)} if isinstance(value, str) else set()
