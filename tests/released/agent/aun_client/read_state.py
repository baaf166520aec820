"""What one identity remembers: the furthest shared position of each key, and the queries to rerun."""

import json
from typing import Any, NamedTuple

from aun_client.connection import Json

SCOPES = {"message": "p2p", "group": "group"}
UNKNOWN_ORDER = 0


class Key(NamedTuple):
    scope: str
    group_id: str
    topic_key: str


class ReadState:
    """A change of identity replaces this object, so nothing begun before can reach the new one."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.states: dict[Key, Json] = {}
        self.queries: dict[str, tuple[str, Json]] = {}

    def key(self, service: str, state: Json) -> Key:
        return Key(
            SCOPES[service], state.get("group_id", "") if service == "group" else "", state["topic_key"]
        )

    def position(self, state: Json) -> tuple[Any, Any]:
        """Python compares text by code point, which is the order that AUN asks for."""
        return state["last_read_order"], state["last_read_message_id"]

    def is_ahead(self, state: Json, known: Json) -> bool:
        return state["last_read_order"] != UNKNOWN_ORDER and self.position(state) > self.position(known)

    def register(self, service: str, filters: Json) -> None:
        self.queries[json.dumps([service, filters], sort_keys=True)] = (service, filters)

    def register_key(self, service: str, state: Json) -> None:
        fields = ("group_id", "topic_key") if service == "group" else ("topic_key",)
        self.register(service, {name: state[name] for name in fields})

    def note_report(self, service: str, params: Json, result: Json) -> None:
        """A receipt describes this device, not the shared position, so only the input matters."""
        for item in params.get("states", [params]):
            self.register_key(service, item)

    def note_query(self, service: str, filters: Json, result: Json) -> list[Key]:
        self.register(service, filters)
        return [self.note_state(service, state) for state in result["states"]]

    def note_state(self, service: str, state: Json) -> Key:
        key = self.key(service, state)
        known = self.states.get(key)
        if known is None or self.is_ahead(state, known) or self.position(state) == self.position(known):
            self.states[key] = dict(state)
        return key

    def note_event(self, service: str, event: Any) -> bool:
        """Returns whether the application should hear of it."""
        if not self.is_valid(service, event):
            return False
        self.register_key(service, event)
        key = self.key(service, event)
        if key in self.states and not self.is_ahead(event, self.states[key]):
            return False
        self.states[key] = event
        return True

    def is_valid(self, service: str, event: Any) -> bool:
        names = ["topic_key", "last_read_message_id", *(["group_id"] if service == "group" else ())]
        return (
            isinstance(event, dict)
            and self.is_mine(event)
            and self.is_in_scope(service, event)
            and all(isinstance(event.get(name), str) and event[name] for name in names)
            and type(event.get("last_read_order")) is int
        )

    def is_mine(self, event: Json) -> bool:
        return event.get("owner_aid") == self.owner

    def is_in_scope(self, service: str, event: Json) -> bool:
        return event.get("scope") == SCOPES[service]
