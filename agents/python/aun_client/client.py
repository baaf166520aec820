"""The client: its connection's life cycle, and the catch-up that follows each connect."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from typing import Any

from aun_client.connection import AunError, Connection, Json
from aun_client.delivery import Delivery
from aun_client.events import Dispatcher, Handler
from aun_client.facades import Facade, GroupFacade
from aun_client.login import Identity, Tokens
from aun_client.read_state import Key, ReadState
from aun_client.session import Options, Sessions
from aun_client.trust import Trust

CONNECT_SECONDS = 30.0
FIRST_RETRY_SECONDS = 0.02
STABLE_SECONDS = 1.0


class Client:
    def __init__(self, identity: Identity, options: Options) -> None:
        self.message = Facade(self, "message")
        self.group = GroupFacade(self, "group")
        self.events = Dispatcher()
        self.options = options
        # A short connection is for calls alone. Messages are left to the device's long one.
        self.background_sync = options.background_sync and not options.short_lived
        self._trust = Trust(options.gateway, options.root_ca_pem)
        self._connection: Connection | None = None
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._tasks: set[asyncio.Task[None]] = set()
        self.adopt(identity)

    def adopt(self, identity: Identity) -> None:
        self.identity = identity
        self.memory = ReadState(identity.aid)
        self.delivery = Delivery(self.emit, self.events.drain)
        self.sessions = Sessions(Tokens(identity, self._trust), self.options)

    def on(self, event: str, handler: Handler) -> Callable[[], None]:
        """Returns the function that unsubscribes."""
        return self.events.subscribe(event, handler)

    def emit(self, event: str, data: Json) -> None:
        memory = self.memory
        self.events.emit(event, data, still_valid=lambda: self.memory is memory)

    async def call(self, method: str, params: Json) -> Any:
        if self._connection is None:
            raise AunError("not connected")
        return await self._connection.call(method, params)

    async def connect(self, seconds: float = CONNECT_SECONDS) -> None:
        """Returns once authenticated. `read_state_sync` says when the catch-up is done."""
        if self._connection:
            raise AunError("already connected")
        self.cancel_background_work()  # An earlier login that went on could evict this one.
        login = self.spawn(self.log_in(seconds))
        await asyncio.wait([login])
        if login.cancelled():
            raise AunError("a disconnect or another connect took over")
        login.result()

    async def log_in(self, seconds: float) -> None:
        memory = self.memory
        connection = await self.sessions.open(lambda *event: self.on_event(memory, *event), seconds)
        self._connection = connection
        self.spawn(self._reconnect_when_lost(connection))
        self.spawn(self.sessions.keep_alive(connection))
        self.on_connected(connection)

    def on_connected(self, connection: Connection) -> None:
        self.spawn(self.catch_up())
        if self.background_sync:
            self.spawn(self.delivery.fetch_from_peers(connection))
            self.spawn(self.delivery.fetch_from_groups(connection))

    async def disconnect(self) -> None:
        self._retry_seconds = FIRST_RETRY_SECONDS
        self.cancel_background_work()
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def switch_identity(self, identity: Identity) -> None:
        """Leaves the client disconnected. Subscriptions stay; all else is forgotten."""
        self.adopt(identity)
        await self.disconnect()

    async def close(self) -> None:
        self.events.close()
        await self.disconnect()

    async def catch_up(self) -> None:
        """Reruns the registered queries. A round that loses its connection is left to the next one."""
        memory, connection = self.memory, self._connection
        keys: dict[Key, None] = {}
        errors: list[Json] = []
        for service, filters in list(memory.queries.values()):
            method = f"{service}.read_state"
            try:
                keys |= dict.fromkeys(memory.note_query(service, filters, await self.call(method, filters)))
            except (AunError, AttributeError, LookupError, TypeError) as error:  # Or a malformed answer.
                errors.append({"method": method, "params": filters, "error": str(error)})
        if self.memory is memory and connection and connection.is_open:
            self.report_catch_up(memory, list(keys), errors)

    def report_catch_up(self, memory: ReadState, keys: list[Key], errors: list[Json]) -> None:
        # The states are read last, because an event may have overtaken an answer during the round.
        states = [memory.states[key] for key in keys]
        self.emit("read_state_sync", {"owner_aid": memory.owner, "states": states, "errors": errors})

    def on_event(self, memory: ReadState, connection: Connection, name: str, params: Any) -> None:
        if memory is not self.memory:
            return
        service, _, kind = name.partition(".")
        if kind == "read_changed" and service in ("message", "group") and memory.note_event(service, params):
            self.emit(name, params)
        elif self.background_sync and isinstance(params, dict):
            if name in ("message.received", "peer.v2.message_received"):
                self.spawn(self.delivery.on_peer_notice(connection, params))
            elif name in ("group.message_created", "group.v2.message_created", "group.message_recalled"):
                self.spawn(self.delivery.fetch_from_group(connection, params))

    async def _reconnect_when_lost(self, connection: Connection) -> None:
        """A connection that is lost soon after it opened counts as another failed attempt."""
        opened_at = time.monotonic()
        await connection.wait_closed()
        self._connection = None
        self.cancel_background_work()
        if time.monotonic() - opened_at > STABLE_SECONDS:
            self._retry_seconds = FIRST_RETRY_SECONDS
        while self._connection is None:
            await asyncio.sleep(self._retry_seconds)
            self._retry_seconds = min(self._retry_seconds * 2, self.options.longest_retry_seconds)
            with contextlib.suppress(AunError):
                await self.connect(self.options.answer_seconds)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Background work belongs to the connection. What a lost one cuts short, the next one redoes."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and not isinstance(task.exception(), AunError):
                task.result()

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)
        return task

    def cancel_background_work(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
