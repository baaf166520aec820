"""Telling traffic that brings a case forward, which extends a wait, from heartbeats and retries."""

from collections.abc import Hashable, Iterator, Sequence

from readproof.agents.protocol import AppEvent
from readproof.catalogue.names import is_listed
from readproof.values import Json, to_json
from readproof.wire.tap import Tap

_VOLATILE = ("_at", "time", "timestamp", "nonce", "cursor")
_MOST_CLOSINGS = 3
"""An SDK that has lost more connections in one wait is going round in circles."""

RETRIED = "retried"
"""The note of a frame that says that the proxy is waiting out a server's rate limit."""

Heard = tuple[float, str, AppEvent]
"""When, by the tap's clock, which device's application got an event."""


class Progress:
    """Follows one wait. Only a result or an event counts, and only the first time that it comes."""

    def __init__(self, tap: Tap, heard: Sequence[Heard], housekeeping: Sequence[str]) -> None:
        self._tap = tap
        self._heard = heard
        self._housekeeping = housekeeping
        self._frames_read, self._events_read = len(tap.frames), len(heard)
        self._seen: set[Hashable] = set()
        self._latest = tap.now()
        self._closings = 0

    def latest(self) -> float:
        """When the wait began or last saw progress, by the tap's clock."""
        for at, what in self._arrivals():
            if what not in self._seen:
                self._seen.add(what)
                self._latest = max(self._latest, at)
        self._frames_read, self._events_read = len(self._tap.frames), len(self._heard)
        return self._latest

    def _arrivals(self) -> Iterator[tuple[float, Hashable]]:
        for frame in self._tap.frames[self._frames_read :]:
            is_news = frame.kind == "event" or (frame.kind == "response" and "result" in frame.view)
            if frame.note == RETRIED:
                yield frame.at, frame.number
            self._closings += frame.kind == "other" and not frame.note
            if is_news and self._closings <= _MOST_CLOSINGS and not is_listed(frame.name, self._housekeeping):
                yield frame.at, (frame.party, frame.kind, frame.name, _essence(frame.view.get("params")))
        for at, party, event in self._heard[self._events_read :] if self._closings <= _MOST_CLOSINGS else ():
            yield at, (party, event.handler, _essence(event.data))


def _essence(value: Json) -> str:
    """A retry may differ from the first try in its times."""
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if not key.endswith(_VOLATILE)}
    return to_json(value)
