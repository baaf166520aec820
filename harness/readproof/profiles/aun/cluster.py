"""The reference's running domains, their clients' connections, and the link between them."""

import asyncio
from collections.abc import Callable, Sequence

from readproof.pki import Authority
from readproof.profiles.aun.frames import Conversation, violations_of
from readproof.profiles.aun.reference.domain import Domain
from readproof.profiles.aun.reference.link import Link
from readproof.profiles.aun.reference.store import Store
from readproof.profiles.aun.server import Downstream
from readproof.values import JsonObject, to_json
from readproof.wire.frames import Direction, Frame
from readproof.wire.sockets import Closing
from readproof.wire.tap import Tap

LINK = "link"


class Cluster:
    def __init__(
        self, names: Sequence[str], authority: Authority, tap: Tap, on_crash: Callable[[BaseException], None]
    ) -> None:
        """The tap gets the frames of the link, which no proxy sees."""
        self.frames = 0
        """How many frames the domains have sent and received, on any connection."""
        self.clients: set[ReferenceConnection] = set()
        self._names = names
        self._authority = authority
        self._tap = tap
        self._on_crash = on_crash
        self._link: dict[Direction, Link] = {}
        self.domains = {name: self._boot(name, Store()) for name in names}

    def _boot(self, name: str, store: Store) -> Domain:
        domain = Domain(name, self._authority, store, [other for other in self._names if other != name])
        domain.on_crash = self._on_crash
        return domain

    def connect(self, domain: str, client: Downstream) -> "ReferenceConnection":
        return ReferenceConnection(self, self.domains[domain], client)

    def heal_link(self) -> None:
        if len(self._names) > 1 and not self._link:
            ends: dict[Direction, Link] = {}
            self._link = ends
            talk = Conversation()
            one, two = self.domains.values()
            ends["up"] = one.open_link(two.name, self._sender(talk, ends, "up"))
            ends["down"] = two.open_link(one.name, self._sender(talk, ends, "down"))

    def _sender(
        self, talk: Conversation, ends: dict[Direction, Link], direction: Direction
    ) -> Callable[[JsonObject], None]:
        def arrive(text: str) -> None:
            self.frames += 1
            if ends is self._link:
                ends["down" if direction == "up" else "up"].receive(text)

        def deliver(frame: Frame) -> None:
            asyncio.get_running_loop().call_soon(arrive, frame.text)

        def send(message: JsonObject) -> None:
            self.frames += 1
            frame, parsed = talk.frame(LINK, self._names[-1], direction, to_json(message))
            self._tap.violations += [(frame, violation) for violation in violations_of(frame, parsed)]
            self._tap.carry(frame, deliver)

        return send

    def cut_link(self) -> None:
        ends, self._link = self._link, {}
        for end in ends.values():
            end.close()

    def restart(self, name: str, orderly: bool) -> bool:
        """Only the store survives. Returns whether every accepted report was stored."""
        domain, was_linked = self.domains[name], bool(self._link)
        is_clean = domain.shut_down(orderly)
        for connection in [each for each in self.clients if each.domain is domain]:
            connection.end(Closing())
        self.cut_link()
        self.domains[name] = self._boot(name, domain.store)
        if was_linked:
            self.heal_link()
        return is_clean

    def close(self) -> None:
        for domain in self.domains.values():
            domain.shut_down(orderly=False)
        for connection in list(self.clients):
            connection.end(Closing())
        self.cut_link()


class ReferenceConnection:
    def __init__(self, cluster: Cluster, domain: Domain, client: Downstream) -> None:
        self.domain = domain
        self._cluster = cluster
        self._client = client
        cluster.clients.add(self)
        self._state = domain.accept(self._to_client, close=lambda code, why: self.end(Closing(code, why)))

    def send(self, text: str) -> None:
        self._cluster.frames += 1
        self.domain.receive(self._state, text)

    def abort(self) -> None:
        self._cluster.clients.discard(self)
        self.domain.forget(self._state)

    def end(self, closing: Closing) -> None:
        self.abort()
        self._client.close(closing)

    def _to_client(self, message: JsonObject) -> None:
        self._cluster.frames += 1
        self._client.send(to_json(message))
