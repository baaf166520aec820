"""How a known failure names a step, so that it outlives edits to its case.

A step is named by what it does, such as `phone: call message.read (2 of 3)`. Earlier releases wrote
numbers, which fixtures/released-cases.json turns into such names.
"""

import json
import re
from collections.abc import Sequence
from functools import cache

from readproof.catalogue.model import Case, Step
from readproof.resources import FIXTURES
from readproof.values import JsonObject

_NAME = re.compile(r"(.*?)(?: \((\d{1,9}) of (\d{1,9})\))?", re.DOTALL)


def step_to_record(case: Case, number: int) -> int | str:
    """A name in a built-in case, and the number in a case that only its user edits."""
    actions = actions_of(case)
    return _name(actions, number) if case.is_built_in and 0 < number <= len(actions) else number


def step_numbers(case: Case, step: int | str, may_be_first_release: bool) -> set[int]:
    """The steps of today's case that an entry's step may mean."""
    if isinstance(step, str):
        return _numbers(actions_of(case), step)
    if not (case.is_built_in and step):
        return {step}
    actions, outlines = actions_of(case), _outlines().get(case.id, [])
    releases = outlines if may_be_first_release else outlines[-1:]
    names = [_name(outline, step) for outline in releases if step <= len(outline)]
    numbers = {number for name in names for number in _numbers(actions, name)}
    # The number may be copied from today's output, but must not move an old entry to a similar step.
    is_similar = step <= len(actions) and _verb(actions[step - 1]) in map(_verb, names)
    return numbers if numbers and is_similar else {*numbers, step}


def later_wordings(base_id: str, mismatches: Sequence[str]) -> list[str]:
    """How the same failures read since a release changed the way in which the case shows them."""
    reworded = _released()["reworded"].get(base_id, {})
    return [reworded[each] for each in mismatches if each in reworded]


def was_released(name: str) -> bool:
    """Whether a release had a built-in case or a row with this id."""
    name = name.rpartition("/")[2]
    return any(name in (each, each.partition(".")[0]) for each in (*_outlines(), *_released()["retired"]))


def actions_of(case: Case) -> list[str]:
    return [_action(step) for step in sorted(case.all_steps(), key=lambda step: step.number)]


def _action(step: Step) -> str:
    subject = step.fields.get(step.verb)
    words = next(iter(subject.items()), ()) if isinstance(subject, dict) else [subject]
    action = " ".join([step.verb, *(word for word in words if isinstance(word, str))])
    return f"{step.party}: {action}" if step.party else action


def _verb(name: str) -> str:
    return name.split(": ", 1)[-1].partition(" ")[0]


def _name(actions: Sequence[str], number: int) -> str:
    action = actions[number - 1]
    count = actions.count(action)
    return f"{action} ({actions[:number].count(action)} of {count})" if count > 1 else action


def _numbers(actions: Sequence[str], name: str) -> set[int]:
    """Where the step may be now. Each like step that was added or removed may have moved it by one."""
    parts = _NAME.fullmatch(" ".join(name.split()))
    assert parts
    alike = [number for number, action in enumerate(actions, 1) if action == parts[1]]
    place, added = int(parts[2] or 1), len(alike) - int(parts[3] or 1)
    low, high = sorted([place, place + added])
    return set(alike[max(low - 1, 0) : high])


@cache
def _released() -> JsonObject:
    released: JsonObject = json.loads((FIXTURES / "released-cases.json").read_bytes())
    return released


@cache
def _outlines() -> dict[str, list[list[str]]]:
    """Each row's actions in each release that wrote numbers, oldest first."""
    outlines: dict[str, list[list[str]]] = {}
    actions = _released()["actions"]
    for base_id, rows, steps in _released()["outlines"]:
        for row in rows:
            outlines.setdefault(f"{base_id}.{row}".rstrip("."), []).append([actions[each] for each in steps])
    return outlines
