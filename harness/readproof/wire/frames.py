"""A request, response or event that crossed the wire."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from readproof.values import Json, JsonObject

Direction = Literal["up", "down"]
"""Up is from a device to its server; on a link, from the first server to the second."""

ARROWS = {"up": "→", "down": "←"}

Kind = Literal["request", "response", "event", "other"]


class Entry(msgspec.Struct, kw_only=True, eq=False, omit_defaults=True, tag_field="is"):
    """One thing that happened in a case."""

    index: int = 0
    """Its place in the case's history."""
    at: float = 0.0
    """The seconds since the case began."""
    step: int = 0
    summary: str = ""
    """It in one line. Only a saved history has this."""


class Frame(Entry, tag="frame"):
    party: str
    """The device, or the link, whose connection carried it."""
    direction: Direction
    kind: Kind
    name: str
    """The method or event; for a response, that of its request."""
    text: str
    view: JsonObject
    """What cases match: `params`, and `result` or `error`. A response has its request's `params`."""
    server: str = ""
    note: str = ""
    """What the tap did to it: injected, held, dropped or rewritten."""
    number: int = 0
    """Its place among the frames."""
    connection: int = 0
    """The same for all frames of one socket."""
    arrived: int | None = None
    """The index at which the tap let it through. None if it was dropped, or is still held."""
    original: JsonObject | None = None
    """The view that it had before the tap rewrote it."""
    aliases: tuple[str, ...] = ()
    """Other names by which steps find it."""


def with_fields(message: JsonObject, changes: JsonObject) -> JsonObject:
    """A key such as `result.has_more` names one field inside an object, if the message has that object."""
    changed = dict(message)
    for path, value in changes.items():
        name, _, rest = path.partition(".")
        inner: Json = changed.get(name)
        if not rest:
            changed[name] = value
        elif isinstance(inner, dict):
            changed[name] = with_fields(inner, {rest: value})
    return changed


def has_place_for(message: Json, paths: Iterable[str]) -> bool:
    """Whether `with_fields` would find a place for any of these keys."""
    parts = [path.partition(".") for path in paths]
    return isinstance(message, dict) and (
        not parts or any(not rest or has_place_for(message.get(name), [rest]) for name, _, rest in parts)
    )
