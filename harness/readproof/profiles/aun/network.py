"""The running domains of one case, their clients' connections, and the link between them."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from readproof.activity import ActivitySignal
from readproof.profiles.aun.connections import ClientConnection
from readproof.profiles.aun.frames import Conversation, violations_of
from readproof.profiles.aun.reference.domain import Domain
from readproof.profiles.aun.reference.link import Link
from readproof.profiles.aun.reference.store import Store
from readproof.profiles.aun.routes import LINK_PATH
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Direction, Frame
from readproof.wire.sockets import Socket, dial
from readproof.wire.tap import Tap

if TYPE_CHECKING:
    from readproof.profiles.aun.site import AunSite

LINK = "link"


class Network:
    def __init__(self, site: "AunSite", names: Sequence[str], tap: Tap, activity: ActivitySignal) -> None:
        self.site = site
        self.tap = tap
        self.activity = activity
        self.on_crash: Callable[[BaseException], None] = lambda _: None
        self.identify: Callable[[Json], str] = lambda _: ""
        """Names the party behind an `auth.connect`."""
        self.expected_party = ""
        self.raw_parties: set[str] = set()
        self.anonymous: set[str] = set()
        self.frames_on_link = 0
        self._names = names
        self._clients: set[ClientConnection] = set()
        self._link_ends: dict[Socket, Link] = {}
        self._link_talk = Conversation()
        self._dialled: set[asyncio.Task[None]] = set()
        self.domains = {name: self._boot(name, Store()) for name in names}

    def _boot(self, name: str, store: Store) -> Domain:
        peers = [other for other in self._names if other != name]
        domain = Domain(name, self.site.authority, store, peers)
        domain.on_crash = lambda error: self.on_crash(error)
        return domain

    def connections_of(self, party: str) -> list[ClientConnection]:
        return [connection for connection in self._clients if connection.party == party]

    def clients_of(self, domain: str) -> list[ClientConnection]:
        return [connection for connection in self._clients if connection.domain_name == domain]

    async def serve_client(self, domain: str, socket: Socket) -> None:
        connection = ClientConnection(self, self.domains[domain], socket)
        self._clients.add(connection)
        self.activity.notify()
        try:
            await connection.serve()
        finally:
            self._clients.discard(connection)

    @property
    def is_linked(self) -> bool:
        return all(len(domain.federation.links) == len(domain.peers) for domain in self.domains.values())

    async def dial_link(self) -> None:
        """The first domain dials the second; `is_linked` says when both have proved themselves."""
        if len(self._names) > 1 and not self._link_ends:
            first, second = self._names
            self._link_talk = Conversation()
            socket = await dial(self.site.http, self.site.listeners[second].local_url("ws") + LINK_PATH)
            self._dialled.add(task := asyncio.create_task(self.serve_link(first, socket)))
            task.add_done_callback(self._dialled.discard)

    async def serve_link(self, name: str, socket: Socket) -> None:
        """Frames are tapped as they leave a domain, so that each is recorded once."""
        direction: Direction = "up" if name == self._names[0] else "down"

        def transmit(frame: Frame) -> None:
            if socket.is_open:
                self.frames_on_link += 1
                socket.send(frame.text)

        def send(message: JsonObject) -> None:
            frame, parsed = self._link_talk.frame(LINK, self._names[-1], direction, to_json(message))
            self.tap.violations += [(frame, violation) for violation in violations_of(frame, parsed)]
            self.tap.carry(frame, transmit)

        def receive(text: str) -> None:
            self.frames_on_link = max(0, self.frames_on_link - 1)
            link.receive(text)
            self.activity.notify()

        link = self._link_ends[socket] = Link(self.domains[name], send)
        try:
            await socket.pump(receive)
        finally:
            self._link_ends.pop(socket, None)
            link.close()

    def cut_link(self) -> None:
        ends, self._link_ends = self._link_ends, {}
        for socket, link in ends.items():
            socket.abort()
            link.close()
        self.frames_on_link = 0

    def restart(self, name: str, orderly: bool) -> bool:
        """Only the store survives. Returns whether every accepted report was stored."""
        domain = self.domains[name]
        is_clean = domain.shut_down(orderly)
        for connection in self.clients_of(name):
            connection.abort()
        self.cut_link()
        self.domains[name] = self._boot(name, domain.store)
        return is_clean

    def close(self) -> None:
        for domain in self.domains.values():
            domain.shut_down(orderly=False)
        for connection in self._clients:
            connection.abort()
        self.cut_link()
