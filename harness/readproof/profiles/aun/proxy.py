"""The proxy of one AUN case: its devices' connections, their cut-offs and their markers."""

import asyncio
import itertools
import math
import time
from collections.abc import Callable

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.engine.progress import RETRIED
from readproof.engine.server import ServerError
from readproof.errors import CaseError
from readproof.profiles.aun import frames
from readproof.profiles.aun.connections import MARKER_PREFIX, ClientConnection, Party
from readproof.profiles.aun.rate_limits import Retrying
from readproof.profiles.aun.reference.rpc import notification
from readproof.profiles.aun.server import AunServer
from readproof.values import Json, JsonObject, text_at, to_json
from readproof.wire.frames import Frame
from readproof.wire.proxy import Proxy
from readproof.wire.sockets import AcceptedSocket, MemorySocket, Socket
from readproof.wire.tap import Rule, Tap


class AunProxy(Proxy):
    marker_event = "message.read_changed"

    def __init__(self, server: AunServer, tap: Tap, activity: ActivitySignal) -> None:
        super().__init__(tap)
        self.server = server
        self.parties: dict[str, Party] = {}
        self.upgrades_to_refuse = 0
        """An upgrade does not say whose it is, so this holds for every SDK of the case."""
        self._activity = activity
        self._connections: list[ClientConnection] = []
        self._serving: set[asyncio.Task[None]] = set()
        self._cut_off: dict[str, Rule] = {}
        self._markers = itertools.count(1)

    async def accept(self, domain: str, request: web.BaseRequest) -> web.StreamResponse:
        """Serve an agent's WebSocket until it closes."""
        if self.upgrades_to_refuse:
            self.upgrades_to_refuse -= 1
            self.tap.record(Frame("", "down", "other", "the upgrade was refused with 503", "", {}, domain))
            return web.Response(status=503)
        socket = AcceptedSocket(request, self._expected().wants_eager_challenge)
        try:
            await self._serve(await self._open(domain, socket))
        except ServerError:
            return web.Response(status=502)
        return socket.response if socket.response.prepared else web.Response(status=400)

    async def dial(self, domain: str) -> Socket:
        """A connection for the raw client, which is in this process."""
        near, far = MemorySocket.pair()
        self._serving.add(task := asyncio.create_task(self._serve(await self._open(domain, far))))
        task.add_done_callback(self._serving.discard)
        return near

    def _expected(self) -> Party:
        return self.parties.get(self.expected_party) or Party("")

    async def _open(self, domain: str, socket: Socket) -> ClientConnection:
        party = self._expected()
        connection = ClientConnection(domain, socket, self.tap, party, self._identify, self.connections_of)

        def note_limit(method: str) -> None:
            what = f"{method} met a rate limit, and is sent again"
            self.tap.record(Frame(connection.party.name, "down", "other", what, "", {}, domain, RETRIED))

        connection.upstream = await Retrying(self.server, connection, note_limit).connect(domain)
        self._connections.append(connection)
        self._activity.notify()
        return connection

    async def _serve(self, connection: ClientConnection) -> None:
        try:
            await connection.socket.pump(connection.from_client, self._activity.notify)
        finally:
            connection.upstream.abort()
            self._connections.remove(connection)
        if connection.has_session:
            connection.record_end("up", "connection closed")
        self._activity.notify()

    def _identify(self, request: Frame, presumed: Party) -> Party:
        """The party behind a login request. Only `auth.connect` names a device; the others name a user."""
        params, parties = request.view.get("params"), self.parties.values()
        if request.name == "auth.connect":
            device_id, slot, _ = frames.session_key(params)
            named = [party for party in parties if party.device_id == device_id]
            named = [party for party in named if party.slot == slot] or named
            return self._expected() if self._expected() in named else next(iter(named), presumed)
        aid, token = text_at(params, "aid"), text_at(params, "refresh_token")
        owners = {each.party for each in self.tap.frames if token in each.text} if token else set()
        named = [each for each in parties if each.name in owners]
        named = named or [each for each in parties if each.aid == aid and not each.is_raw]

        def likelihood(party: Party) -> tuple[bool, ...]:
            return party is presumed, self.is_cut_off(party.name), not self.is_online(party.name)

        return max(named, key=likelihood, default=presumed)

    def connections_of(self, party: str) -> list[ClientConnection]:
        return [connection for connection in self._connections if connection.party.name == party]

    def connection(self, party: str) -> ClientConnection:
        for connection in self.connections_of(party):
            if connection.is_online:
                return connection
        raise CaseError(f"{party} is not connected")

    def is_online(self, party: str) -> bool:
        return any(connection.is_online for connection in self.connections_of(party))

    def is_connecting(self, party: str) -> bool:
        """Whether an `auth.connect` of the party waits at the proxy."""
        return any(each.socket.is_open and each.session_request for each in self.connections_of(party))

    def watch_connection(self, party: str) -> Callable[[], bool]:
        watched = [connection for connection in self.connections_of(party) if connection.is_online]
        return lambda: not any(connection.is_online for connection in watched)

    def is_cut_off(self, party: str) -> bool:
        return party in self._cut_off

    def bar(self, party: str) -> None:
        """Let no new session of the party through."""
        if party not in self._cut_off:
            self._cut_off[party] = Rule("held", (party, "request", "auth.connect"), times=math.inf)
            self.tap.rules.insert(0, self._cut_off[party])

    def forget_attempts(self, party: str) -> None:
        """The server never gets the `auth.connect` calls that were barred so far."""
        self._cut_off[party].held.clear()

    def cut_off(self, party: str) -> None:
        self.bar(party)
        for connection in self.connections_of(party):
            connection.abort()

    def restore(self, party: str) -> None:
        self.tap.release(self._cut_off.pop(party))

    def change_event(self, party: str, name: str, fields: JsonObject) -> JsonObject:
        """A read_changed payload for the party's user, with the fields that rarely matter filled in."""
        scope, now = "group" if name.startswith("group.") else "p2p", time.time_ns() // 1_000_000
        return {"owner_aid": self.parties[party].aid, "scope": scope, "updated_at": now, **fields}

    def send_marker(self, party: str) -> str:
        topic = f"{MARKER_PREFIX}{next(self._markers)}"
        position = {"topic_key": topic, "last_read_message_id": "marker", "last_read_order": 1}
        payload = self.change_event(party, self.marker_event, position)
        self.connection(party).socket.send(to_json(notification(f"event/{self.marker_event}", payload)))
        return topic

    def marker_token(self, data: Json) -> str:
        match data:
            case {"topic_key": str(topic)} if topic.startswith(MARKER_PREFIX):
                return topic
        return ""

    def flush(self, party: str) -> Callable[[], bool]:
        if not self.is_online(party):
            return lambda: True
        socket = self.connection(party).socket
        pongs = socket.pongs
        socket.ping()
        return lambda: socket.pongs > pongs or not socket.is_open

    def carried(self, frame: Frame, data: Json) -> bool:
        params = frame.view.get("params")
        if frame.kind != "event" or not isinstance(params, dict) or not isinstance(data, dict):
            return False
        if "last_read_message_id" not in data:
            return "last_read_message_id" not in params
        return all(params.get(key) == data.get(key) for key in ("topic_key", "last_read_message_id"))

    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame:
        return frames.rewritten(frame, changes)

    def summary(self, frame: Frame) -> str:
        return frames.summary(frame)

    def close(self) -> None:
        for connection in self._connections:
            connection.abort()
