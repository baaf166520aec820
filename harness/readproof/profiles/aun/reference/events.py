"""The gateway's side of read_changed events: which ones it trusts, and who gets them."""

import hashlib
from collections.abc import Sequence

from readproof.profiles.aun.reference.monitoring import Monitor
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.sessions import Sessions
from readproof.values import JsonObject, to_json

SOURCE_AND_SCOPE = {"message.read_changed": ("message", "p2p"), "group.read_changed": ("group", "group")}


class Events:
    def __init__(self, sessions: Sessions, peers: Peers, monitor: Monitor) -> None:
        self.sessions = sessions
        self.peers = peers
        self.monitor = monitor
        self.is_failing = False
        self._published: set[str] = set()

    def publish(self, source: str, name: str, payload: JsonObject, route: Sequence[str] = ()) -> None:
        """Pass on a service's event, once, and never queue it."""
        if not self.is_trusted(source, name, payload) or self.event_id(payload) in self._published:
            return
        if self.is_failing:
            self.log_failure(name, payload)
            return
        self._published.add(self.event_id(payload))
        for aid in self.audience(payload, route):
            if self.peers.is_abroad(aid):
                self.peers.send_event(aid, name, payload)
            else:
                self.push(aid, name, payload)

    def is_trusted(self, source: str, name: str, payload: JsonObject) -> bool:
        has_owner = isinstance(payload.get("owner_aid"), str) and bool(payload["owner_aid"])
        return has_owner and SOURCE_AND_SCOPE.get(name) == (source, payload.get("scope"))

    def audience(self, payload: JsonObject, route: Sequence[str]) -> list[str]:
        """Only the owner hears of a change, whatever route the service asked for."""
        return [payload["owner_aid"]]

    def event_id(self, payload: JsonObject) -> str:
        fields = ("owner_aid", "group_id", "topic_key", "last_read_message_id")
        return hashlib.sha256(
            to_json([payload[name] for name in fields if name in payload]).encode()
        ).hexdigest()

    def log_failure(self, name: str, payload: JsonObject) -> None:
        self.monitor.log.append(f"{name} could not be published")

    def push(self, aid: str, name: str, payload: JsonObject) -> None:
        for connection in self.sessions.listeners(aid):
            connection.push(name, payload)
