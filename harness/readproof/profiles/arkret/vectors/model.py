"""A vector as calls of an agent's functions, and how it stands in for a case."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from readproof.catalogue.model import Case, Step
from readproof.engine.results import VECTOR_PREFIX
from readproof.values import Json, JsonObject


class DamagedError(Exception):
    """A vector has the right form, but contradicts itself."""


@dataclass(frozen=True)
class Call:
    function: str
    params: JsonObject
    expected: Json
    """A pattern, as in a case's `expect`."""
    variant: str = ""
    """What sets this call apart from the vector's others."""
    is_long: bool = False
    """The result is a long text, so a failure shows only the place where it first differs."""


@dataclass(frozen=True)
class Vector:
    calls: tuple[Call, ...] = ()
    covers: tuple[str, ...] = ()
    skipped: str = ""
    """Why it is not run."""
    part: str = ""
    """Its name within the fixture's item, if that holds several vectors."""


Reader = Callable[[JsonObject, JsonObject], Iterable[Vector]]
"""It takes an item and the whole fixture, which has passed its schema."""

IN_WORDS = "it is described in words, with no input to run"
FOR_A_STATION = "it tests a Station, not a client's function"
OTHER_SUBJECT = "it is not about read state"
UNKNOWN_FORM = "it has a form that this release does not read"


def skipping(reason: str) -> Reader:
    return lambda *_: [Vector(skipped=reason)]


@dataclass(frozen=True)
class FoundVector:
    vector: Vector
    case: Case
    """Known failures, the journal and the reports know a vector by this."""


def found(vector: Vector, family: str, name: str, path: Path, line: int) -> FoundVector:
    row = ".".join(filter(None, [name, vector.part]))
    case = Case(
        id=f"{VECTOR_PREFIX}{family}.{re.sub(r'[^A-Za-z0-9_.-]+', '_', row)}",
        title=row.replace("_", " "),
        profile="arkret",
        phase="sdk",
        covers=vector.covers,
        tags=tuple(dict.fromkeys(call.function for call in vector.calls)),
        requires=(),
        devices={},
        users={},
        matrix=None,
        steps=tuple(Step("compute", number, line, {}) for number, _ in enumerate(vector.calls, 1)),
        path=path,
        line=line,
        source={},
    )
    return FoundVector(vector, case)
