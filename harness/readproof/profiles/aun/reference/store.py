"""All of a domain's durable state. A restart keeps this and nothing else."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from readproof.profiles.aun.reference.rpc import Caller, Code, RpcError
from readproof.values import JsonObject, to_json

# Orders and each device's seqs start far apart, so that mixing them up cannot pass by chance.
FIRST_ORDER = 50_010
ORDER_STRIDE = 10
SEQ_GAP_BETWEEN_DEVICES = 100
FIRST_GROUP_NUMBER = 10_001


class Key(NamedTuple):
    scope: str
    group_id: str
    topic_key: str


class Position(NamedTuple):
    """Compares as AUN ranks positions: Python orders text by code point, as UTF-8 bytes do."""

    order: int
    message_id: str


class Reader(NamedTuple):
    device_id: str
    targeted: bool


@dataclass(frozen=True)
class Record:
    position: Position
    updated_at: int


Records = dict[Reader, Record]


@dataclass(frozen=True)
class Message:
    message_id: str
    sender: Caller
    order: int
    """For a group, its seq."""
    payload: JsonObject
    is_encrypted: bool
    created_at: int
    target: str = ""
    needs_render: bool = True
    recipient: str = ""
    """Only the copy that a P2P message's sender keeps has this."""
    recalls: int = 0
    """For a tombstone, the order of the message that was recalled."""

    @cached_property
    def size(self) -> int:
        return len(to_json(self.payload).encode(errors="surrogatepass"))


@dataclass
class Inbox:
    """One device's P2P deliveries."""

    next_seq: int
    seqs: dict[str, int] = field(default_factory=dict)
    heads: dict[str, int] = field(default_factory=dict)
    acks: dict[str, int] = field(default_factory=dict)
    """By sender, as are the heads."""
    global_ack: int = 0
    prekey: JsonObject = field(default_factory=dict)


@dataclass
class Account:
    cert_pem: str
    inboxes: dict[str, Inbox] = field(default_factory=dict)
    messages: dict[str, Message] = field(default_factory=dict)

    def add_device(self, device_id: str) -> None:
        self.inboxes.setdefault(device_id, Inbox(SEQ_GAP_BETWEEN_DEVICES * (len(self.inboxes) + 1) + 1))


class Grant(NamedTuple):
    """What an access token stands for."""

    aid: str
    expires_at: int


class Member(NamedTuple):
    role: str
    member_type: str
    joined_at: int
    join_seq: int = 0
    """The group's last seq when the member joined. Only later messages are its to see."""
    join_event_seq: int = 0


@dataclass
class Group:
    group_id: str
    name: str
    owner: str
    created_at: int
    visibility: str
    description: str
    members: dict[str, Member] = field(default_factory=dict)
    bans: dict[str, int] = field(default_factory=dict)
    """When each ban ends, in milliseconds; 0 is never."""
    head_seq: int = 0
    messages: dict[str, Message] = field(default_factory=dict)
    events: list[JsonObject] = field(default_factory=list)
    received: defaultdict[str, set[Caller]] = field(default_factory=lambda: defaultdict(set))
    message_acks: dict[Caller, int] = field(default_factory=dict)
    event_acks: dict[Caller, int] = field(default_factory=dict)
    prekeys: dict[Caller, JsonObject] = field(default_factory=dict)
    pullers: dict[tuple[Caller, str], JsonObject] = field(default_factory=dict)
    """What each device and slot said of itself when it last pulled."""
    is_dissolved: bool = False

    def acked_seq(self, caller: Caller) -> int:
        return max(self.message_acks.get(caller, 0), self.members[caller.aid].join_seq)

    def acked_event_seq(self, caller: Caller) -> int:
        return max(self.event_acks.get(caller, 0), self.members[caller.aid].join_event_seq)


@dataclass(eq=False)
class _HeldWrite:
    topics: Collection[str]
    apply: Callable[[], None]
    done: "asyncio.Future[bool]"


class Store:
    def __init__(self) -> None:
        self.accounts: dict[str, Account] = {}
        self.access_tokens: dict[str, Grant] = {}
        self.refresh_tokens: dict[str, str] = {}
        self.groups: dict[str, Group] = {}
        self.records: defaultdict[str, dict[Key, Records]] = defaultdict(dict)
        self.outbox: list[JsonObject] = []
        """Notices of group messages that another domain has yet to confirm."""
        self.next_order = FIRST_ORDER
        self.next_group_number = FIRST_GROUP_NUMBER
        self.holding: set[str] = set()
        self.failing: set[str] = set()
        """Topics whose writes are held or fail; "" stands for all."""
        self._held: list[_HeldWrite] = []

    def account(self, aid: str) -> Account:
        if aid not in self.accounts:
            raise RpcError(Code.FAILED, "no such AID")
        return self.accounts[aid]

    def inbox(self, caller: Caller) -> Inbox:
        return self.accounts[caller.aid].inboxes[caller.device_id]

    async def commit(self, topics: Collection[str], apply: Callable[[], None]) -> None:
        """Make a read-state write durable, or refuse it."""
        if _touches(self.holding, topics):
            write = _HeldWrite(topics, apply, asyncio.get_running_loop().create_future())
            self._held.append(write)
            is_stored = await write.done
        else:
            is_stored = self._write(topics, apply)
        if not is_stored:
            raise RpcError(Code.FAILED, "storage failed")

    def release_writes(self) -> bool:
        """Let the held writes through, and say whether all were stored."""
        held, self._held = self._held, []
        self.holding.clear()
        outcomes = [self._write(write.topics, write.apply) for write in held]
        for write, is_stored in zip(held, outcomes, strict=True):
            if not write.done.done():
                write.done.set_result(is_stored)
        return all(outcomes)

    def lose_held_writes(self) -> None:
        self._held.clear()
        self.holding.clear()

    def _write(self, topics: Collection[str], apply: Callable[[], None]) -> bool:
        if _touches(self.failing, topics):
            return False
        apply()
        return True


def _touches(selected: set[str], topics: Collection[str]) -> bool:
    return "" in selected or not selected.isdisjoint(topics)
