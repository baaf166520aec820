"""AUN read state from its requirements alone: what the server holds, and what a correct SDK remembers."""

from dataclasses import dataclass, field
from typing import NamedTuple

NEVER_SENT = "never-sent"


class Key(NamedTuple):
    group: str
    """Empty for P2P."""
    topic: str


class Filter(NamedTuple):
    is_group: bool
    group: str
    topic: str

    def admits(self, key: Key) -> bool:
        return (
            self.is_group == bool(key.group)
            and self.group in ("", key.group)
            and self.topic in ("", key.topic)
        )


class Identity(NamedTuple):
    """One identity of one device."""

    user: str
    device: str
    generation: int


@dataclass(frozen=True)
class Message:
    id: str
    order: int
    """If the history leaves orders to the server, only a rank."""
    number: int = 0
    """Its place among all that were sent."""
    recipients: frozenset[Identity] = frozenset()
    is_targeted: bool = False

    def is_past(self, other: "Message | None") -> bool:
        mine = self.order, self.id.encode()
        return self.order > 0 and (other is None or mine > (other.order, other.id.encode()))


UNKNOWN = Message(NEVER_SENT, 0)


@dataclass
class Server:
    records: dict[tuple[Identity, Key, bool], Message] = field(default_factory=dict)
    removed: set[tuple[str, str]] = field(default_factory=set)
    """User and group."""

    def admits(self, user: str, group: str) -> bool:
        return (user, group) not in self.removed

    def shared(self, user: str) -> dict[Key, Message]:
        furthest: dict[Key, Message] = {}
        for (identity, key, is_targeted), message in self.records.items():
            if (
                identity.user == user
                and not is_targeted
                and (key not in furthest or message.is_past(furthest[key]))
            ):
                furthest[key] = message
        return furthest

    def report(self, identity: Identity, key: Key, message: Message) -> tuple[bool, bool]:
        """Whether the device's own record moved, and whether the shared position did."""
        is_news = not message.is_targeted and message.is_past(self.shared(identity.user).get(key))
        slot = identity, key, message.is_targeted
        if has_moved := slot not in self.records or message.is_past(self.records[slot]):
            self.records[slot] = message
        return has_moved, is_news

    def query(self, user: str, wanted: Filter) -> dict[Key, Message] | None:
        """None if it is refused."""
        if not self.admits(user, wanted.group):
            return None
        return {
            key: at
            for key, at in self.shared(user).items()
            if wanted.admits(key) and self.admits(user, key.group)
        }


@dataclass
class Sdk:
    identity: Identity
    is_online: bool = True
    positions: dict[Key, Message] = field(default_factory=dict)
    queries: set[Filter] = field(default_factory=set)
    before_restart: "Sdk | None" = None
    """No document says whether an SDK keeps what it remembers in its folder."""

    def may_know(self, key: Key) -> bool:
        return key in self.positions or bool(self.before_restart and self.before_restart.may_know(key))

    def possible_queries(self) -> set[Filter]:
        return self.queries | (self.before_restart.possible_queries() if self.before_restart else set())

    def register(self, key: Key) -> None:
        self.queries.add(Filter(bool(key.group), *key))

    def hear(self, key: Key, message: Message) -> bool:
        """Whether the application is told."""
        self.register(key)
        if is_news := message.is_past(self.positions.get(key)):
            self.positions[key] = message
        return is_news

    def ask(self, server: Server, wanted: Filter) -> dict[Key, Message] | None:
        """No event here is newer than the server's state, so an answer always replaces the cache."""
        answer = server.query(self.identity.user, wanted)
        if answer is not None:
            self.queries.add(wanted)
            self.positions |= answer
        return answer
