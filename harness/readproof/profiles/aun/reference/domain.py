"""One AUN domain: a gateway in front of its auth, message and group services."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from readproof.pki import Authority
from readproof.profiles.aun.reference.auth import Auth
from readproof.profiles.aun.reference.events import Events
from readproof.profiles.aun.reference.federation import Federation
from readproof.profiles.aun.reference.group_messages import GroupMessages
from readproof.profiles.aun.reference.group_routing import GroupRouting
from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.handshake import Handshake
from readproof.profiles.aun.reference.keys import Keys
from readproof.profiles.aun.reference.ledger import Ledger
from readproof.profiles.aun.reference.link import Link
from readproof.profiles.aun.reference.messages import Messages
from readproof.profiles.aun.reference.monitoring import Monitor
from readproof.profiles.aun.reference.notices import Notices
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.presence import Presence
from readproof.profiles.aun.reference.read_calls import ReadCalls
from readproof.profiles.aun.reference.recalls import Recalls
from readproof.profiles.aun.reference.rpc import (
    Caller,
    Clock,
    Code,
    RpcError,
    answer,
    notification,
    parse,
    refusal,
)
from readproof.profiles.aun.reference.sessions import Close, Connection, Send, Sessions
from readproof.profiles.aun.reference.store import Store
from readproof.profiles.aun.reference.tasks import Tasks
from readproof.values import Json, JsonObject


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Domain:
    def __init__(
        self,
        name: str,
        authority: Authority,
        store: Store,
        peers: Sequence[str] = (),
        clock: Clock = wall_clock,
    ) -> None:
        self.name = name
        self.authority = authority
        self.store = store
        self.clock = clock
        self.on_crash: Callable[[BaseException], None] = lambda _: None
        self.tasks = Tasks(self._crashed)
        self.monitor = Monitor()
        self.sessions = Sessions()
        self.peers = Peers(name, peers, store, self.tasks)
        self.auth = Auth(name, authority, store, clock)
        self.handshake = Handshake(store, self.auth, self.sessions, self.tasks, clock)
        self.events = Events(self.sessions, self.peers, self.monitor)
        self.notices = Notices(self.sessions, self.peers)
        messages = Messages(store, self.notices, self.peers, clock)
        groups = Groups(name, store, self.notices, clock)
        keys = Keys(store, groups, self.peers)
        ledger = Ledger(store, groups, self.events, self.monitor, clock)
        self.read_calls = ReadCalls(groups, ledger, self.peers, self.monitor)
        group_messages = GroupMessages(groups, self.notices, clock)
        hosted = groups.hosted_methods() | group_messages.hosted_methods() | keys.hosted_methods()
        recalls, presence = Recalls(messages, groups, clock), Presence(self.sessions, groups, self.peers)
        hosted |= {"group.recall": recalls.recall_in_group, "group.get_online_members": presence.of_group}
        self.routing = GroupRouting(groups, hosted, self.peers)
        from_abroad = hosted | self.read_calls.hosted_methods()
        from_abroad |= {"message.send": messages.send, "message.recall": recalls.recall}
        self.federation = Federation(from_abroad, groups, keys, self.events, self.notices)
        self.open_methods = self.auth.methods() | {"meta.ping": self.ping}
        self.methods = (
            messages.methods() | keys.methods() | self.routing.methods() | self.read_calls.methods()
        )
        self.methods |= {"message.recall": recalls.recall, "message.query_online": presence.query}

    def accept(self, send: Send, close: Close) -> Connection:
        connection = Connection(send, close)
        send(notification("challenge", self.handshake.challenge(connection)))
        return connection

    def receive(self, connection: Connection, text: str) -> None:
        """Calls overlap: one that waits for storage or another domain holds up no other."""
        self.tasks.spawn(self._respond(connection, text))

    def forget(self, connection: Connection) -> None:
        self.sessions.forget(connection)

    def open_link(self, peer: str, send: Send) -> Link:
        """Whoever opens the link vouches that `peer` is at its other end."""
        link = Link(send, partial(self.federation.serve, peer), self.tasks)
        self.peers.link_up(peer, link)
        return link

    async def dispatch(self, connection: Connection, method: str, params: JsonObject) -> Json:
        if method in self.open_methods:
            return self.open_methods[method](params)
        if method == "auth.connect":
            welcome = self.handshake.connect(connection, params)
            self.tasks.spawn(self.hint_at_unread(connection))
            return welcome
        caller = self.caller_of(connection, method, params)
        if method == "meta.status":
            session = {"aid": caller.aid, "role": "agent", "connected_at": connection.connected_at}
            return {"mode": "gateway", "protocol_version": "1.0", **session}
        if method not in self.methods:
            raise RpcError(Code.METHOD_NOT_FOUND, "Method not found")
        if method == "group.list_my" and not connection.has_listed_groups:
            connection.has_listed_groups = True
            self.tasks.spawn(self.repeat_group_hints(connection, caller))
        return await self.methods[method](caller, params)

    def caller_of(self, connection: Connection, method: str, params: JsonObject) -> Caller:
        """The caller is the connection's identity, whatever the params say."""
        if connection.caller is None:
            raise RpcError(Code.UNAUTHENTICATED, "not authenticated")
        return connection.caller

    def ping(self, params: JsonObject) -> JsonObject:
        return {"pong": True, "timestamp": self.clock() // 1000}

    async def hint_at_unread(self, connection: Connection) -> None:
        """Tell a device that has come online where it has unacknowledged messages."""
        if (caller := connection.caller) and not connection.is_short:
            self.notices.hint_at_peers(connection, self.store.inbox(caller))
            self.notices.hint_at_groups(connection, await self.routing.memberships(caller))

    async def repeat_group_hints(self, connection: Connection, caller: Caller) -> None:
        """SDKs from before p2p_peer_pull_v1 drop hints until their keys are set up, then list their groups.

        A server's hint may well come that late, so only `first-hint-is-taken` depends on the early one.
        """
        if not connection.is_short and not connection.capabilities.get("p2p_peer_pull_v1"):
            self.notices.hint_at_groups(connection, await self.routing.memberships(caller))

    def disable_read_state(self) -> None:
        """Behave as a server from before the feature."""
        for name in self.read_calls.methods():
            self.methods.pop(name, None)

    def shut_down(self, orderly: bool) -> bool:
        """Stop all work. Returns whether every accepted report was stored."""
        is_clean = orderly and self.store.release_writes()
        self.store.lose_held_writes()
        self.tasks.cancel()
        return is_clean

    def _crashed(self, error: BaseException) -> None:
        self.on_crash(error)

    async def _respond(self, connection: Connection, text: str) -> None:
        try:
            response = await answer(parse(text), partial(self.dispatch, connection))
        except RpcError as error:
            response = refusal(None, error)
        if response:
            connection.send(response)
