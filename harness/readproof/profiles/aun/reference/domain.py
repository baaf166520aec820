"""One AUN domain: a gateway in front of its message and group services."""

import asyncio
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Coroutine, Sequence
from functools import partial

from readproof.pki import Authority
from readproof.profiles.aun.reference.auth import Auth
from readproof.profiles.aun.reference.events import Events
from readproof.profiles.aun.reference.federation import Federation
from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.ledger import Ledger
from readproof.profiles.aun.reference.messages import Messages
from readproof.profiles.aun.reference.part import Connection, Send
from readproof.profiles.aun.reference.read_calls import COUNTERS, ReadCalls
from readproof.profiles.aun.reference.read_params import ReadParams
from readproof.profiles.aun.reference.rpc import Caller, Code, RpcError, answer, notification, parse, refusal
from readproof.profiles.aun.reference.store import Store
from readproof.values import Json, JsonObject

_LOG_LINES = 1000


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Domain:
    def __init__(
        self,
        name: str,
        authority: Authority,
        store: Store,
        peers: Sequence[str] = (),
        clock: Callable[[], int] = wall_clock,
    ) -> None:
        self.name = name
        self.authority = authority
        self.store = store
        self.peers = peers
        self.clock = clock
        self.on_crash: Callable[[BaseException], None] = lambda _: None
        self.online: defaultdict[str, list[Connection]] = defaultdict(list)
        self.log: deque[str] = deque(maxlen=_LOG_LINES)
        self.counters = {scope: Counter(dict.fromkeys(COUNTERS, 0)) for scope in ("p2p", "group")}
        self.auth = Auth(self)
        self.events = Events(self)
        self.federation = Federation(self)
        self.groups = Groups(self)
        self.ledger = Ledger(self)
        self.messages = Messages(self)
        self.read_calls = ReadCalls(self)
        self.read_params = ReadParams(self)
        self.open_methods = self.auth.open_methods()
        self.methods = self.messages.methods() | self.groups.methods() | self.read_calls.methods()
        self._tasks: set[asyncio.Task[None]] = set()

    def accept(self, send: Send) -> Connection:
        connection = Connection(send)
        send(notification("challenge", {"nonce": connection.nonce}))
        return connection

    def receive(self, connection: Connection, text: str) -> None:
        """Calls overlap: one that waits for storage or another domain holds up no other."""
        self.spawn(self._respond(connection, text))

    def forget(self, connection: Connection) -> None:
        if connection.caller and connection in self.online[connection.caller.aid]:
            self.online[connection.caller.aid].remove(connection)

    async def dispatch(self, connection: Connection, method: str, params: JsonObject) -> Json:
        if method in self.open_methods:
            return self.open_methods[method](connection, params)
        caller = self.caller_of(connection, method, params)
        if method not in self.methods:
            raise RpcError(Code.METHOD_NOT_FOUND, "Method not found")
        return await self.methods[method](caller, params)

    def caller_of(self, connection: Connection, method: str, params: JsonObject) -> Caller:
        """The connection alone says who is calling."""
        if connection.caller is None:
            raise RpcError(Code.UNAUTHENTICATED, "not authenticated")
        return connection.caller

    def disable_read_state(self) -> None:
        """Behave as a server from before the feature."""
        for name in self.read_calls.methods():
            self.methods.pop(name, None)

    def shut_down(self, orderly: bool) -> bool:
        """Stop all work. Returns whether every accepted report was stored."""
        is_clean = orderly and self.store.release_writes()
        self.store.lose_held_writes()
        for task in self._tasks:
            task.cancel()
        return is_clean

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.on_crash(error)

    async def _respond(self, connection: Connection, text: str) -> None:
        try:
            response = await answer(parse(text), partial(self.dispatch, connection))
        except RpcError as error:
            response = refusal(None, error)
        if response:
            connection.send(response)
