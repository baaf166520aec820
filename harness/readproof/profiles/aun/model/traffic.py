"""The server's side of a history: its sessions, the requests that it got, and what it sent."""

import math
from dataclasses import dataclass, field

from readproof.engine.history import History
from readproof.values import Json, JsonObject, text_at
from readproof.wire.frames import Frame

Device = tuple[str, str]
"""An AID and a device id."""


@dataclass(eq=False)
class Session:
    granted: Frame
    aid: str
    device_id: str
    is_long: bool
    events: list[tuple[Frame, Json]] = field(default_factory=list)
    """Each event with its params, as the server sent it."""

    @property
    def device(self) -> Device:
        return self.aid, self.device_id


@dataclass(eq=False, slots=True)
class Exchange:
    """A request as the server got it, and the response as it sent it. Times are indices of the history."""

    session: Session
    method: str
    """Without the `v2` that SDKs put in some names."""
    params: JsonObject
    request: Frame
    start: int
    end: float = math.inf
    response: Frame | None = None
    result: Json = None
    """None unless the call is known to have succeeded."""

    @property
    def frames(self) -> tuple[Frame, ...]:
        return (self.response, self.request) if self.response else (self.request,)


def read_traffic(history: History) -> tuple[list[Session], list[Exchange]]:
    """The sessions, and their exchanges in the order in which they reached the server."""
    sessions: dict[int, Session] = {}
    waiting: dict[tuple[int, str], Exchange] = {}
    exchanges = []
    for frame in history.entries:
        if not isinstance(frame, Frame) or (
            frame.direction == "down" and frame.note in ("injected", "duplicated")
        ):
            continue
        session, sent = sessions.get(frame.connection), frame.original or frame.view
        if frame.kind == "response" and frame.name == "auth.connect" and "result" in sent:
            aid = text_at(sent, "result", "identity", "aid")
            is_long = text_at(sent, "params", "options", "kind") != "short"
            sessions[frame.connection] = Session(frame, aid, text_at(sent, "params", "device", "id"), is_long)
        elif session is None:
            continue
        elif frame.kind == "event" and frame.direction == "down":
            session.events.append((frame, sent.get("params")))
        elif frame.kind == "request" and frame.arrived is not None:
            method, params = text_at(frame.view, "method").replace(".v2.", "."), frame.view.get("params")
            exchange = Exchange(
                session, method, params if isinstance(params, dict) else {}, frame, frame.arrived
            )
            waiting.setdefault((frame.connection, repr(frame.view.get("id"))), exchange)
            exchanges.append(exchange)
        elif frame.kind == "response" and (
            met := waiting.pop((frame.connection, repr(sent.get("id"))), None)
        ):
            met.response, met.end, met.result = frame, frame.index, sent.get("result")
    return list(sessions.values()), sorted(exchanges, key=lambda each: each.start)
