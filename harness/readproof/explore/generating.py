"""Drawing histories at random. A seed gives the same ones on every machine."""

from collections.abc import Callable, Collection, Sequence
from random import Random
from typing import TypeVar

from readproof.explore import history as moves
from readproof.explore.history import (
    ABROAD,
    AUTOMATIC_WAYS,
    DEVICES,
    EXPIRIES,
    GROUPS,
    SENDERS,
    TOPICS,
    History,
    Move,
    Pick,
)

MOVES = 24
_ID_LETTERS = ("a", "Z", "\ue000", "\U0001f600")
_WAYS = (*["disconnect", "cut-catch-up"] * 2, *AUTOMATIC_WAYS)
_PARTS: dict[str, Collection[str]] = {
    "federation": ABROAD,
    "groups": GROUPS,
    "reconnects": AUTOMATIC_WAYS,
    "expiry": EXPIRIES,
}
"""The places and the ways of being away that go when a feature is left out."""

T = TypeVar("T")


def generate(seed: int, number: int, without: Collection[str]) -> History:
    generator = _Generator(Random(f"{seed}/{number}"), without)
    return generator.history()


class _Generator:
    """Each history has only some of the places and moves, so that those it has meet often."""

    def __init__(self, random: Random, without: Collection[str]) -> None:
        self._random = random
        self._without = without
        left_out = {each for feature in without for each in _PARTS.get(feature, ())}
        places = [place for place in SENDERS if place not in left_out]
        self._ways = [way for way in _WAYS if way not in left_out]
        self._places = [self._one_of(places) for _ in range(3)]
        self._topics = [TOPICS[0], TOPICS[0], self._one_of(TOPICS), self._one_of(TOPICS)]
        gaps = [1, 1, 1, 0, 0, 90, 2**31, *([] if "large-integers" in without else [2**53])]
        self._gaps: Sequence[int | None] = gaps if self._chance(0.3) and "orders" not in without else [None]

    def history(self) -> History:
        device, chance = self._device, self._chance
        groups = [place for place in self._places if place in GROUPS]
        usual: list[Callable[[], Move]] = [
            *[lambda: moves.Report(device(), self._picks(), chance(0.2))] * 3,
            lambda: moves.Reconnect(device(), self._one_of(self._ways), self._picks()),
            lambda: moves.Replay(device(), self._one_of([1, 1, 2, 3, 4]), chance(0.2)),
            self._query,
        ]
        optional: list[tuple[str, Callable[[], Move]]] = [
            ("", lambda: moves.Post(device(), self._picks(), chance(0.1))),
            ("", lambda: moves.Burst(device(), self._picks())),
            ("", lambda: moves.Overtake(device(), self._picks())),
            ("", lambda: moves.Toggle(device(), chance(0.5))),
            ("restarts", lambda: moves.Restart(device())),
            ("switches", lambda: moves.Switch(device(), chance(0.4))),
            ("unread", lambda: moves.Count(device())),
            *([("", lambda: moves.Membership(self._one_of(groups)))] if groups else []),
        ]
        kinds = usual + [kind for feature, kind in optional if chance(0.6) and feature not in self._without]
        return tuple(self._one_of(kinds)() for _ in range(MOVES))

    def _query(self) -> Move:
        place, topic = self._one_of(self._places), self._one_of(self._topics) * self._chance(0.5)
        return moves.Query(self._device(), place, topic, self._chance(0.5), self._chance(0.3))

    def _picks(self) -> tuple[Pick, ...]:
        return tuple(
            Pick(
                self._one_of(self._places),
                self._one_of(self._topics),
                self._one_of([0, 0, 0, 0, 1, 1, 2, 3, -1]),
                self._chance(0.2),
                self._one_of(self._gaps),
                self._one_of(_ID_LETTERS),
            )
            for _ in range(self._one_of([1, 1, 2, 3]))
        )

    def _device(self) -> str:
        return self._one_of(DEVICES)

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _one_of(self, choices: Sequence[T]) -> T:
        """Only `random()` is promised to stay the same between versions of Python."""
        return choices[int(self._random.random() * len(choices))]
