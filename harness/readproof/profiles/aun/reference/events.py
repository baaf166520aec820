"""The gateway's side of events: which ones it trusts, and who gets them."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from readproof.profiles.aun.reference.part import Part
from readproof.profiles.aun.reference.rpc import domain_of, notification
from readproof.values import JsonObject, to_json

if TYPE_CHECKING:
    from readproof.profiles.aun.reference.domain import Domain

GROUP_NOTICE = "group.v2.message_created"
SOURCE_AND_SCOPE = {"message.read_changed": ("message", "p2p"), "group.read_changed": ("group", "group")}


class Events(Part):
    def __init__(self, domain: "Domain") -> None:
        super().__init__(domain)
        self.is_failing = False
        self._published: set[str] = set()

    def publish(self, source: str, name: str, payload: JsonObject, route: Sequence[str] = ()) -> None:
        """Pass on a service's read_changed event, once, and never queue it."""
        if not self.is_trusted(source, name, payload) or self.event_id(payload) in self._published:
            return
        if self.is_failing:
            self.log_failure(name, payload)
            return
        self._published.add(self.event_id(payload))
        for aid in self.audience(payload, route):
            if domain_of(aid) == self.domain.name:
                self.push(aid, name, payload)
            else:
                self.domain.federation.send_event(aid, name, payload)

    def is_trusted(self, source: str, name: str, payload: JsonObject) -> bool:
        has_owner = isinstance(payload.get("owner_aid"), str) and bool(payload["owner_aid"])
        return has_owner and SOURCE_AND_SCOPE.get(name) == (source, payload.get("scope"))

    def audience(self, payload: JsonObject, route: Sequence[str]) -> list[str]:
        """The owner alone, whatever route the service asked for."""
        return [payload["owner_aid"]]

    def event_id(self, payload: JsonObject) -> str:
        fields = ("owner_aid", "group_id", "topic_key", "last_read_message_id")
        return hashlib.sha256(
            to_json([payload[name] for name in fields if name in payload]).encode()
        ).hexdigest()

    def log_failure(self, name: str, payload: JsonObject) -> None:
        self.domain.log.append(f"{name} could not be published")

    def notify_member(self, aid: str, notice: JsonObject) -> None:
        if domain_of(aid) == self.domain.name:
            self.push(aid, GROUP_NOTICE, notice)
        else:
            self.domain.federation.queue_event(aid, GROUP_NOTICE, notice)

    def push(self, aid: str, name: str, payload: JsonObject, device_id: str = "") -> None:
        for connection in self.domain.online[aid]:
            if connection.caller and device_id in ("", connection.caller.device_id):
                connection.send(notification(f"event/{name}", payload))
