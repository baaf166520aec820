"""Users outside any case, who find out over the wire what state a server is in."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from readproof.activity import ActivitySignal
from readproof.agents.in_process import CallRefusedError
from readproof.engine.server import ServerError
from readproof.pki import Credential
from readproof.profiles.aun.raw_client import DialGateway, RawClient
from readproof.profiles.aun.reference.rpc import domain_of
from readproof.values import Json, JsonObject, text_at, to_json

DEVICE_ID = "probe"
SCOPES = ("p2p", "group")
DIRECTIONS = ("outward", "inward")
"""The kinds of conversation that cross the link: from the first domain, and to it."""


class ProbeError(Exception):
    """The server refused a call, did not answer it, or gave an answer of the wrong shape."""


@asynccontextmanager
async def within(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (TimeoutError, CallRefusedError, ServerError, LookupError, TypeError) as error:
        raise ProbeError from error


class User:
    """A new user with one device."""

    client: RawClient

    def __init__(self, credential: Credential, dial: DialGateway, seconds: float) -> None:
        self.aid = credential.name
        self.device = {"aid": self.aid, "device_id": DEVICE_ID}
        self.token = ""
        self._credential = credential
        self._dial = dial
        self._seconds = seconds
        self._events: list[tuple[str, Json]] = []
        self._activity = ActivitySignal()

    async def connect(self, token: str = "", **capabilities: bool) -> None:
        """Open a new connection. Without a token, log in first."""
        self.leave()
        async with within(self._seconds):
            self.client = RawClient(await self._dial(domain_of(self.aid)), self._note)
            await self.client.challenge
            self.token = token or await self.client.log_in(self._credential)
            options = {"slot": "default", "connection": "long"}
            await self.client.start_session(self.token, DEVICE_ID, options, **capabilities)

    def leave(self) -> None:
        if hasattr(self, "client"):
            self.client.socket.abort()

    def _note(self, name: str, params: Json) -> None:
        self._events.append((name, params))
        self._activity.notify()

    async def call(self, method: str, **params: Json) -> JsonObject:
        async with within(self._seconds):
            return {**await self.client.call(method, params)}

    async def event(self, mentioned: str) -> JsonObject:
        """Wait for an event that holds this text, and return its params."""
        async with within(self._seconds):
            while not (found := [params for _, params in self._events if mentioned in to_json(params)]):
                await self._activity.next(self._seconds)
            return {**found[0]}


@dataclass
class Conversation:
    sender: User
    reader: User
    group: JsonObject
    """`{group_id}`, or nothing for P2P."""

    @property
    def service(self) -> str:
        return "group" if self.group else "message"

    @property
    def source(self) -> JsonObject:
        """The params that name this conversation in a pull or an acknowledgement."""
        return self.group or {"cursor_scope": "peer", "sender_aid": self.sender.aid}

    async def send(self, text: str = "hello") -> JsonObject:
        to, payload = self.group or {"to": self.reader.aid}, {"type": "text", "text": text}
        result = await self.sender.call(f"{self.service}.send", **to, payload=payload)
        if not text_at(sent := result.get("message", result), "message_id"):
            raise ProbeError
        return dict(sent)

    async def deliver(self) -> JsonObject:
        """Send a message, and return the notice that the reader gets of it."""
        return await self.reader.event((await self.send())["message_id"])

    async def report(self, message_id: str = "") -> str:
        """Report a message, by default a new one, as read under a new topic. Returns the topic."""
        topic, message_id = fresh_name(), message_id or (await self.send())["message_id"]
        position = {**self.group, "topic_key": topic, "last_read_message_id": message_id}
        await self.reader.call(f"{self.service}.read", **position)
        return topic

    async def announce(self) -> JsonObject:
        """Make a report, and return the event that tells of it."""
        return await self.reader.event(await self.report())

    async def state(self, topic: str) -> JsonObject:
        """The topic's stored position, or nothing if it has none."""
        match await self.reader.call(f"{self.service}.read_state", **self.group, topic_key=topic):
            case {"states": [{"last_read_message_id": str(), "topic_key": key} as state]} if key == topic:
                return dict(state)
        return {}


@dataclass
class Probe:
    dial: DialGateway
    register: Callable[[str], Awaitable[Credential]]
    domains: Sequence[str]
    seconds: float

    def __post_init__(self) -> None:
        self._users: list[User] = []

    async def user(self, domain: str) -> User:
        async with within(self.seconds):
            user = User(await self.register(f"{fresh_name()}.{domain}"), self.dial, self.seconds)
        self._users.append(user)
        await user.connect()
        return user

    async def conversation(self, kind: str, domain: str) -> Conversation:
        """`kind` is one of `SCOPES` or `DIRECTIONS`."""
        homes = {"outward": self.domains, "inward": self.domains[::-1]}.get(kind, (domain, domain))
        if len(homes) < len(DIRECTIONS):
            raise ProbeError
        sender, reader = [await self.user(home) for home in homes]
        if kind != "group":
            return Conversation(sender, reader, {})
        created = await sender.call("group.create", name=fresh_name())
        group_id = text_at(created, "group", "group_id") or text_at(created, "group", "group_aid")
        await sender.call("group.add_member", group_id=group_id, aid=reader.aid)
        return Conversation(sender, reader, {"group_id": group_id})

    def close(self) -> None:
        while self._users:
            self._users.pop().leave()


def fresh_name() -> str:
    return f"probe-{secrets.token_hex(6)}"
