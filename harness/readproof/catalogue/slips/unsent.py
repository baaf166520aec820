"""Filters with a typo in a value that the case itself chose, such as a topic."""

from collections.abc import Iterator

from readproof.catalogue.model import Case, Step
from readproof.catalogue.names import Names, names_of
from readproof.catalogue.slips.common import Slip, entries, filter_of, in_order, is_one_keystroke_apart
from readproof.catalogue.templates import is_operator
from readproof.values import Json

_PATTERN_KEYS = ("where", "expect", "refused")
_ASKING = ("$exact", "$one_of", "$contains", "$any_order")
_SHORTEST = 4


def unsent_slips(case: Case) -> Iterator[Slip]:
    names, steps = names_of(case.profile), list(in_order(case.steps))
    asked = [
        (step, key, value)
        for step in steps
        if step.verb not in ("event", "frame")  # These fail by themselves when nothing matches.
        for key, value in _required(_filter(step, names))
        if key in names.chosen and isinstance(value, str) and "$" not in value and len(value) >= _SHORTEST
    ]
    if not asked:
        return
    written = [
        {key: value for key, value in step.fields.items() if key not in (*_PATTERN_KEYS, step.verb)}
        for step in steps
        if step.fields.get("control") not in names.filtering_controls
    ]
    sent = {(key, value) for key, value in entries(written) if isinstance(value, str)}
    texts = {value for _, value in sent}
    for step, key, value in asked:
        # Another letter case or another number is likelier a second value than a typo.
        for meant in () if value in texts else sorted(text for name, text in sent if name == key):
            if is_one_keystroke_apart(value, meant) and _letters(value) != _letters(meant):
                yield Slip(step, f"the case never sends the {key} '{value}'", f"did you mean '{meant}'?")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _filter(step: Step, names: Names) -> Json:
    is_control = step.fields.get("control") in names.filtering_controls
    return step.fields.get("params") if is_control else filter_of(step)


def _required(pattern: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """The values that a pattern asks for, as opposed to those that it excludes or compares with."""
    if isinstance(pattern, dict):
        for name, part in pattern.items():
            if name in _ASKING:
                yield from _required(part, key)
            elif not is_operator(name):
                yield from _required(part, name)
    elif isinstance(pattern, list):
        for item in pattern:
            yield from _required(item, key)
    else:
        yield key, pattern
