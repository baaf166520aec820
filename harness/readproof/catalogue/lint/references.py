"""References to fields that a value cannot have, and text that was meant to be a reference."""

import re
from collections.abc import Iterator, Sequence

from readproof.catalogue.lint.reading import Slip, filter_of, is_id, parts_of
from readproof.catalogue.lint.spelling import misspelt
from readproof.catalogue.model import Case, Step
from readproof.catalogue.names import Names, names_of
from readproof.catalogue.templates import REFERENCE, referred_names, referred_path
from readproof.errors import suggest

_ADDRESS = re.compile(r"(\w+)\.(?:one|two)\.test", re.IGNORECASE)
_FREE_TEXT = ("text", "topic_key", "call", "raw")

Shapes = dict[str, Sequence[str]]
"""The fields of each value that the harness makes."""


def reference_slips(case: Case, steps: list[Step]) -> Iterator[Slip]:
    names = names_of(case.profile)
    shapes: Shapes = dict.fromkeys(case.users, names.saves["user"])
    shapes |= dict.fromkeys(case.devices, (*names.saves["user"], "device_id"))
    for step in steps:
        for value, _, key, _ in parts_of(step.fields):
            if isinstance(value, str) and "$" in value:
                yield from _missing_fields(step, value, shapes, names)
            elif isinstance(value, str) and "." in value and key not in _FREE_TEXT:
                yield from _literal_names(case, step, value, shapes)
        yield from _whole_objects(step, shapes)
        if step.verb == "check":
            yield from _idle_check(step)
        if name := step.fields.get("group" if step.verb == "group" else "save"):
            shapes.pop(name, None)
            maker = step.fields.get("control", step.verb)
            if maker in names.saves and "refused" not in step.fields:
                shapes[name] = names.saves[maker]


def _missing_fields(step: Step, text: str, shapes: Shapes, names: Names) -> Iterator[Slip]:
    for name, *path in filter(None, map(referred_path, REFERENCE.finditer(text))):
        if path and name in shapes and path[0] not in shapes[name]:
            yield Slip(step, f"${name} has no '{path[0]}'", suggest(path[0], shapes[name]))
        for key in path[name in shapes :]:
            if "payload" not in path[: path.index(key)] and (meant := misspelt(key, names.fields)):
                yield Slip(step, f"unknown field '{key}' in ${name}", f"did you mean '{meant}'?")


def _whole_objects(step: Step, shapes: Shapes) -> Iterator[Slip]:
    """Objects in place of ids. A filter with one matches nothing, and a `$not` of one always holds."""
    for value, _, key, _ in parts_of([filter_of(step), step.fields.get("expect")]):
        for path in map(referred_path, REFERENCE.finditer(value)) if isinstance(value, str) else ():
            if is_id(key) and len(path) == 1 and path[0] in shapes:
                fields = shapes[path[0]]
                meant = next((field for field in fields if key.endswith(field)), fields[0])
                yield Slip(
                    step, f"${path[0]} is an object, and no {key}", f"did you mean '${path[0]}.{meant}'?"
                )


def _idle_check(step: Step) -> Iterator[Slip]:
    value, pattern = step.fields["check"], step.fields["expect"]
    if value == pattern:
        yield Slip(step, "this compares a value with itself")
    elif not referred_names(
        [part.value for part in parts_of([value, pattern]) if isinstance(part.value, str)]
    ):
        hint = f"did you mean '${value}'?" if isinstance(value, str) else ""
        yield Slip(step, "this check reads no saved value", hint)


def _literal_names(case: Case, step: Step, text: str, shapes: Shapes) -> Iterator[Slip]:
    bare = text.strip("{} ")
    name, _, field = bare.partition(".")
    if field.partition(".")[0] in shapes.get(name, ()):
        yield Slip(step, f"'{text}' is plain text", f"did you mean '${bare}'?")
    elif (address := _ADDRESS.fullmatch(text)) and (label := address[1].lower()) in shapes:
        is_user = label in case.users
        if is_user or "params" not in step.fields:
            hint = f"write ${label}.{'aid' if is_user else 'id'}"
            yield Slip(step, f"'{text}' is not the name of {label}, which is new in each run", hint)
