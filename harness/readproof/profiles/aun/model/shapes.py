"""Reading positions and messages out of frames and application events, whatever shape they have."""

from typing import NamedTuple

from readproof.values import Json, JsonObject, integer_at, objects_at, text_at
from readproof.wire.frames import Frame

CHANGE_EVENTS = {"message.read_changed": "p2p", "group.read_changed": "group"}
MESSAGE_EVENTS = {"message": "message.received", "group": "group.message_created"}
CATCH_UP_EVENT = "read_state_sync"
NOTICES = ("peer.v2.message_received", "group.v2.message_created", *MESSAGE_EVENTS.values())
REPORTS = ("message.read", "group.read")
QUERIES = ("message.read_state", "group.read_state")
SENDER_FIELDS = ("from", "from_aid", "sender_aid")

Key = tuple[str, str]
"""The group, which is empty for P2P, and the topic."""


class Position(NamedTuple):
    order: int
    """0 if it is unknown."""
    message_id: str


def is_group(name: str) -> bool:
    """Whether a method or an event is the group service's."""
    return name.startswith("group.")


def group_of(value: Json) -> str:
    return text_at(value, "group_id") or text_at(value, "group_aid")


def sender_of(value: Json) -> str:
    return next(filter(None, (text_at(value, name) for name in SENDER_FIELDS)), "")


def key_of(state: Json, in_group: bool) -> Key:
    return group_of(state) if in_group else "", text_at(state, "topic_key")


def position_of(state: Json) -> Position:
    return Position(integer_at(state, "last_read_order"), text_at(state, "last_read_message_id"))


def mapping_of(state: Json) -> tuple[int | None, str]:
    """A state's seq for the device that asked, and its mapping status."""
    has_seq = state.get("current_device_seq") is not None
    return integer_at(state, "current_device_seq") if has_seq else None, text_at(state, "mapping_status")


def items_of(report: Json) -> list[Json]:
    return objects_at(report, "states") or [report]


def payload_of(row: JsonObject) -> Json:
    inner = row.get("legacy_v1")
    return (inner if isinstance(inner, dict) else row).get("payload")


def is_hint(notice: Json) -> bool:
    return text_at(notice, "kind").endswith("_hint")


def acked_seq(method: str, params: Json) -> int:
    """How far a request acknowledges messages, under any of the names that the documents have for that."""
    names = ("up_to_seq", "seq", "ack_seq", "msg_seq") if ".ack" in method else ("ack_up_to_seq",)
    return 0 if method.endswith("_events") else max(integer_at(params, name) for name in names)


def states_in(frame: Frame) -> list[tuple[str, Json]]:
    """The shared positions that a frame tells of, each with the name of its change event."""
    if frame.kind == "event":  # A case may have rewritten one event into another.
        name = text_at(frame.view, "method").removeprefix("event/") or frame.name
        return [(name, frame.view.get("params"))] if name in CHANGE_EVENTS else []
    if frame.kind == "response" and frame.name in QUERIES:
        event = frame.name.replace(".read_state", ".read_changed")
        return [(event, state) for state in objects_at(frame.view.get("result"), "states")]
    return []


def messages_in(frame: Frame) -> list[JsonObject]:
    if frame.kind == "event" and frame.name in NOTICES:
        params = frame.view.get("params")
        return [params] if isinstance(params, dict) else []
    if frame.kind != "response" or not isinstance(result := frame.view.get("result"), dict):
        return []
    if frame.name == "group.send":  # An SDK may echo what it sent.
        return [result["message"] if isinstance(result.get("message"), dict) else result]
    return objects_at(result, "messages")
