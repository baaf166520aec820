"""Smaller histories to try in place of one that fails."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from readproof.explore.history import (
    DEVICES,
    SENDERS,
    TOPICS,
    Burst,
    History,
    Move,
    Overtake,
    Reconnect,
    Report,
    other_device,
    picks_of,
)

_PLAINEST = {
    "place": next(iter(SENDERS)),
    "topic": TOPICS[0],
    "gap": None,
    "way": "disconnect",
    "letter": "a",
    "keeps_aid": True,
    **dict.fromkeys(
        [
            "is_targeted",
            "loses_event",
            "names_group",
            "is_abrupt",
            "is_for_another_owner",
            "is_backlog",
            "is_crossed",
        ],
        False,
    ),
}
_MOST_MOVES_FOR_PAIRS = 10


def simplifications(history: History) -> Iterator[History]:
    return (each for each in _candidates(history) if each != history)


def _candidates(history: History) -> Iterator[History]:
    for kind in dict.fromkeys(map(type, history)):
        yield tuple(move for move in history if not isinstance(move, kind))
    size = len(history) // 2
    while size:
        yield from (history[:at] + history[at + size :] for at in reversed(range(0, len(history), size)))
        size //= 2
    for name, value in [("device", DEVICES[0]), *_PLAINEST.items()]:
        yield tuple(_with(move, name, value) for move in history)
    for at, move in enumerate(history):
        yield from ((*history[:at], plainer, *history[at + 1 :]) for plainer in _plainer_moves(move))
        yield from ((*history[:at], *parts, *history[at + 1 :]) for parts in _parts_of(move))
    for pair in combinations(range(len(history)), 2) if len(history) <= _MOST_MOVES_FOR_PAIRS else ():
        yield tuple(move for at, move in enumerate(history) if at not in pair)


def _plainer_moves(move: Move) -> Iterator[Move]:
    if picks := picks_of(move):
        yield from (_with(move, "picks", fewer) for fewer in combinations(picks, len(picks) - 1))
    yield from (_with(move, name, value) for name, value in _PLAINEST.items())


def _parts_of(move: Move) -> Iterator[History]:
    """What a move does besides its disturbance, which may be all that the failure needs."""
    if isinstance(move, Burst | Overtake | Reconnect) and move.picks:
        yield (Report(other_device(move.device), move.picks, loses_event=False),)
    if isinstance(move, Reconnect) and move.way == "cut-catch-up":
        yield (replace(move, way="disconnect"), Reconnect(move.device, "disconnect", ()))


def _with(part: Any, name: str, value: object) -> Any:
    if hasattr(part, name):
        return replace(part, **{name: value})
    return (
        replace(part, picks=tuple(_with(pick, name, value) for pick in part.picks))
        if hasattr(part, "picks")
        else part
    )
