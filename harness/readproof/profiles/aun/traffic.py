"""What the requests of a case are bound to cause, worked out from the wire alone.

A user's server cannot be asked whether it is idle. But an accepted message is followed by a notice, and an
advance by an event, so the engine can wait for just those. A wrong guess here costs time, never a verdict.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product

from readproof.profiles.aun.frames import Conversation, session_key
from readproof.values import Json, JsonObject, text_at
from readproof.wire.frames import Frame

_REPORTS = ("message.read", "group.read")
_NOTICES = {
    "peer.v2.message_received": "p2p",
    "message.received": "p2p",
    "group.message_created": "group",
    "group.v2.message_created": "group",
}
_QUERIES = ("read", "read_state", "pull", "ack", "peers", "history", "ping")
"""The last words of the methods that cause no notice."""
_OWNER = re.compile(r'"owner_aid":\s*"[^"]+(-[0-9a-f]{8,}\.)')
"""Finds the nonce in which the names of a case's users end."""

EventKey = tuple[str, ...]
"""Which events are alike: the notices of a scope, or the changes of a topic to one message."""


@dataclass(eq=False)
class Session:
    """One connection to the server."""

    conversation: Conversation = field(default_factory=Conversation)
    is_open: bool = True
    aid: str = ""
    device_id: str = ""
    events: Counter[EventKey] = field(default_factory=Counter)
    unanswered: dict[str, dict["Session", Counter[EventKey]]] = field(default_factory=dict)
    """By request id, the events that each session had when the request went out."""
    due_since: dict[EventKey, float] = field(default_factory=dict)
    """When the server confirmed the cause of each event that has yet to come."""


