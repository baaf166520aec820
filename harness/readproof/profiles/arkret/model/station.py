"""The Station, judged by what it sent for what it was given."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from readproof.check.model import Breach
from readproof.engine.history import Controlled, StepBegan
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.shapes import Account, Actor, Cursor, Delta, Envelope, Place, Row, read
from readproof.profiles.arkret.model.view import View
from readproof.profiles.arkret.model.world import World, sent, signed_in
from readproof.values import Json, JsonObject, integer_at, objects_at, show, text_at
from readproof.wire.frames import Frame

Fault = tuple[str, str, Json]
"""A requirement, the problem, and the value that shows it."""


@dataclass
class Subscriber:
    """An open stream, and all that it was sent."""

    frame: Frame
    """The latest."""
    view: View
    is_caught_up: bool = False
    cursors: dict[Place, Cursor] = field(default_factory=dict)
    signals: list[Json] = field(default_factory=list)
    deltas: list[Delta] = field(default_factory=list)

    def take(self, delta: Delta, account: Account) -> list[Cursor]:
        self.deltas.append(delta)
        updates = self.view.take(delta, account)
        self.cursors |= {each.place: each for each in updates}
        return updates


class Station:
    def __init__(self, world: World) -> None:
        self._world = world
        self._log = View(world)
        self._members: defaultdict[Account, dict[str, int]] = defaultdict(dict)
        """By stream, the first position from which each account may read messages."""
        self._open_histories: set[str] = set()
        self._unplaced: set[str] = set()
        self._cursors: defaultdict[Account, dict[Place, Cursor]] = defaultdict(dict)
        self._answers: dict[str, Cursor] = {}
        self._revisions: defaultdict[Account, dict[str, int]] = defaultdict(dict)
        self._accounts: dict[int, Subscriber] = {}
        self._signals: dict[int, Subscriber] = {}
        self._positions: dict[str, tuple[Subscriber, int]] = {}
        """For each cursor, the stream that gave it and how many deltas it covers."""

    def breaches(self) -> Iterator[Breach]:
        """Streams are looked at between steps, when the Station has nothing left to send."""
        has_news = False
        for entry in self._world.history.entries:
            if row := self._world.committed_by.get(entry):
                self._commit(row)
            if isinstance(entry, Controlled):
                self._control(entry)
            elif isinstance(entry, Frame) and entry.note not in ("injected", "duplicated", "released"):
                yield from _breaches(entry, self._take(entry))
            elif isinstance(entry, StepBegan) and entry.verb in ("call", "do") and has_news:
                has_news = False
                yield from self._untold()
            has_news |= isinstance(entry, Frame) or entry in self._world.committed_by
        yield from self._untold()

    def _commit(self, row: Row) -> None:
        self._log.add(row)
        payload, scope = row.event.get("payload", {}), row.commit.stream_ref
        if text_at(payload, "object", "initial_history_access") not in ("", "since_join"):
            self._open_histories.add(scope.stream)
        if text_at(payload, "membership") and (actor := read(payload.get("member_id"), Actor)):
            streams = self._members[actor.account_id]
            if payload["membership"] == "join":
                streams[scope.stream] = (
                    0 if scope.stream in self._open_histories else row.commit.stream_position
                )
                return
            for stream in list(streams):
                if scope.stream in (stream, self._log.realms[stream]):
                    del streams[stream]

    def _control(self, control: Controlled) -> None:
        params = control.params
        if control.name == "stream_ended":
            self._accounts.pop(params["connection"], None)
            self._signals.pop(params["connection"], None)
        elif control.name == "coordinates":
            (self._unplaced.discard if params.get("known") else self._unplaced.add)(
                text_at(params, "post", "event_id")
            )
        elif control.name == "account_data":
            self._write(params["event"])

    def _take(self, frame: Frame) -> Iterator[Fault]:
        if not (account := self._world.accounts.get(frame.party)):
            return  # Its client failed to open.
        view = sent(frame)
        if frame.name in (shapes.ACCOUNT_STREAM, shapes.SIGNAL_STREAM):
            streams = self._accounts if frame.name == shapes.ACCOUNT_STREAM else self._signals
            streams[frame.connection] = begun = Subscriber(frame, View(self._world))
            if after := text_at(view, "params", "after"):
                earlier, count = self._positions.get(after, (begun, 0))
                begun.is_caught_up = True
                for delta in earlier.deltas[:count]:
                    begun.take(delta, account)
        elif subscriber := self._signals.get(frame.connection):
            subscriber.signals.append(view["params"].get("envelope"))
        elif subscriber := self._accounts.get(frame.connection):
            subscriber.frame = frame
            subscriber.is_caught_up |= frame.name == "catchup_complete"
            for cursor in subscriber.take(read(view["params"], Delta) or Delta(), account):
                if cursor.actor_id.account_id != account:
                    yield "AK-SYNC-01", "a device was sent another user's cursor", cursor
            self._positions[text_at(view, "params", "cursor")] = subscriber, len(subscriber.deltas)
        elif frame.kind == "response" and "result" in view:
            yield from self._accepted(frame, account, view)

    def _accepted(self, frame: Frame, account: Account, view: JsonObject) -> Iterator[Fault]:
        signed, result = signed_in(view), view["result"]
        is_own = self._world.signing(signed).get("by") == self._world.device_ids[frame.party]
        # A request that the tap rewrote is not the one that was signed.
        is_own |= frame.connection in self._world.rewritten
        if frame.name == shapes.ADVANCE:
            if not (cursor := shapes.cursor_in(view)) or not is_own or cursor.actor_id.account_id != account:
                yield (
                    "AK-ADMIT-06",
                    "an advance was accepted that its sender did not sign as a cursor",
                    signed,
                )
            else:
                yield from self._advance(cursor, signed["event_id"], read(result, Cursor))
        elif frame.name == "read_cursor.read.list":
            realm = text_at(view, "params", "realm_id")
            held = {each for each in self._cursors[account].values() if realm in ("", each.realm_id)}
            listed = [read(each, Cursor) for each in objects_at(result, "markers")]
            if set(listed) != held or len(listed) != len(held):
                yield "AK-CURSOR-05", "the list is not the user's one winning cursor for each scope", result
        elif frame.name in (shapes.WRITE, shapes.DELETE):
            self._write(signed)
        elif frame.name == shapes.SIGNAL:
            if not is_own:
                yield "AK-RECEIPT-13", "a Signal was accepted that its sender did not sign", signed
            elif envelope := read(signed, Envelope):
                yield from self._relay(frame.party, envelope.scope_ref.stream, signed)
            else:
                yield "AK-RECEIPT-11", "a Signal was accepted whose envelope is not closed", signed

    def _advance(self, cursor: Cursor, event_id: str, answer: Cursor | None) -> Iterator[Fault]:
        account, position = cursor.actor_id.account_id, cursor.position.event_id
        standing = self._cursors[account].get(cursor.place, cursor)
        if event_id not in self._answers:  # An exact retry gets the first answer.
            if not (row := self._log.row(position)) or position in self._unplaced:
                yield "AK-ADMIT-04", "an advance was accepted whose position has no coordinates", cursor
            elif row.commit.stream_ref.realm_id != cursor.realm_id:
                yield "AK-ADMIT-01", "an advance was accepted whose position is in another Realm", cursor
            elif not self._may_read(account, row):
                yield "AK-ADMIT-02", "an advance was accepted whose position its user may not read", cursor
            winner = cursor if self._world.beats(cursor, standing) else standing
            is_tie = (cursor.position, cursor.device_id) == (standing.position, standing.device_id)
            winner = cursor if is_tie and answer == cursor else winner
            self._answers[event_id] = self._cursors[account][cursor.place] = winner
            for each in self._accounts.values():  # A device need not be sent what it has just written.
                if self._world.device_ids[each.frame.party] == cursor.device_id and winner == cursor:
                    each.cursors[cursor.place] = cursor
        if answer == (winner := self._answers[event_id]):
            return
        if answer and answer.position == winner.position and answer.device_id == winner.device_id:
            yield "AK-CURSOR-07", "the answer to an advance has not the winner's time and scope", answer
        else:
            distance = self._world.distance(position, standing.position.event_id)
            requirement = "AK-MERGE-01" if distance else "AK-MERGE-03" if distance is None else "AK-MERGE-04"
            yield requirement, "the answer to an advance is not the cursor that wins", answer

    def _write(self, event: JsonObject) -> None:
        if actor := read(event.get("actor_id"), Actor):
            revisions, key = self._revisions[actor.account_id], text_at(event, "payload", "key")
            revision = integer_at(event.get("payload"), "expected_server_revision") + 1
            revisions[key] = max(revision, revisions.get(key, 0))

    def _relay(self, sender: str, stream: str, envelope: JsonObject) -> Iterator[Fault]:
        if stream not in self._members[self._world.accounts[sender]]:
            yield "AK-SIGNAL-06", "a Signal was accepted from outside its scope", envelope
        for subscriber in self._signals.values():
            party, has_it = subscriber.frame.party, envelope in subscriber.signals
            is_member = stream in self._members[self._world.accounts[party]]
            if has_it and not is_member:
                yield "AK-RECEIPT-12", f"a Signal went to {party}, which is outside its scope", envelope
            elif is_member and not has_it and party != sender:
                yield "AK-SIGNAL-07", f"a Signal did not go to {party}, which is in its scope", envelope
            subscriber.signals.clear()

    def _may_read(self, account: Account, row: Row) -> bool:
        since = self._members[account].get(row.commit.stream_ref.stream)
        is_message = row.commit.event_ref in self._world.messages
        return since is not None and (row.commit.stream_position >= since or not is_message)

    def _untold(self) -> Iterator[Breach]:
        for subscriber in self._accounts.values():
            if subscriber.is_caught_up:
                yield from _breaches(subscriber.frame, self._differences(subscriber))

    def _differences(self, subscriber: Subscriber) -> Iterator[Fault]:
        """Compares what a stream's deltas add up to with what its account may know."""
        world, told, party = self._world, subscriber.view, subscriber.frame.party
        account, rows = world.accounts[party], told.streams.values()
        cursors, due = self._cursors[account], [self._log.streams[each] for each in self._members[account]]
        shown = {name: self._may_read(account, row) for stream in due for name, row in stream.items()}
        if wrong := shown.items() ^ {
            (name, bool(row.event)) for stream in rows for name, row in stream.items()
        }:
            yield "AK-STREAM-05", "the deltas do not add up to the commits that the user may read", min(wrong)
        for place, winner in cursors.items():
            if subscriber.cursors.get(place) != winner:
                yield "AK-SYNC-02", "a device was not sent the cursor that wins", winner
        if {key: revision for key, (revision, _) in told.data.items()} != self._revisions[account]:
            yield "AK-STREAM-05", "the deltas do not add up to the user's account data", sorted(told.data)
        sources = [
            message
            for name, is_readable in shown.items()
            if is_readable
            and (message := world.messages.get(name))
            and message.author != account
            and name not in self._log.redacted
        ]
        names = {shapes.notification_id(account, m.place.realm, m.id, m.kind_for(account)) for m in sources}
        if wrong_names := names ^ {name for name, data in told.notifications.items() if data}:
            yield "AK-NOTIF-16", "the rows are not one for each message that notifies", min(wrong_names)
        for realm, counts in told.counts.items():
            kinds = [
                m.kind_for(account)
                for m in sources
                if m.place.realm == realm
                and not (m.place in cursors and world.covers(cursors[m.place].position.event_id, m.id))
            ]
            if counts != {"notification_count": len(kinds), "highlight_count": kinds.count("mention")}:
                yield "AK-UNREAD-01", "a Realm's count is not that of the messages after its cursors", counts


def _breaches(entry: Frame, faults: Iterator[Fault]) -> Iterator[Breach]:
    for requirement, problem, value in faults:
        yield Breach(requirement, "server", entry.party, problem, show(shapes.as_json(value)), (entry,))
