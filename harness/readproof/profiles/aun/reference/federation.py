"""What crosses between domains, and what may not. AUN leaves these frames open; they are readproof's own."""

import contextlib
from typing import TYPE_CHECKING

from readproof.profiles.aun.reference.events import GROUP_NOTICE, SOURCE_AND_SCOPE
from readproof.profiles.aun.reference.link import Link, UnreachableError
from readproof.profiles.aun.reference.part import Part
from readproof.profiles.aun.reference.rpc import (
    Caller,
    Code,
    Method,
    RpcError,
    domain_of,
    object_param,
    text_param,
)
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.aun.reference.domain import Domain

_ADDRESSEE = {"message.send": "to", "message.v2.bootstrap": "peer_aid"}


class Federation(Part):
    def __init__(self, domain: "Domain") -> None:
        super().__init__(domain)
        self.links: dict[str, Link] = {}

    def link_up(self, link: Link) -> None:
        self.links[link.peer] = link
        for event in self.store.outbox:
            self.domain.spawn(self._send_queued(event))

    async def call(self, peer: str, method: str, params: JsonObject) -> Json:
        if peer not in self.links:
            raise UnreachableError
        return await self.links[peer].call(method, params)

    async def forward(self, peer: str, caller: Caller, method: str, params: JsonObject) -> Json:
        """Make a call for one of our users. The caller is the connection's, never the params'."""
        own = {key: value for key, value in params.items() if key != "_auth"}
        auth = {"aid": caller.aid, "device_id": caller.device_id}
        return await self.call(peer, "federation.call", {"_auth": auth, "method": method, "params": own})

    def send_event(self, aid: str, name: str, payload: JsonObject) -> None:
        async def send() -> None:
            with contextlib.suppress(RpcError):
                await self.call(
                    domain_of(aid), "federation.event", {"to": aid, "event": name, "params": payload}
                )

        self.domain.spawn(send())

    def queue_event(self, aid: str, name: str, payload: JsonObject) -> None:
        """Like `send_event`, but kept until the other domain has taken it."""
        event = {"to": aid, "event": name, "params": payload}
        self.store.outbox.append(event)
        self.domain.spawn(self._send_queued(event))

    async def _send_queued(self, event: JsonObject) -> None:
        with contextlib.suppress(RpcError):
            await self.call(domain_of(event["to"]), "federation.event", event)
            if event in self.store.outbox:
                self.store.outbox.remove(event)

    async def serve(self, peer: str, method: str, params: JsonObject) -> Json:
        match method:
            case "federation.call":
                return await self.serve_call(peer, params)
            case "federation.event":
                return self.serve_event(peer, params)
            case "federation.keys":
                return self.domain.messages.device_keys(text_param(params, "aid", required=True))
        raise RpcError(Code.METHOD_NOT_FOUND, "method not found")

    async def serve_call(self, peer: str, envelope: JsonObject) -> Json:
        caller, name = self.caller_of(peer, envelope), text_param(envelope, "method", required=True)
        params, methods = object_param(envelope, "params"), self.inbound_methods()
        if name not in methods:
            raise RpcError(Code.FORBIDDEN, "this method does not cross domains")
        if name in _ADDRESSEE and domain_of(text_param(params, _ADDRESSEE[name])) != self.domain.name:
            raise RpcError(Code.FORBIDDEN, "this domain relays for no other")
        if name in self.domain.groups.hosted_methods():
            text_param(params, "group_id", required=True)
        return await methods[name](caller, params)

    def caller_of(self, peer: str, envelope: JsonObject) -> Caller:
        auth = object_param(envelope, "_auth")
        caller = Caller(
            text_param(auth, "aid", required=True), text_param(auth, "device_id", True, limit=8192)
        )
        if domain_of(caller.aid) != peer or "_auth" in object_param(envelope, "params"):
            raise RpcError(Code.FORBIDDEN, "a domain speaks only for its own AIDs")
        return caller

    def inbound_methods(self) -> dict[str, Method]:
        messages = self.domain.messages.methods()
        return {
            **{name: messages[name] for name in _ADDRESSEE},
            **self.domain.groups.hosted_methods(),
            **self.domain.read_calls.hosted_methods(),
        }

    def serve_event(self, peer: str, envelope: JsonObject) -> Json:
        to, name = text_param(envelope, "to", required=True), text_param(envelope, "event", required=True)
        payload = object_param(envelope, "params")
        if self.origin_of(name, payload) != peer:
            raise RpcError(Code.FORBIDDEN, "this event does not come from its own domain")
        if name == GROUP_NOTICE:
            self.domain.events.push(to, name, payload)
        elif self.domain.events.is_trusted(SOURCE_AND_SCOPE[name][0], name, payload):
            self.domain.events.push(payload["owner_aid"], name, payload)
        else:
            raise RpcError(Code.FORBIDDEN, "this event has no owner, or the wrong scope")
        return {}

    def origin_of(self, name: str, payload: JsonObject) -> str:
        if name == "message.read_changed":
            return domain_of(text_param(payload, "owner_aid"))
        if name in ("group.read_changed", GROUP_NOTICE):
            return domain_of(text_param(payload, "group_id"))
        return ""
