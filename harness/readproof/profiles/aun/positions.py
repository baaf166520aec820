"""Reading positions and messages out of frames and application events, whatever shape they have."""

from typing import NamedTuple

from readproof.profiles.aun.frames import text_at
from readproof.values import Json, JsonObject

CHANGE_EVENTS = {"message.read_changed": "p2p", "group.read_changed": "group"}
MESSAGE_EVENTS = {"message": "message.received", "group": "group.message_created"}
CATCH_UP_EVENT = "read_state_sync"


class Position(NamedTuple):
    order: int
    """0 if it is unknown."""
    message_id: str


def objects_at(value: Json, key: str) -> list[JsonObject]:
    items = value.get(key) if isinstance(value, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def integer_at(value: Json, key: str) -> int:
    """An application may get a large integer as text. Anything else counts as 0."""
    number = value.get(key) if isinstance(value, dict) else None
    if isinstance(number, str) and number.isdecimal() and len(number) <= 20:
        return int(number)
    return number if type(number) is int else 0


def key_of(state: Json, is_group: bool) -> tuple[str, str]:
    """The group, which is empty for P2P, and the topic."""
    group = text_at(state, "group_id") or text_at(state, "group_aid")
    return group if is_group else "", text_at(state, "topic_key")


def position_of(state: Json) -> Position:
    return Position(integer_at(state, "last_read_order"), text_at(state, "last_read_message_id"))


def is_group(name: str) -> bool:
    """Whether a method or an event is the group service's."""
    return name.startswith("group.")