class Traffic:
    def __init__(self, note_lag: Callable[[float], None]) -> None:
        """`note_lag` gets the seconds by which each expected event follows the answer to its cause."""
        self.sessions: list[Session] = []
        self.events = 0
        self.last_cause = 0.0
        """When a request, an answer or a hook last went by."""
        self._note_lag = note_lag
        self._expected: list[tuple[Session, EventKey, int]] = []
        self._overdue_requests: set[tuple[Session, str]] = set()
        self._causes: list[tuple[float, EventKey | None]] = []
        """When something was asked of the server, and the event that it may cause. None stands for any."""
        self._reports: list[tuple[float, Session, EventKey]] = []
        self._members: defaultdict[str, set[str]] = defaultdict(set)
        self._shared_messages: dict[tuple[str, str], int] = {}
        """The rank of each message, by its id and its P2P recipient."""
        self._furthest: dict[tuple[str, str, str], int] = {}

    @property
    def is_settled(self) -> bool:
        self._expected = [(to, key, had) for to, key, had in self._expected if to.events[key] <= had]
        is_answered = self.unanswered() <= self._overdue_requests
        return is_answered and not any(session.is_open for session, _, _ in self._expected)

    @property
    def has_told_a_reporter(self) -> bool:
        return any(reporter.events[key] for _, reporter, key in self._reports)

    def excuse_reporters(self) -> bool:
        """Stop expecting the events of each session's own reports. Returns whether there were any."""
        own, before = {(reporter, key) for _, reporter, key in self._reports}, len(self._expected)
        self._expected = [(to, key, had) for to, key, had in self._expected if (to, key) not in own]
        return len(self._expected) < before

    def unanswered(self) -> set[tuple[Session, str]]:
        return {(each, request) for each in self.sessions if each.is_open for request in each.unanswered}

    def stop_expecting(self) -> None:
        self._expected.clear()
        self._overdue_requests = self.unanswered()
        for each in self.sessions:  # A later message's notice must not pass for a very late one.
            each.due_since = {key: at for key, at in each.due_since.items() if len(key) > 1}

    def note_hook(self) -> None:
        self._causes.append((time.monotonic(), None))
        for each in self.sessions:
            each.due_since.clear()

    def has_cause_after(self, event: Frame, since: float) -> bool:
        key = _key_of(event) if event.name.endswith(".read_changed") else ("notice",)
        return any(at > since and caused in (None, key) for at, caused in self._causes)

    def shares_path(self, event: Frame, start: float, end: float) -> bool:
        """Whether the event follows a later report of the only session that reported in this span."""
        latest = max((at for at, _ in self._causes if at <= end), default=0)
        earlier = [(at, session, key) for at, session, key in self._reports if start < at <= end]
        if not earlier or earlier[-1][0] < latest or any(key == _key_of(event) for *_, key in earlier):
            return False
        reporters = {session for at, session, key in self._reports if at > end and key == _key_of(event)}
        return len(reporters) == 1 and reporters == {session for _, session, _ in earlier}

    def is_of_another_case(self, text: str) -> bool:
        """Whether a frame tells of a read by one of readproof's users who is not in this case."""
        found = ".read_changed" in text and _OWNER.search(text)
        return bool(found and not any(found[1] in each.aid for each in self.sessions))

    def from_client(self, session: Session, text: str) -> None:
        frame, message = session.conversation.frame("", "", "up", text)
        if frame.kind != "request":
            return
        self.last_cause = time.monotonic()
        is_cause = frame.name in _REPORTS or frame.name.endswith(".send")
        before = {each: each.events.copy() for each in self.sessions if each.is_open and is_cause}
        session.unanswered[repr(message["id"])] = before
        if frame.name in _REPORTS:
            now, keys = time.monotonic(), [_change_key(item) for item in _items(frame.view["params"])]
            self._causes += [(now, key) for key in keys]
            self._reports += [(now, session, key) for key in keys]
            for each, key in product(self.sessions, keys):  # The event may be this report's, and not late.
                each.due_since.pop(key, None)
        elif frame.name.rpartition(".")[2] not in _QUERIES:
            self._causes.append((time.monotonic(), ("notice",)))

    def from_server(self, session: Session, text: str) -> None:
        frame, message = session.conversation.frame("", "", "down", text)
        if frame.kind == "event":
            self.events += 1
            session.events[key := _key_of(frame)] += 1
            if since := session.due_since.pop(key, None):
                self._note_lag(time.monotonic() - since)
        elif frame.kind == "response":
            self.last_cause = time.monotonic()
            before = session.unanswered.pop(repr(message.get("id")), {})
            params, result = frame.view.get("params"), message.get("result")
            if isinstance(params, dict) and isinstance(result, dict):
                for to, key in self._follow(session, frame.name, params, result):
                    if to in before and to.events[key] > before[to][key]:
                        self._note_lag(0)
                    elif to in before:
                        self._expected.append((to, key, before[to][key]))
                        to.due_since.setdefault(key, self.last_cause)

    def _follow(
        self, caller: Session, method: str, params: JsonObject, result: JsonObject
    ) -> Iterable[tuple[Session, EventKey]]:
        """Take note of a call that succeeded. Returns the events that it must cause."""
        group = text_at(params, "group_id")
        match method:
            case "auth.connect":
                device_id, _, kind = session_key(params)
                caller.aid = text_at(result, "identity", "aid") if kind == "long" else ""
                caller.device_id = device_id
            case "group.create":
                self._members[text_at(result, "group", "group_id")].add(caller.aid)
            case "group.add_member":
                self._members[group].add(text_at(params, "aid"))
            case "group.kick" | "group.leave":
                self._members[group].discard(text_at(params, "aid") or caller.aid)
            case "message.send":
                target = text_at(params, "device_id") or text_at(params, "to_device_id")
                if not target and not self._rank(result, text_at(params, "to")):
                    return ()
                recipients = self._online({text_at(params, "to")}, but=caller)
                return [(to, ("p2p",)) for to in recipients if target in ("", to.device_id)]
            case "group.send" | "group.v2.send":
                self._rank(result, "")
                return [(to, ("group",)) for to in self._online(self._members[group], but=caller)]
            case "message.read" | "group.read":
                advances = [_change_key(item) for item in _items(result) if self._is_advance(caller, item)]
                # A batch that moves one topic twice need only announce the last position.
                return [
                    (to, key)
                    for key in {k[0]: k for k in advances}.values()
                    for to in self._online({caller.aid})
                ]
        return ()

    def _online(self, aids: set[str], but: Session | None = None) -> list[Session]:
        return [
            each for each in self.sessions if each.is_open and each.aid in aids - {""} and each is not but
        ]

    def _rank(self, result: JsonObject, recipient: str) -> bool:
        """Note a message that was sent. False if the call only repeated it."""
        message_id = text_at(result, "message_id") or text_at(result, "message", "message_id")
        count = len(self._shared_messages)
        return self._shared_messages.setdefault((message_id, recipient), count + 1) > count

    def _is_advance(self, caller: Session, receipt: Json) -> bool:
        topic = (caller.aid, text_at(receipt, "group_id"), text_at(receipt, "topic_key"))
        message = text_at(receipt, "last_read_message_id"), "" if topic[1] else caller.aid
        rank = self._shared_messages.get(message, 0)
        if rank <= self._furthest.get(topic, 0) or not receipt.get("changed"):
            return False
        self._furthest[topic] = rank
        return True


def _items(body: Json) -> list[Json]:
    """The positions in a report or its result."""
    states = body.get("states") if isinstance(body, dict) else None
    return states if isinstance(states, list) else [body]


def _change_key(position: Json) -> EventKey:
    return text_at(position, "topic_key"), text_at(position, "last_read_message_id")


def _key_of(event: Frame) -> EventKey:
    params = event.view.get("params")
    if event.name.endswith(".read_changed"):
        return _change_key(params)
    is_hint = text_at(params, "kind").endswith("_hint")
    return (event.name if is_hint else _NOTICES.get(event.name, event.name),)
