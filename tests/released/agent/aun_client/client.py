"""The client: its connection's life cycle, and the catch-up that follows each connect."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any

from aun_client.connection import AunError, Connection, Json
from aun_client.delivery import Delivery
from aun_client.events import Dispatcher, Handler
from aun_client.facades import Facade, GroupFacade
from aun_client.login import Identity, log_in
from aun_client.read_state import Key, ReadState

FIRST_RETRY_SECONDS = 0.02
LONGEST_RETRY_SECONDS = 2.0


class Client:
    def __init__(
        self,
        gateway: str,
        identity: Identity,
        *,
        slot: str = "default",
        background_sync: bool = True,
        short_lived: bool = False,
    ) -> None:
        self.message = Facade(self, "message")
        self.group = GroupFacade(self, "group")
        self.events = Dispatcher()
        self.gateway = gateway
        self.slot = slot
        self.background_sync = background_sync
        self.short_lived = short_lived
        self._connection: Connection | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self.adopt(identity)

    def adopt(self, identity: Identity) -> None:
        self.identity = identity
        self.memory = ReadState(identity.aid)
        self.delivery = Delivery(self.emit)
        self._token = ""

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

    async def connect(self) -> None:
        """Returns once authenticated. `read_state_sync` says when the catch-up is done."""
        memory = self.memory
        connection = await Connection.open(
            self.gateway, lambda *event: self.on_event(memory, connection, *event)
        )
        try:
            self._token = self._token or await log_in(connection, self.identity)
            await connection.call("auth.connect", self._session_request(connection.nonce))
        except BaseException:
            await connection.close()
            raise
        self._connection = connection
        self.spawn(self._reconnect_when_lost(connection))
        self.on_connected(connection)

    def on_connected(self, connection: Connection) -> None:
        self.spawn(self.catch_up())
        if self.background_sync:
            self.spawn(self.delivery.fetch_backlog(connection))

    def _session_request(self, nonce: str) -> Json:
        return {
            "nonce": nonce,
            "auth": {"method": "kite_token", "token": self._token},
            "device": {"id": self.identity.device_id, "type": "sdk"},
            "client": {"slot_id": self.slot},
            **({"options": {"kind": "short"}} if self.short_lived else {}),
        }

    async def disconnect(self) -> None:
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
        memory = self.memory
        keys: dict[Key, None] = {}
        errors: list[Json] = []
        for service, filters in list(memory.queries.values()):
            method = f"{service}.read_state"
            try:
                keys |= dict.fromkeys(memory.note_query(service, filters, await self.call(method, filters)))
            except AunError as error:
                errors.append({"method": method, "params": filters, "error": str(error)})
        if self.memory is memory:
            self.report_catch_up(memory, list(keys), errors)

    def report_catch_up(self, memory: ReadState, keys: list[Key], errors: list[Json]) -> None:
        # Read only now: an event may have overtaken an answer while the round went on.
        states = [memory.states[key] for key in keys]
        self.emit("read_state_sync", {"owner_aid": memory.owner, "states": states, "errors": errors})

    def on_event(self, memory: ReadState, connection: Connection, name: str, params: Any) -> None:
        if memory is not self.memory:
            return
        service, _, kind = name.partition(".")
        if kind == "read_changed" and service in ("message", "group") and memory.note_event(service, params):
            self.emit(name, params)
        elif name == "peer.v2.message_received" and self.background_sync:
            self.spawn(self.delivery.fetch_from_peer(connection, params["from_aid"]))
        elif name == "group.v2.message_created" and self.background_sync:
            self.spawn(self.delivery.fetch_from_group(connection, params["group_id"]))

    async def _reconnect_when_lost(self, connection: Connection) -> None:
        await connection.wait_closed()
        self._connection = None
        self.cancel_background_work()
        delay = FIRST_RETRY_SECONDS
        while self._connection is None:
            await asyncio.sleep(delay)
            delay = min(delay * 2, LONGEST_RETRY_SECONDS)
            with contextlib.suppress(AunError):
                await self.connect()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Background work belongs to the connection. What a lost one cuts short, the next one redoes."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and not isinstance(task.exception(), AunError):
                task.result()

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)

    def cancel_background_work(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
