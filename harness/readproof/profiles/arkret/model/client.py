"""What one client knows at each moment, from what reached it.

A frame has surely been taken in once a barrier has passed it. Until then, nothing that it changes is judged.
"""

from collections import defaultdict
from dataclasses import dataclass

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.shapes import Cursor, Delta, Place, UnsureError, read
from readproof.profiles.arkret.model.view import View
from readproof.profiles.arkret.model.world import Message, World, arrival, signed_in
from readproof.values import Json, JsonObject, integer_at, show, text_at
from readproof.wire.frames import Entry, Frame

READS = ("read.view", "read.mark")


@dataclass(eq=False)
class Mark:
    """A position that a client was told of, or that its user read."""

    event_id: str
    source: Entry
    cursor: Cursor | None
    """None for the user's reading."""
    is_blind: bool
    """At some time the client lacked the event, and so could not compare positions."""
    is_sure: bool = False
    is_refused: bool = False

    @property
    def arrived(self) -> int:
        return arrival(self.source)

    @property
    def is_pushed(self) -> bool:
        return isinstance(self.source, Frame) and self.source.kind == "event"


class Client:
    def __init__(self, world: World, party: str) -> None:
        self.world, self.party, self.account = world, party, world.accounts[party]
        self.view = View(world)
        self.marks: defaultdict[Place, list[Mark]] = defaultdict(list)
        self.calls: dict[int, Called] = {}
        """Those in flight."""
        self.now = 0
        self.has_real_clock = "real_clock" in world.history.devices[party].traits
        """Its timers fire by themselves, so a request may belong to no call."""
        self._began_at = 0.0
        """The Unix milliseconds at which the history began."""
        self.settled_time = 0
        """Its clock at the latest barrier."""
        self.keys: dict[str, JsonObject] = {}
        self.changed_at = 0
        """When its view last changed."""
        self.settled_at = 0
        """It has taken in all frames before this index."""
        self.streams: dict[int, View] = {}
        """Its open streams, by connection."""
        self.had_a_write_refused = False
        self._is_confused = True
        """Only a whole catch-up can tell again what it holds."""
        self._is_lost = False
        """It was handed something after which the documents do not say what it holds."""
        self._is_cut_short = False
        """Its stream ended before a barrier had passed the last delta."""
        self._cursor = ""
        """That of the last delta of its view."""
        self._latest = self._ended_at = 0

    def breach(self, requirement: str, problem: str, value: Json, *evidence: Entry) -> Breach:
        return Breach(requirement, "sdk", self.party, problem, show(shapes.as_json(value)), evidence)

    @property
    def is_online(self) -> bool:
        """A barrier has passed since a stream last ended."""
        return self.settled_at > self._ended_at

    def time_of(self, entry: Entry) -> int:
        return max(self.now, int(self._began_at + entry.at * 1000)) if self.has_real_clock else self.now

    def need_view(self) -> None:
        """Raises unless it is certain which view the calls in flight have worked with."""
        is_writing = any(
            each.subject in ("preferences.set", "notifications.dispose") for each in self.calls.values()
        )
        if (
            self._is_confused
            or self._is_cut_short
            or self._is_lost
            or is_writing
            or self.changed_at >= min([self.settled_at, *self.calls])
        ):
            raise UnsureError

    def need_whole(self, stream: str) -> None:
        """Raises if a stream has a gap, behind which a client may or may not go on."""
        positions = sorted(row.commit.stream_position for row in self.view.streams.get(stream, {}).values())
        if positions != list(range(self.view.lengths.get(stream, 0))):
            raise UnsureError

    def holds(self, event_id: str) -> bool:
        return bool((row := self.view.row(event_id)) and row.event and event_id not in self.world.forged)

    def can_place(self, message: Message) -> bool:
        """Whether it holds a message, and the replies that lead from its thread's root to it."""
        reply = message
        while reply.parent and reply.parent.parent and self.holds(reply.id):
            reply = reply.parent
        return self.holds(reply.id)

    def marks_past(self, message: Message) -> list[Mark]:
        """The marks at or past a message. Raises unless the client can compare each mark with it."""
        self.need_view()
        self.need_whole(message.stream)
        marks = self.marks[message.place]
        is_elsewhere = any(
            each.is_blind or self.world.distance(each.event_id, message.id) is None for each in marks
        )
        if is_elsewhere or not self.can_place(message):
            raise UnsureError
        return [mark for mark in marks if self.world.covers(mark.event_id, message.id)]

    def value(self, key: str) -> JsonObject:
        if (value := self.view.data.get(key, (0, {}))[1]) is None:
            raise UnsureError
        return value

    def read_by(self, call: Called) -> Message | None:
        return self.world.messages.get(text_at(call.params, "event_id")) if call.subject in READS else None

    def winners(self, place: Place, event_id: str = "") -> list[Mark]:
        """The marks that may stand, in some order of merging. The merge is not transitive across streams."""
        marks, found = self.marks[place], []
        for mark in (each for each in marks if event_id in ("", each.event_id)):
            beaten, rest = [mark], [each for each in marks if each is not mark]
            for winner in beaten:
                losers = {each for each in rest if self._may_beat(winner, each)}
                beaten += losers
                rest = [each for each in rest if each not in losers]
            found += [] if any(each.is_sure for each in rest) else [mark]
        return found

    def _may_beat(self, mark: Mark, other: Mark) -> bool:
        if (mark.is_blind or other.is_blind) and mark.arrived > other.arrived:
            return True
        if distance := self.world.distance(mark.event_id, other.event_id):
            return distance > 0
        return not (mark.cursor and other.cursor and self.world.beats(other.cursor, mark.cursor))

    def take(self, entry: Entry) -> bool:
        """Returns whether its view has changed."""
        view, changes = self.view, self.view.changes
        self.now = self.time_of(entry)
        match entry:
            case Called():
                self._call(entry)
            case Returned() if entry.call in self.calls:
                self._return(self.calls.pop(entry.call), entry)
            case Identified(is_restart=True):
                self._is_confused = True
                self.calls.clear()
                for mark in self._all_marks():
                    mark.is_sure = False
            case Controlled(name="barrier"):
                self._settle(entry.params["before"])
            case Controlled(name="revoke_token"):  # The tap sees none of its requests from here on.
                self._ended_at = len(self.world.history.entries)
            case Controlled(name="stream_ended"):
                self._ended_at = max(self._ended_at, entry.index)
                has_ended = self.streams.pop(entry.params["connection"], None) is view
                self._is_cut_short |= has_ended and self.changed_at >= self.settled_at
            case Frame(name=shapes.ACCOUNT_STREAM, view={"params": {"after": after}}):
                self._resume(entry.connection, after)
            case Frame(name=shapes.ACCOUNT_STREAM | shapes.SIGNAL_STREAM):
                self.streams[entry.connection] = View(self.world)
            case Frame(kind="event") if entry.connection in self.streams:
                self._event(entry, self.streams[entry.connection])
            case Frame(kind="response"):
                self._response(entry)
        if has_changed := self.view is not view or view.changes != changes:
            self.changed_at = arrival(entry)
            for mark in self._all_marks():
                mark.is_blind |= not self.holds(mark.event_id)
        return has_changed

    def _all_marks(self) -> list[Mark]:
        return [mark for marks in self.marks.values() for mark in marks]

    def _mark(self, place: Place, event_id: str, source: Entry, cursor: Cursor | None = None) -> None:
        holder = self.streams.get(source.connection, self.view) if isinstance(source, Frame) else self.view
        is_blind = not holder.row(event_id) or event_id in self.world.forged
        self.marks[place].append(Mark(event_id, source, cursor, is_blind))

    def _call(self, call: Called) -> None:
        self.calls[call.index] = call
        if call.op == "open" or call.subject == "clock.set":
            self.now = integer_at(call.fields.get("options", call.params), "now")
            self._began_at = self.now - call.at * 1000
        elif call.subject == "keys.install" and (
            scope := read(call.params.get("scope_ref"), shapes.ScopeRef)
        ):
            self.keys[scope.stream] = call.params
        elif message := self.read_by(call):
            self._mark(message.place, message.id, call)

    def _return(self, call: Called, end: Returned) -> None:
        if call.subject in (*READS, "clock.set", "strand.leave", "app.background") and not (
            self.calls or self.has_real_clock
        ):
            for mark in self._all_marks():  # The answers to a call's requests come before it returns.
                mark.is_sure |= bool(mark.cursor) and not mark.is_pushed and mark.arrived > call.index
        if (message := self.read_by(call)) and not end.error:
            for mark in self.marks[message.place]:
                mark.is_sure |= mark.source is call and not (mark.is_blind or mark.is_refused)

    def _settle(self, before: int) -> None:
        if not any(each is self.view for each in self.streams.values()):
            return  # Its catch-up is not complete.
        self.settled_at, self.settled_time = before, self.now
        for mark in self._all_marks():
            if isinstance(frame := mark.source, Frame) and frame.kind == "event" and mark.arrived < before:
                mark.is_sure |= self.streams.get(frame.connection) is self.view

    def _resume(self, connection: int, after: str) -> None:
        """The cursor shows how far the client has come, and the Station sends the rest."""
        self.streams[connection] = self.view
        self._is_cut_short = False
        self._is_confused |= after != self._cursor

    def _event(self, frame: Frame, view: View) -> None:
        if frame.name == "catchup_complete" and view is not self.view:
            entries = self.world.history.entries[: frame.index]
            earlier = [f for f in entries if isinstance(f, Frame) and f.connection == frame.connection]
            self._is_confused = any(f.arrived is None or f.arrived > arrival(frame) for f in earlier)
            for key, (revision, value) in self.view.data.items():
                self._is_lost |= revision > view.data.get(key, (0,))[0] and not self._is_confused
                view.store(key, revision, value)
            self.view, self._is_cut_short = view, False
        elif frame.name == "delta":
            self._delta(frame, view)
        if view is self.view:
            self._cursor = text_at(frame.view, "params", "cursor") or self._cursor

    def _delta(self, frame: Frame, view: View) -> None:
        streams, delta = set(view.lengths), read(frame.view.get("params"), Delta)
        if delta is None or frame.note == "rewritten":
            self._is_lost = True
        for cursor in view.take(delta or Delta(), self.account):
            if cursor.actor_id.account_id == self.account:
                self._mark(cursor.place, cursor.position.event_id, frame, cursor)
        is_stale = frame.note == "injected" or frame.index < self._latest
        self._is_confused |= is_stale and streams != set(view.lengths)
        self._latest = max(self._latest, frame.index)
        if view is not self.view:  # A client may or may not use the part of a catch-up that it has.
            is_same = all(
                rows.items() <= self.view.streams.get(name, {}).items() for name, rows in view.streams.items()
            )
            self._is_confused |= not (
                is_same and all(self.view.data.get(k) == v for k, v in view.data.items())
            )

    def _response(self, frame: Frame) -> None:
        view, problem = frame.view, shapes.problem_in(frame.view)
        self.had_a_write_refused |= frame.name == shapes.WRITE and problem not in ("", "cas_conflict")
        if frame.name == shapes.ADVANCE and (answer := read(view.get("result"), Cursor)):
            self._mark(answer.place, answer.position.event_id, frame, answer)
        elif frame.name == shapes.ADVANCE and (refused := shapes.cursor_in(view)):
            for mark in self.marks[refused.place]:  # A client may take back what it could not write.
                if not mark.cursor:
                    mark.is_sure, mark.is_refused = False, True
        elif frame.name == shapes.WRITE and "result" in view:
            self._is_lost |= frame.note == "rewritten"
            self.view.write(signed_in(view).get("payload", {}))
        elif problem == "cas_conflict":
            details = view["error"].get("details", {})
            value = self.world.opened(details.get("current_entry", {}).get("content"))
            self.view.store(view.get("account_data_key", ""), integer_at(details, "current_revision"), value)
