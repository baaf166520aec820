"""The cursors and receipts that a client must not send."""

from collections.abc import Iterator
from contextlib import suppress

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import why_not_send
from readproof.profiles.arkret.model.shapes import (
    Cursor,
    Envelope,
    Faults,
    Placed,
    Receipt,
    UnsureError,
    read,
    timestamp,
)
from readproof.profiles.arkret.model.world import Message, arrival, sent, signed_in
from readproof.values import JsonObject, integer_at, text_at
from readproof.wire.frames import Entry, Frame


class Requests:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._read: set[str] = set()
        self._read_anew: set[str] = set()
        """The messages that may have been beyond the cursor when they were read."""
        self._read_openly: set[str] = set()
        """Those for which a receipt may have been allowed then."""
        self._has_entered = self._was_away = False
        self._rekeyed_at = 0
        self._advances: dict[shapes.Place, list[tuple[int, Cursor]]] = {}
        """Each with its step."""
        self._unavailable: dict[str, JsonObject] = {}
        """By position, the advance that has to be retried as it was."""
        self._refused: set[str] = set()
        """The positions whose advance was refused for good, and that the user has not read again."""
        self._paused: dict[str, tuple[int, int]] = {}
        """By scope, the index of the latest rate limit and the time of its end."""
        self._sequences: dict[str, dict[int, int]] = {}
        """By scope, the step at which each number was used."""
        self._nonces: dict[tuple[str, str, str], str] = {}
        """The signature of the envelope that used each."""

    def take(self, entry: Entry) -> Iterator[Breach]:
        match entry:
            case Called() if message := self._client.read_by(entry):
                self._note(message)
            case Called(subject="strand.enter"):
                self._has_entered = True
            case Called(subject="keys.install"):
                self._rekeyed_at = entry.index
            case Controlled(name="stream_ended"):  # The tap may now miss an envelope's first try.
                self._was_away = True
            case Identified():  # Only a sender's numbers have to outlast a restart.
                self._advances, self._unavailable, self._paused, self._refused = {}, {}, {}, set()
            case Frame(kind="request", name=shapes.ADVANCE | shapes.SIGNAL) if entry.note != "duplicated":
                judge, view = self._advance if entry.name == shapes.ADVANCE else self._receipt, sent(entry)
                with suppress(UnsureError):
                    for requirement, problem in judge(view, entry.step):
                        shown = view.get("plaintext") or shapes.cursor_in(view)
                        yield self._client.breach(requirement, problem, shown, entry)
            case Frame(kind="response", view=view) if problem := shapes.problem_in(view):
                if problem == "temporarily_unavailable" and (cursor := shapes.cursor_in(view)):
                    self._unavailable[cursor.position.event_id] = signed_in(view)
                elif problem == "param_invalid" and (cursor := shapes.cursor_in(view)):
                    self._refused.update([] if len(self._client.calls) > 1 else [cursor.position.event_id])
                elif problem == "rate_limited" and (envelope := read(view.get("params"), Envelope)):
                    until = self._client.now + integer_at(view["error"], "retry_after_ms")
                    self._paused[envelope.scope_ref.stream] = arrival(entry), until

    def _note(self, message: Message) -> None:
        is_known = is_private = False
        with suppress(UnsureError):
            is_known = any(mark.is_sure for mark in self._client.marks_past(message))
            is_private = bool(why_not_send(self._client, message))
        self._unavailable.pop(message.id, None)
        self._refused.discard(message.id)
        self._read.add(message.id)
        self._read_anew.update([] if is_known else [message.id])
        self._read_openly.update([] if is_private else [message.id])

    def _advance(self, view: JsonObject, step: int) -> Faults:
        if not (cursor := shapes.cursor_in(view)):
            return
        event_id, earlier = cursor.position.event_id, self._advances.setdefault(cursor.place, [])
        if self._unavailable.pop(event_id, signed_in(view)) != signed_in(view):
            yield "AK-ADMIT-05", "a retry is not the event that was refused"
        if event_id in self._refused:
            yield "AK-SYNC-09", "an advance that was refused for good was sent again"
        if any(each == cursor for _, each in earlier):
            return
        # The requests of one step may overlap, and so arrive in either order.
        if earlier and earlier[-1][0] != step:
            before = earlier[-1][1].position
            if (distance := self._client.world.distance(event_id, before.event_id) or 0) < 0:
                yield "AK-DEBOUNCE-10", "an advance is behind an earlier one of this client"
            elif distance and cursor.position.hlc <= before.hlc:
                yield "AK-CURSOR-11", "an advance has no greater HLC than the one before it"
        earlier.append((step, cursor))
        if event_id not in self._read:
            yield "AK-CURSOR-10", "the client wrote a cursor at a message that its user did not read"
        elif event_id not in self._read_anew:
            yield "AK-DEBOUNCE-10", "an advance is not beyond the cursor that the client knew"
        if message := self._client.world.messages.get(event_id):
            yield from self._misplaced(cursor.place, message)

    def _receipt(self, view: JsonObject, step: int) -> Faults:
        client, receipt = self._client, read(view.get("plaintext"), Receipt)
        if not (receipt and (envelope := read(view["params"], Envelope))):
            return
        yield from self._reused_numbers(envelope, int(receipt.payload_sequence), step)
        if envelope.signal_class != "session":
            yield "AK-RECEIPT-02", "a receipt's signal_class is not session"
        limited_at, until = self._paused.get(envelope.scope_ref.stream, (0, 0))
        if client.now < until and min(client.calls, default=0) > limited_at and not client.has_real_clock:
            yield "AK-DEBOUNCE-07", "a receipt was sent before retry_after_ms had passed"
        if receipt.event_id not in self._read and not self._has_entered:
            yield "AK-CURSOR-10", "the client sent a receipt for a message that its user did not read"
        if not (message := client.world.messages.get(receipt.event_id)):
            return
        if envelope.scope_ref.stream != message.stream:
            yield "AK-POLICY-18", "a receipt went to another scope than its message's"
        yield from self._misplaced(Placed(envelope.realm_id, receipt.read_scope).place, message)
        client.need_view()
        is_informed = (
            envelope.sent_at > timestamp(client.settled_time) if client.has_real_clock else client.calls
        )
        if is_informed and (requirement := why_not_send(client, message)):
            yield requirement, "the client sent a receipt that its policy or preference forbids"
        elif message.id in self._read - self._read_openly and not self._has_entered:
            yield "AK-CURSOR-10", "the client announced what its user had read in private"

    def _reused_numbers(self, envelope: Envelope, number: int, step: int) -> Faults:
        scope, sealed, proof = (
            envelope.scope_ref.stream,
            envelope.encrypted_payload,
            envelope.proof.get("jws", ""),
        )
        nonce = scope, text_at(sealed, "epoch"), text_at(sealed, "nonce")
        if self._nonces.get(nonce) == proof:
            return  # An exact retry repeats both.
        is_rekeyed = min(self._client.calls, default=0) > self._rekeyed_at and not self._was_away
        if is_rekeyed and text_at(self._client.keys.get(scope), "epoch") not in (
            "",
            text_at(sealed, "epoch"),
        ):
            yield "AK-SIGNAL-05", "a Signal was not sealed with its scope's current epoch"
        earlier = self._sequences.setdefault(scope, {})
        if number in earlier or any(each > number and at < step for each, at in earlier.items()):
            yield "AK-RECEIPT-06", "a receipt has no greater payload_sequence than an earlier one"
        if self._nonces.setdefault(nonce, proof) != proof:
            yield "AK-SIGNAL-05", "two Signals were sealed with one key and one nonce"
        earlier[number] = step

    def _misplaced(self, place: shapes.Place, message: Message) -> Faults:
        """A read scope may be wider than a track. If it is a track or a thread, it is the message's."""
        is_thread = place.kind == "thread"
        if place != message.place and (place.track or is_thread) and self._client.can_place(message):
            requirement = (
                "AK-THREAD-03" if is_thread else "AK-THREAD-01" if message.parent else "AK-CURSOR-05"
            )
            yield requirement, "a position was sent for another track or thread than its own"
