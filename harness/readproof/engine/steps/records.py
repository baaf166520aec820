"""Typed records of steps. The schemas have checked a step already, so reading it cannot fail."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias, TypeVar

import msgspec

from readproof.catalogue.model import Step
from readproof.engine.context import CaseContext
from readproof.values import ABSENT, Json

Template: TypeAlias = Json
"""A value or a pattern as written, whose `$references` the context has yet to resolve."""

StepRunner = Callable[[CaseContext, Step], Awaitable[None]]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    party: str = msgspec.field(name="as", default="")


class Observation(Record, frozen=True, kw_only=True):
    """A step that looks at a value."""

    expect: Template = ABSENT
    save: str = ""


class Outcome(Observation, frozen=True, kw_only=True):
    """A step that makes a call, and says how it should end."""

    refused: Template = None
    """True, or a pattern for the error."""
    either: bool = False
    pending: str = ""


AnyRecord = TypeVar("AnyRecord", bound=Record)


def runner(kind: type[AnyRecord], run: Callable[[CaseContext, AnyRecord], Awaitable[None]]) -> StepRunner:
    return lambda context, step: run(context, msgspec.convert(step.fields, kind))


def observe(
    context: CaseContext, step: Observation, party: str, subject: str, value: Json, raw: bool
) -> None:
    """Apply a step's `expect` and `save` to a value. A raw one is the wire's and not an application's."""
    if step.expect is not ABSENT:
        context.compare(party, subject, context.pattern(step.expect), value, context.matcher(party, raw))
    context.save(step.save, value, party)
