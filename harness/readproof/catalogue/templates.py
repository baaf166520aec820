"""`$name.field` references, and the `$operators` that stand where a plain value would."""

import re
from collections.abc import Mapping

from readproof.errors import suggest
from readproof.values import ABSENT, Json, show, to_json

GENERATORS = ("$absent", "$repeat", "$each")
MAX_GENERATED = 4_000_000

_PATH = r"[^\W\d]\w*(?:\.\w+)*"
REFERENCE = re.compile(rf"\$\$|\$(?P<bare>{_PATH})|\$\{{(?P<braced>{_PATH})\}}")


class Operators(dict[str, Json]):
    """A mapping of `$operators`, as opposed to data that has such keys."""


class UnresolvedError(Exception):
    """A reference names something that the saved value does not have."""

    def __init__(self, name: str, depth: int, problem: str, hint: str = "") -> None:
        super().__init__(problem)
        self.name = name
        self.depth = depth
        """How many parts of the reference could be followed."""
        self.hint = hint


def is_operator(key: str) -> bool:
    return key.startswith("$") and not key.startswith("$$")


def referred_path(reference: re.Match[str]) -> list[str]:
    """The name and fields of a reference; nothing for the escape `$$`."""
    path = reference["bare"] or reference["braced"]
    return path.split(".") if path else []


def referred_names(template: Json) -> set[str]:
    """The saved values that a template reads."""
    return {path[0] for found in REFERENCE.finditer(to_json(template)) if (path := referred_path(found))}


def fill_row(template: Json, row: Mapping[str, Json]) -> Json:
    """Put a table row's values in, and leave all other references and escapes for `resolve`."""
    if isinstance(template, dict):
        return {key: fill_row(value, row) for key, value in template.items()}
    if isinstance(template, list):
        return [fill_row(item, row) for item in template]
    if not isinstance(template, str) or "$" not in template:
        return template

    def value_of(reference: re.Match[str]) -> Json:
        path = referred_path(reference)
        return _look_up(path, row) if path and path[0] in row else reference[0]

    whole = REFERENCE.fullmatch(template)
    return value_of(whole) if whole else REFERENCE.sub(lambda found: _as_text(value_of(found)), template)


def resolve(template: Json, saved: Mapping[str, Json]) -> Json:
    """The value that a template stands for. Keys marked `$absent` hold `ABSENT`; see `without_absent`."""
    if isinstance(template, list):
        return [resolve(item, saved) for item in template]
    if isinstance(template, dict):
        if any(map(is_operator, template)):
            return _resolve_operators(template, saved)
        return {key.removeprefix("$"): resolve(value, saved) for key, value in template.items()}
    if not isinstance(template, str) or "$" not in template:
        return template

    def value_of(reference: re.Match[str]) -> Json:
        path = referred_path(reference)
        return _look_up(path, saved) if path else "$"

    whole = REFERENCE.fullmatch(template)
    return value_of(whole) if whole else REFERENCE.sub(lambda found: _as_text(value_of(found)), template)


def without_absent(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: without_absent(item) for key, item in value.items() if item is not ABSENT}
    if isinstance(value, list):
        return [without_absent(item) for item in value if item is not ABSENT]
    return value


def _resolve_operators(template: dict[str, Json], saved: Mapping[str, Json]) -> Json:
    match template:
        case {"$absent": _}:
            return ABSENT
        case {"$repeat": [text, count]}:
            return _as_text(resolve(text, saved)) * count
        case {"$each": {"count": count, "item": item}}:
            return [resolve(item, {**saved, "n": number}) for number in range(1, count + 1)]
    return Operators({name: resolve(argument, saved) for name, argument in template.items()})


def _look_up(path: list[str], values: Mapping[str, Json]) -> Json:
    value: Json = values
    for depth, key in enumerate(path):
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        elif depth == 0:
            raise UnresolvedError(key, depth, f"${key} was never saved")
        else:
            hint = suggest(key, value) if isinstance(value, Mapping) else ""
            raise UnresolvedError(path[0], depth, f"${'.'.join(path[:depth])} has no '{key}'", hint)
    return value


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else show(value)
