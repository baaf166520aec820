"""What can happen in a history. Any sequence is valid: a move that does not apply is passed over."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from hypothesis import strategies as st

DEVICES = ("phone", "laptop")
PLACES = ("bob", "team", "dave", "club")
"""Where a message comes from: a peer or a group, in the same domain and then in the other."""
TOPICS = ("inbox", "work", "Inbox", " inbox", "caf\u00e9", "cafe\u0301")
ID_LETTERS = ("a", "Z", "\ue000", "\U0001f600")


@dataclass(frozen=True)
class Pick:
    """A message to report: `age` 0 is a new one, others count back, and -1 was never sent."""

    topic: str
    age: int
    gap: int
    """How far a new message's order is beyond the last; 0 makes a tie."""
    letter: str
    is_targeted: bool


@dataclass(frozen=True)
class Report:
    device: str
    place: str
    picks: tuple[Pick, ...]
    loses_event: bool
    """The other device's event is dropped on its way."""


@dataclass(frozen=True)
class Query:
    device: str
    place: str
    topic: str
    names_group: bool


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
    device: str


@dataclass(frozen=True)
class Switch:
    device: str
    keeps_aid: bool


@dataclass(frozen=True)
class Membership:
    """Alice is removed from a group, or added again."""

    group: str


Move = Report | Query | Replay | Toggle | Reconnect | Switch | Membership
History = tuple[Move, ...]


def histories(without: Collection[str]) -> st.SearchStrategy[History]:
    device, flag = st.sampled_from(DEVICES), st.booleans()
    rarely = st.sampled_from([False, False, False, True])
    places = PLACES[:2] if "federation" in without else PLACES
    place, topic = st.sampled_from([*PLACES[:2], *places]), st.sampled_from([*TOPICS[:2] * 3, *TOPICS])
    gaps = [1, 1, 1, 0, 0, 90, 2**31, *([] if "large-integers" in without else [2**53])]
    ages = st.sampled_from([0, 0, 0, 1, 2, 3, -1])
    pick = st.builds(Pick, topic, ages, st.sampled_from(gaps), st.sampled_from(ID_LETTERS), rarely)
    picks = st.lists(pick, min_size=1, max_size=3, unique_by=lambda each: each.topic).map(tuple)
    report = st.builds(Report, device, place, picks, rarely)
    moves: list[st.SearchStrategy[Move]] = [
        report,
        report.map(lambda move: move),  # A strategy of its own, so that reports come twice as often.
        st.builds(Query, device, place, st.just("") | topic, flag),
        st.builds(Replay, device, st.integers(1, 4), rarely),
        st.builds(Reconnect, device),
        st.builds(Toggle, device, flag),
        st.builds(Membership, st.sampled_from(places[1::2])),
        *([] if "switches" in without else [st.builds(Switch, device, flag)]),
    ]
    # Lists of lists run longer than Hypothesis makes one list, and shrink as well.
    return st.lists(st.lists(st.one_of(moves), min_size=1), min_size=1, max_size=8).map(
        lambda instances: tuple(chain(*instances))
    )
