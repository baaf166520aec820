"""What a domain sends to other domains. AUN leaves these frames open, so they are readproof's own."""

import contextlib
from collections.abc import Sequence

from readproof.profiles.aun.reference.link import Link, UnreachableError
from readproof.profiles.aun.reference.rpc import Caller, RpcError, domain_of
from readproof.profiles.aun.reference.store import Store
from readproof.profiles.aun.reference.tasks import Tasks
from readproof.values import Json, JsonObject


class Peers:
    def __init__(self, home: str, names: Sequence[str], store: Store, tasks: Tasks) -> None:
        self.home = home
        self.names = names
        self.store = store
        self.tasks = tasks
        self._links: dict[str, Link] = {}

    def is_abroad(self, name: str) -> bool:
        """Whether an AID or a canonical group id belongs to another domain."""
        return domain_of(name) != self.home

    def link_up(self, peer: str, link: Link) -> None:
        self._links[peer] = link
        for event in self.store.outbox:
            self.tasks.spawn(self._send_queued(event))

    async def call(self, peer: str, method: str, params: JsonObject) -> Json:
        if peer not in self._links:
            raise UnreachableError
        return await self._links[peer].call(method, params)

    async def forward(self, peer: str, caller: Caller, method: str, params: JsonObject) -> Json:
        """Make a call for one of our users. The caller's identity comes from the connection."""
        own = {key: value for key, value in params.items() if key != "_auth"}
        return await self.call(peer, "federation.call", {**_auth(caller), "method": method, "params": own})

    async def memberships(self, caller: Caller) -> list[JsonObject]:
        """The caller's groups in those other domains that can be reached."""
        found = []
        for peer in self.names:
            with contextlib.suppress(RpcError):
                found += await self.call(peer, "federation.groups", _auth(caller))
        return found

    def send_event(self, aid: str, name: str, payload: JsonObject) -> None:
        async def send() -> None:
            with contextlib.suppress(RpcError):
                await self.call(
                    domain_of(aid), "federation.event", {"to": aid, "event": name, "params": payload}
                )

        self.tasks.spawn(send())

    def queue_event(self, aid: str, name: str, payload: JsonObject) -> None:
        """Like `send_event`, but the event is kept until the other domain has taken it."""
        event = {"to": aid, "event": name, "params": payload}
        self.store.outbox.append(event)
        self.tasks.spawn(self._send_queued(event))

    async def _send_queued(self, event: JsonObject) -> None:
        with contextlib.suppress(RpcError):
            await self.call(domain_of(event["to"]), "federation.event", event)
            if event in self.store.outbox:
                self.store.outbox.remove(event)


def _auth(caller: Caller) -> JsonObject:
    return {"_auth": {"aid": caller.aid, "device_id": caller.device_id}}
