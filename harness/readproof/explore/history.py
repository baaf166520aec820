"""What can happen in a history. Any sequence is valid: a move that does not apply is passed over."""

from dataclasses import dataclass

DEVICES = ("phone", "laptop")
SENDERS = {"bob": "bob", "team": "bob", "erin": "erin", "crew": "erin", "dave": "dave", "club": "dave"}
"""Where a message can come from, which is a peer or a group, and who sends it there."""
GROUPS = ("team", "crew", "club")
ABROAD = ("dave", "club")
TOPICS = ("inbox", "work", "Inbox", " inbox", "caf\u00e9", "cafe\u0301")

OUTAGES = ("upgrade", "handshake", "flapping")
EXPIRIES = {"expired-token": ("access_token",), "expired-login": ("access_token", "refresh_token")}
AUTOMATIC_WAYS = ("drop", *OUTAGES, *EXPIRIES)
"""Ways of being away from which the SDK has to come back by itself."""


@dataclass(frozen=True)
class Pick:
    """A message: `age` 0 is a new one, others count back, and -1 was never sent."""

    place: str
    topic: str
    age: int
    is_targeted: bool
    gap: int | None
    """How far a new message's order is beyond the last; 0 makes a tie. None leaves it to the server."""
    letter: str
    """How its id starts, if the history sets orders."""


@dataclass(frozen=True)
class Post:
    """Messages for the device's user, which nobody reports yet."""

    device: str
    picks: tuple[Pick, ...]
    is_backlog: bool


@dataclass(frozen=True)
class Report:
    device: str
    picks: tuple[Pick, ...]
    loses_event: bool
    """One device's event is dropped on its way."""


@dataclass(frozen=True)
class Burst:
    """The other device reports the picks one by one, while a handler of this one is busy."""

    device: str
    picks: tuple[Pick, ...]


@dataclass(frozen=True)
class Query:
    device: str
    place: str
    topic: str
    names_group: bool
    is_crossed: bool
    """A second query is answered first."""


@dataclass(frozen=True)
class Overtake:
    """The other device reports, and its events overtake the answer to this one's query."""

    device: str
    picks: tuple[Pick, ...]


@dataclass(frozen=True)
class Replay:
    """An earlier event arrives again, late."""

    device: str
    age: int
    is_for_another_owner: bool


@dataclass(frozen=True)
class Toggle:
    """An online device goes away, and an offline one comes back."""

    device: str
    is_abrupt: bool


@dataclass(frozen=True)
class Reconnect:
    """The device is away while the other one reports the picks."""

    device: str
    way: str
    """`disconnect`, `cut-catch-up` or an automatic one."""
    picks: tuple[Pick, ...]


@dataclass(frozen=True)
class Restart:
    device: str


@dataclass(frozen=True)
class Switch:
    device: str
    keeps_aid: bool


@dataclass(frozen=True)
class Membership:
    """Alice is removed from a group, or added again."""

    group: str


@dataclass(frozen=True)
class Count:
    """The device's unread counts are checked. A history that has this move also checks them at its end."""

    device: str


Move = (
    Post
    | Report
    | Burst
    | Query
    | Overtake
    | Replay
    | Toggle
    | Reconnect
    | Restart
    | Switch
    | Membership
    | Count
)
History = tuple[Move, ...]


def picks_of(move: Move) -> tuple[Pick, ...]:
    return getattr(move, "picks", ())


def other_device(device: str) -> str:
    return DEVICES[1 - DEVICES.index(device)]
