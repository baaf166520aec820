"""Walking through a case's steps and patterns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from readproof.catalogue.model import Step
from readproof.catalogue.templates import is_operator
from readproof.files.schema import KeyPath
from readproof.values import Json

OPAQUE = frozenset(("payload", "value"))
"""Below these keys an application writes what it likes."""


class Slip(NamedTuple):
    """A step that is well formed, but cannot fail or would blame an SDK unjustly."""

    step: Step
    cause: str
    hint: str = ""


class Part(NamedTuple):
    """A piece of a pattern."""

    value: Json
    path: KeyPath
    """Where the value that it is matched against lies. 0 stands for any item of a list."""
    key: str
    """The last field in the path."""
    operators: tuple[str, ...]
    """Those that it stands under."""


def parts_of(value: Json, *path: str, root_key: str = "") -> list[Part]:
    """The pattern, which stands at `path`, and every piece of it at any depth."""
    parts = [Part(value, path, root_key, ())]
    for value, at, key, operators in parts:
        if isinstance(value, list):
            parts += (Part(item, (*at, 0), key, operators) for item in value)
        for name, inner in value.items() if isinstance(value, dict) else ():
            if not is_operator(name):
                parts.append(Part(inner, (*at, name), name, operators))
                continue
            is_of_items = name == "$every" or (
                name in ("$contains", "$any_order") and type(inner) is not list
            )
            for each in inner if name == "$one_of" else [inner]:
                parts.append(Part(each, (*at, 0) if is_of_items else at, key, (*operators, name)))
    return parts


def selector_of(step: Step) -> tuple[str, str]:
    """The kind and the name of the frames that a step is about."""
    return next((kind, name) for kind, name in step.fields[step.verb].items() if kind not in ("where", "nth"))


def filter_of(step: Step) -> Json:
    """A step's `where`, or an empty one."""
    return (step.fields[step.verb] if step.role == "frames" else step.fields).get("where", {})


def is_id(key: str) -> bool:
    return key in ("id", "aid", "to", "from") or key.endswith(("_id", "_aid"))


def in_order(steps: Iterable[Step], rounds: int = 1) -> Iterator[Step]:
    """The steps as they run, with at most so many rounds of an outermost `repeat` and one of an inner one."""
    for step in steps:
        if step.verb == "repeat":
            for _ in range(min(rounds, step.fields["repeat"])):
                yield from in_order(step.steps)
        else:
            yield step
        if then := step.fields.get("then"):  # A handler's call is checked as any pending call is.
            fields = {**step.fields, "pending": step.fields["name"]}
            verb, role, more = ("call", "method", then) if "call" in then else ("then", "", {})
            yield replace(step, verb=verb, role=role, fields=fields | more)
