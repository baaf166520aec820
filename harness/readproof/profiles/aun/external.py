"""A user's deployment as the `Server` of one case."""

import asyncio
import time
from collections.abc import Callable, Mapping

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.engine.server import Isolation, ServerError
from readproof.pki import Credential
from readproof.profiles.aun.gateways import Gateways
from readproof.profiles.aun.server import AunServer, Downstream, Upstream
from readproof.profiles.aun.traffic import Session, Traffic
from readproof.values import Json, JsonObject
from readproof.wire.frames import Frame
from readproof.wire.sockets import WebSocket

_BURST_SECONDS = 0.05
"""Late events that come this close together are judged together."""


class ExternalServer(AunServer):
    def __init__(
        self, domains: Mapping[str, str], gateways: Gateways, activity: ActivitySignal, isolation: Isolation
    ) -> None:
        self.listens_undisturbed = isolation < Isolation.LASTING
        self.name = gateways.deployment.name
        self.domains = domains
        self._gateways = gateways
        self._lag = gateways.lag
        self._case_activity = activity
        self._activity = ActivitySignal()
        self._traffic = Traffic(self._lag.note)
        self._connections: list[_Connection] = []
        self._has_used_hooks = False
        self._is_restarting = False
        self._probing: asyncio.Task[None] | None = None
        self._ended = 0.0
        self._events_judged = 0

    async def connect(self, domain: str, client: Downstream) -> Upstream:
        try:
            socket = await self._gateways.dial(domain)
        except ServerError as error:
            if not self._is_restarting:
                self._fail(error)
            raise
        connection = _Connection(socket, client, self._traffic, self._activity.notify, self._suspect)
        self._connections.append(connection)
        return connection

    async def http(self, domain: str, request: web.BaseRequest) -> web.Response:
        try:
            return await self._gateways.forward(domain, request)
        except ServerError:
            self._suspect()
            return web.Response(status=502)

    async def provision(self, aid: str) -> Credential:
        return await self._gateways.register(aid)

    async def root_ca_pem(self) -> str:
        return await self._gateways.root_ca_pem()

    def clock_tick(self) -> float:
        return self._gateways.clock_tick.result()

    async def control(self, name: str, params: JsonObject) -> Json:
        self._has_used_hooks, self._is_restarting = True, name == "restart"
        self._traffic.note_hook()
        try:
            return await self._gateways.hooks.run(name, params)
        finally:
            self._traffic.last_cause = time.monotonic()
            self._is_restarting = False

    async def settle(self) -> None:
        def is_settled() -> bool:
            if not self._lag.tells_reporters and self._traffic.has_told_a_reporter:
                self._lag.tells_reporters = True
            if self._lag.tells_reporters is False:
                self._traffic.excuse_reporters()
            is_busy = self.retries or any(each.is_closing for each in self._connections)
            return self._traffic.is_settled and not is_busy

        # After a hook, an answer or an event may be meant not to come.
        seconds = self._lag.quiet if self._gateways.hooks.is_disturbing else self._lag.patience
        if not await self._until(is_settled, seconds):
            await self._round_trips()
            if self._lag.tells_reporters is None and self._traffic.excuse_reporters():
                self._lag.tells_reporters = False
            self._traffic.stop_expecting()

    def stop_expecting(self) -> None:
        self._traffic.stop_expecting()

    async def wait_quiet(self, since: float) -> None:
        since = min(since, self._traffic.last_cause)
        await self._until(lambda: False, since + self._lag.quiet - time.monotonic())
        await self._round_trips()

    async def _round_trips(self) -> None:
        """Wait for two pongs on each connection, by when a slow server has written what was due."""
        for _ in range(2):
            pongs = {each.socket: each.socket.pongs for each in self._connections if each.socket.is_open}
            for socket in pongs:
                socket.ping()

            def have_answered(pongs: dict[WebSocket, int] = pongs) -> bool:
                return all(socket.pongs > had or not socket.is_open for socket, had in pongs.items())

            if not await self._until(have_answered, self._lag.patience):
                self._suspect()
                return

    async def _until(self, holds: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not holds() and not self.failure and (left := deadline - time.monotonic()) > 0:
            await self._activity.next(left, lambda: holds() or self.failure)
        return holds()

    def is_overdue(self, frame: Frame, since: float) -> bool:
        return frame.kind == "event" and not self._traffic.has_cause_after(frame, since)

    def ends_absence(self, frame: Frame, since: float) -> bool:
        return not frame.note and self._traffic.shares_path(frame, since - self._lag.quiet, since)

    async def diagnose(self) -> None:
        await self.settle()
        if self._traffic.unanswered():
            self._suspect()
        if self._probing:
            await self._probing

    def _suspect(self) -> None:
        """Find out whether the whole server is down, so that the case need not wait for its timeouts."""

        async def probe() -> None:
            try:
                await self._gateways.probe()
            except ServerError as error:
                if not self._is_restarting:
                    self._fail(error)

        is_probing = self._probing and not self._probing.done()
        if not (self.failure or self._is_restarting or self._ended or is_probing):
            self._probing = asyncio.create_task(probe())

    def _fail(self, error: ServerError) -> None:
        self.failure = self.failure or error
        self._activity.notify()
        self._case_activity.notify()

    def keep_connections(self) -> bool:
        self._ended, self._events_judged = time.monotonic(), self._traffic.events
        for connection in self._connections:
            connection.is_kept = True
        return True

    async def hears_more(self) -> bool:
        def is_deaf() -> bool:
            return not any(each.socket.is_open for each in self._connections)

        def has_news() -> bool:
            return self._traffic.events > self._events_judged

        left = self._ended + self._lag.listening - time.monotonic()
        await self._until(lambda: has_news() or is_deaf(), left)
        if not has_news():
            return False
        if left > 0:
            await asyncio.sleep(_BURST_SECONDS)
        self._events_judged = self._traffic.events
        return True

    async def undo(self) -> None:
        if self._has_used_hooks:
            await self._gateways.undo()
            self._has_used_hooks = False

    async def close(self) -> None:
        """Drop the connections and undo the case's hooks. Raises `ServerError` if one cannot be undone."""
        for connection in self._connections:
            connection.is_kept = False
            connection.abort()
        if self._probing:
            self._probing.cancel()
        await self.undo()


class _Connection:
    def __init__(
        self,
        socket: WebSocket,
        client: Downstream,
        traffic: Traffic,
        on_activity: Callable[[], None],
        on_loss: Callable[[], None],
    ) -> None:
        self.socket = socket
        self.is_kept = False
        """It stays open after its client has gone."""
        self._client = client
        self._traffic = traffic
        self._on_activity = on_activity
        self._on_loss = on_loss
        self._session = Session()
        traffic.sessions.append(self._session)
        self._pumping = asyncio.create_task(self._pump())
        self._pumping.add_done_callback(lambda _: on_activity())

    @property
    def is_closing(self) -> bool:
        """True until the server has answered our close. It may take the device for online until then."""
        return not (self._session.is_open or self._pumping.done())

    def send(self, text: str) -> None:
        self._traffic.from_client(self._session, text)
        self.socket.send(text)

    def abort(self) -> None:
        if not self.is_kept:
            self._session.is_open = False
            self.socket.abort()

    def _receive(self, text: str) -> None:
        if self.is_kept and self._traffic.is_of_another_case(text):
            return  # That case listens too, and a rerun of this one would not show it.
        self._traffic.from_server(self._session, text)
        self._client.send(text)
        self._on_activity()

    async def _pump(self) -> None:
        await self.socket.pump(self._receive, self._on_activity)
        if self._session.is_open:
            self._session.is_open = False
            self._on_loss()
            self._client.close(self.socket.closing)
