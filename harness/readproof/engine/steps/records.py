"""Declaring a step. Its record gives its keys, from which its schema and its lint follow.

class GreetStep(Record, frozen=True, kw_only=True):
    user: UserName = field(name="greet")

@runner(greet=GreetStep)
async def greet(context: CaseContext, step: GreetStep) -> None: ...
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Annotated, ClassVar, TypeVar

from msgspec import Struct, field

from readproof.catalogue.model import Level
from readproof.catalogue.templates import Operators, UnresolvedError
from readproof.catalogue.vocabulary import DECLARED, StepKind
from readproof.engine.context import CaseContext
from readproof.engine.steps.keys import DeviceName, Holds, Label, Template, schema_of
from readproof.files.schema import Schema
from readproof.values import ABSENT, Json, JsonObject, show
from readproof.wire.frames import Entry

_MOST_OTHERS = 3
_OUTCOMES = (("expect", "save"), ("refused", "save"), ("pending",), ("either",))


class Record(Struct, frozen=True, kw_only=True):
    without: ClassVar[tuple[str, ...]] = ()
    """The inherited keys that this step does not take."""
    constraint: ClassVar[JsonObject] = {}
    """What the schema says of the keys together."""
    only_looks: ClassVar[bool] = False
    """Whether the step can cause no frame and no event."""

    party: DeviceName = field(name="as", default="")
    deliberate: bool = False


class Observation(Record, frozen=True, kw_only=True):
    """A step that looks at a value."""

    only_looks = True

    expect: Template = ABSENT
    save: Annotated[Label, Holds(defines=["saved value"])] = ""
    level: Level = "must"


class Outcome(Observation, frozen=True, kw_only=True):
    """A step that makes a call, and says how it should end."""

    only_looks = False
    constraint: ClassVar[JsonObject] = {
        "title": "only one of expect, refused, pending and either",
        "anyOf": [
            {"properties": {key: False for keys in _OUTCOMES for key in keys if key not in allowed}}
            for allowed in _OUTCOMES
        ],
    }

    refused: Annotated[
        Template, Holds(title="true, or a pattern for the error", anyOf=[{"const": True}, {"type": "object"}])
    ] = None
    either: Annotated[bool, Holds(const=True)] = False
    pending: Annotated[str, Holds(defines=["pending call"])] = ""


Run = TypeVar("Run", bound=Callable[..., Awaitable[None]])


def runner(**records: type[Record]) -> Callable[[Run], Run]:
    """Declare the function as the runner of each verb. The verb is a key of its record.

    It may be a method of the profile's lifecycle, or of an object in `OpenCase.steps`.
    """

    def declare(run: Run) -> Run:
        for verb, record in records.items():
            schema = schema_of(record)
            schema["required"] += {"as"} & schema["properties"].keys()
            DECLARED.append(StepKind(verb, Schema(schema), record, run, record.only_looks))
        return run

    return declare


def looked_for(
    context: CaseContext,
    step: Observation,
    where: Json,
    others: Sequence[tuple[Entry, Json]],
    raw: bool,
    sources: Sequence[Entry] = (),
) -> str:
    """Says what a step waited for in vain, and which others of that name came.

    `sources` are the frames from which it may have been due.
    """
    wanted = where or None
    if wanted is None and step.expect is not ABSENT:
        with suppress(UnresolvedError):
            wanted = context.pattern(step.expect)
    shown = others[-_MOST_OTHERS:]
    seen = [entry for entry, _ in shown] + [*sources[-_MOST_OTHERS:]]
    context.cite(seen, None if wanted is None else json.loads(show(wanted, 2**30)))
    parts = [] if wanted is None else [f"looked for {show(wanted)}"]
    for _, value in shown:
        is_taken = context.matcher(step.party, raw).matches(where or {}, value)
        parts.append("an earlier step took one" if is_taken else f"got {show(_part_of(value, where), 200)}")
    more = [f"and {len(others) - len(shown)} more before those"] * (len(others) > len(shown))
    return "; ".join([*dict.fromkeys(parts), *more, *["none of that name came"] * (not others)])


def _part_of(value: Json, pattern: Json) -> Json:
    """The fields of a value that a pattern names."""
    if not isinstance(value, dict) or not isinstance(pattern, dict) or isinstance(pattern, Operators):
        return value
    return {key: _part_of(value.get(key, ABSENT), part) for key, part in pattern.items()}


def observe(
    context: CaseContext, step: Observation, party: str, subject: str, value: Json, raw: bool
) -> None:
    """Apply a step's `expect` and `save` to a value. A raw one is the wire's and not an application's."""
    if step.expect is not ABSENT:
        context.compare(party, subject, context.pattern(step.expect), value, context.matcher(party, raw))
    context.save(step.save, value, party)
