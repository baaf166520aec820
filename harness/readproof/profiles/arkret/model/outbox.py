"""The cursors and receipts that a client must, may and must not send for what its user read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import why_not_send
from readproof.profiles.arkret.model.shapes import ADVANCE, SIGNAL, Cursor, Placed, Receipt, UnsureError, read
from readproof.profiles.arkret.model.world import Message, arrival, sent, signed_in
from readproof.values import JsonObject, integer_at
from readproof.wire.frames import Entry, Frame

WINDOW_MS = 10_000
"""The longest debounce, or first pause before a retry, that is allowed. The chapter's default is 1 s."""
BACK_OFF_MS = 600_000
"""The longest pause after repeated failures, or after a time without the Station."""
_PASSING = ("rate_limited", "temporarily_unavailable")


@dataclass(eq=False)
class Debt:
    """A cursor or a receipt that has to be sent."""

    operation: str
    message: Message
    call: Called
    due: int
    overdue_at: Entry | None = None


class Outbox:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._debts: list[Debt] = []
        self._read: dict[str, dict[str, str]] = {}
        """For each message that the user read, by operation, the requirement that forbids sending it."""
        self._has_entered = False
        self._advances: dict[shapes.Place, list[tuple[Frame, Cursor]]] = {}
        self._unavailable: dict[str, JsonObject] = {}
        """By position, the advance that has to be retried as it was."""
        self._paused: dict[str, tuple[Frame, int]] = {}
        """By scope, the latest rate limit and its end."""
        self._unanswered: set[int] = set()
        self._sent: dict[int, str] = {}
        """The message that each receipt named, by connection."""
        self._setbacks = self._resumes_at = self._looked_at = 0

    def take(self, entry: Entry) -> Iterator[Breach]:
        client = self._client
        if isinstance(entry, Called | Returned) and self._debts and not client.is_online:
            self._postpone(setbacks=2)  # The tap does not see a request that found no network.
        match entry:
            case Called() if message := client.read_by(entry):
                self._reading(entry, message)
            case Called(subject="strand.enter"):
                self._has_entered = True
            case Returned() if call := client.calls.get(entry.call):
                self._debts = [each for each in self._debts if not (entry.error and each.call is call)]
                if call.subject == "clock.set" and not entry.error:
                    self._tick(entry)
            case Identified():  # No document says that what waits must outlast the process.
                self._debts, self._advances, self._unavailable, self._paused = [], {}, {}, {}
                self._unanswered.clear()
            case Controlled(name="stream_ended"):
                self._debts = [each for each in self._debts if each.operation == ADVANCE]
                if self._debts:
                    self._postpone(setbacks=2)
            case Frame(kind="request", name=shapes.ADVANCE | shapes.SIGNAL) if entry.note != "duplicated":
                self._unanswered.add(entry.connection)
                with suppress(UnsureError):
                    yield from (self._advance if entry.name == ADVANCE else self._receipt)(entry, sent(entry))
            case Frame(kind="response", name=shapes.ADVANCE | shapes.SIGNAL) if entry.note != "duplicated":
                self._unanswered.discard(entry.connection)
                self._answer(entry)
        if self._looked_at < client.changed_at:
            self._looked_at = client.changed_at
            self._debts = [each for each in self._debts if self._is_still_owed(each)]

    def unsent(self) -> Iterator[Breach]:
        for debt in self._debts:
            if debt.overdue_at and self._is_still_owed(debt):
                requirement, thing = (
                    ("AK-SYNC-09", "cursor") if debt.operation == ADVANCE else ("AK-DEBOUNCE-02", "receipt")
                )
                problem = f"the client never sent a {thing} for what its user read"
                yield self._client.breach(requirement, problem, debt.call.params, debt.overdue_at, debt.call)

    def _reading(self, call: Called, message: Message) -> None:
        client, forbidden = self._client, {ADVANCE: "", SIGNAL: ""}
        marks, covers = client.marks[message.place], client.world.covers
        self._unavailable.pop(message.id, None)
        with suppress(UnsureError):
            client.need_view()
            client.need_whole(message.stream)
            if not client.holds(message.id) or (message.parent and not client.holds(message.parent.id)):
                raise UnsureError
            distances = [client.world.distance(message.id, mark.event_id) for mark in marks]
            if None in distances or any(mark.is_blind for mark in marks):
                raise UnsureError
            if any(mark.is_sure and covers(mark.event_id, message.id) for mark in marks):
                forbidden[ADVANCE] = "AK-DEBOUNCE-10"
            elif not any(covers(mark.event_id, message.id) for mark in marks):
                self._debts.append(Debt(ADVANCE, message, call, client.now + WINDOW_MS))
                if (
                    not why_not_send(client, message)
                    and client.is_online
                    and message.author != client.account
                ):
                    self._debts.append(Debt(SIGNAL, message, call, client.now + WINDOW_MS))
            forbidden[SIGNAL] = why_not_send(client, message) and "AK-CURSOR-10"
        earlier = self._read.get(message.id, forbidden)
        self._read[message.id] = {name: earlier[name] and reason for name, reason in forbidden.items()}

    def _postpone(self, wait: int = 0, setbacks: int = 1) -> None:
        """A client may hold back all that waits, whichever request has failed."""
        self._setbacks += setbacks
        self._resumes_at = max(
            self._resumes_at, self._client.now + wait + (BACK_OFF_MS if self._setbacks > 1 else WINDOW_MS)
        )

    def _tick(self, end: Returned) -> None:
        if self._client.is_online and not self._unanswered and len(self._client.calls) == 1:
            for debt in self._debts:
                if self._client.now >= max(debt.due, self._resumes_at):
                    debt.overdue_at = debt.overdue_at or end

    def _is_still_owed(self, debt: Debt) -> bool:
        client, message = self._client, debt.message
        told = [
            mark.event_id
            for mark in client.marks[message.place]
            if mark.cursor
            and (debt.operation == ADVANCE or mark.cursor.device_id != client.world.device_ids[client.party])
        ]
        if not client.holds(message.id) or any(
            (client.world.distance(each, message.id) or 0) >= 0 for each in told
        ):
            return False
        if debt.operation == SIGNAL:
            with suppress(UnsureError):
                return not why_not_send(client, message) and message.id not in client.view.redacted
        return debt.operation == ADVANCE

    def _advance(self, frame: Frame, view: JsonObject) -> Iterator[Breach]:
        client, world, event = self._client, self._client.world, signed_in(view)
        if not (cursor := shapes.cursor_in(view)):
            return
        position, earlier = cursor.position, self._advances.setdefault(cursor.place, [])
        if self._unavailable.pop(position.event_id, event) != event:
            yield client.breach("AK-ADMIT-05", "a retry is not the event that was refused", cursor, frame)
        if any(each == cursor for _, each in earlier):
            return
        # The requests of one step may overlap, and so arrive in either order.
        if earlier and earlier[-1][0].step != frame.step:
            before = earlier[-1][1].position
            if (distance := world.distance(position.event_id, before.event_id) or 0) < 0:
                yield client.breach(
                    "AK-DEBOUNCE-10", "an advance is behind an earlier one of this client", cursor, frame
                )
            elif distance and position.hlc <= before.hlc:
                yield client.breach(
                    "AK-CURSOR-11", "an advance has no greater HLC than the one before it", cursor, frame
                )
        earlier.append((frame, cursor))
        if position.event_id not in self._read:
            yield client.breach(
                "AK-CURSOR-10",
                "the client wrote a cursor at a message that its user did not read",
                cursor,
                frame,
            )
        elif reason := self._read[position.event_id][ADVANCE]:
            yield client.breach(
                reason, "an advance is not beyond the cursor that the client knew", cursor, frame
            )
        yield from self._misplaced(frame, cursor, world.messages.get(position.event_id))

    def _receipt(self, frame: Frame, view: JsonObject) -> Iterator[Breach]:
        client, receipt = self._client, read(view.get("plaintext"), Receipt)
        if not (receipt and (envelope := read(view["params"], shapes.Envelope))):
            return
        self._sent[frame.connection] = receipt.event_id
        limit, until = self._paused.get(envelope.scope_ref.stream, (frame, 0))
        if client.now < until and min(client.calls, default=0) > arrival(limit):
            yield client.breach(
                "AK-DEBOUNCE-07", "a receipt was sent before retry_after_ms had passed", receipt, frame, limit
            )
        if receipt.event_id not in self._read and not self._has_entered:
            yield client.breach(
                "AK-CURSOR-10",
                "the client sent a receipt for a message that its user did not read",
                receipt,
                frame,
            )
        if not (message := client.world.messages.get(receipt.event_id)):
            return
        if envelope.scope_ref.stream != message.stream:
            yield client.breach(
                "AK-POLICY-18", "a receipt went to another scope than its message's", receipt, frame
            )
        yield from self._misplaced(frame, Placed(envelope.realm_id, receipt.read_scope), message)
        client.need_view()
        if client.calls and (reason := why_not_send(client, message)):
            yield client.breach(
                reason, "the client sent a receipt that its policy or preference forbids", receipt, frame
            )
        elif not self._has_entered and (reason := self._read.get(message.id, {}).get(SIGNAL, "")):
            yield client.breach(
                reason, "the client announced what its user had read in private", receipt, frame
            )

    def _misplaced(self, frame: Frame, named: Placed, message: Message | None) -> Iterator[Breach]:
        """A read scope may be wider than a track. If it is a track or a thread, it is the message's."""
        place, parent = named.place, message and message.parent
        if (
            not message
            or (parent and not self._client.holds(parent.id))
            or not (place.track or place.kind == "thread")
        ):
            return
        if place != message.place:
            requirement = (
                "AK-THREAD-03" if place.kind == "thread" else "AK-THREAD-01" if parent else "AK-CURSOR-05"
            )
            yield self._client.breach(
                requirement, "a position was sent for another track or thread than its own", named, frame
            )

    def _answer(self, frame: Frame) -> None:
        view, problem, cursor = frame.view, shapes.problem_in(frame.view), shapes.cursor_in(frame.view)
        wait, event_id = (
            integer_at(view.get("error"), "retry_after_ms"),
            cursor.position.event_id if cursor else self._sent.get(frame.connection, ""),
        )
        if "error" in view:
            self._postpone(wait)
        if problem == "temporarily_unavailable" and cursor:
            self._unavailable[event_id] = signed_in(view)
        elif (
            problem == "rate_limited"
            and (scope := read(signed_in(view).get("scope_ref"), shapes.ScopeRef))
            and not cursor
        ):
            self._paused[scope.stream] = frame, self._client.now + wait
        # Signals may be lost, so only a rate limit obliges a client to send one again.
        if problem in (_PASSING if cursor else _PASSING[:1]):
            return
        message, covers = self._client.world.messages.get(event_id), self._client.world.covers
        self._debts = [
            debt
            for debt in self._debts
            if not (
                message
                and (debt.operation, debt.message.place) == (frame.name, message.place)
                and covers(event_id, debt.message.id)
            )
        ]
