"""What the searches for slips share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from readproof.catalogue.model import WIRE, Case, Step
from readproof.values import Json

_SHORTEST_TYPO = 5


@dataclass(frozen=True)
class Slip:
    step: Step
    cause: str
    hint: str = ""


def selector_of(step: Step) -> tuple[str, str]:
    """The kind and the name of the frames that a step is about."""
    return next((kind, name) for kind, name in step.fields[step.verb].items() if kind not in ("where", "nth"))


def is_on_the_wire(case: Case, step: Step) -> bool:
    """Whether no SDK stands between the step and the server."""
    device = case.devices.get(step.party)
    return step.verb == "raw" or device is None or device.follows == WIRE


def is_id(key: str) -> bool:
    return key in ("id", "aid", "to", "from") or key.endswith(("_id", "_aid"))


def filter_of(step: Step) -> Json:
    """A step's `where`, if it has one."""
    return (step.fields[step.verb] if step.role == "frames" else step.fields).get("where")


def in_order(steps: Iterable[Step], rounds: int = 1) -> Iterator[Step]:
    """The steps as they run, with at most so many rounds of an outermost `repeat` and one of an inner one."""
    for step in steps:
        if step.verb == "repeat":
            for _ in range(min(rounds, step.fields["repeat"])):
                yield from in_order(step.steps)
        else:
            yield step


def entries(value: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """Every value at any depth, with the key that it stands under."""
    waiting = [(key, value)]
    for name, item in waiting:
        if isinstance(item, dict):
            waiting += ((name if inner.startswith("$") else inner, part) for inner, part in item.items())
        elif isinstance(item, list):
            waiting += ((name, part) for part in item)
    return iter(waiting)


@cache
def misspelt(word: str, known: frozenset[str]) -> str:
    """The known word from which this one differs only by case, punctuation or one keystroke."""
    if word in known:
        return ""
    letters = _letters(word)
    alike = [each for each in known if _letters(each) == letters]
    if not alike and len(word) >= _SHORTEST_TYPO:
        alike = [each for each in known if is_one_keystroke_apart(word, each)]
    return min(alike, default="")


def _letters(word: str) -> str:
    """A leading underscore marks another name, as in AUN's `_auth`."""
    return word[:1].lower() + "".join(filter(str.isalnum, word[1:].lower()))


def is_one_keystroke_apart(one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > 1 or one.startswith("_"):
        return False
    same = next(
        (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None
    )
    if same is None:
        return True
    one, other = one[same:], other[same:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]
