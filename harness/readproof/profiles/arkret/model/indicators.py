"""Which of the receipts that reached a client it must, may and must not show."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import is_scoped, preference, why_not_show
from readproof.profiles.arkret.model.shapes import Actor, Envelope, Place, Placed, Receipt, UnsureError, read
from readproof.profiles.arkret.model.world import Message, arrival
from readproof.values import Json, objects_at, text_at
from readproof.wire.frames import Entry, Frame


@dataclass(eq=False)
class Heard:
    frame: Frame
    envelope: Envelope
    receipt: Receipt
    message: Message
    why_not: str = ""
    """The requirement that forbids showing it, if one surely does."""
    is_accepted: bool = False
    is_due: bool = False
    """It must still be shown. An indicator may lapse when its receipt expires or the client reconnects."""

    @property
    def sender(self) -> object:
        return self.envelope.sender_device_id, self.envelope.scope_ref

    @property
    def place(self) -> Place:
        if self.receipt.read_scope.track_scope == "all":
            return self.message.place._replace(kind="strand", ref=self.receipt.read_scope.object_ref)
        return Placed(self.envelope.realm_id, self.receipt.read_scope).place


class Indicators:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._heard: list[Heard] = []
        self._waiting: list[Heard] = []
        """Those that no barrier has passed yet."""
        self._looked_at = 0
        self._malformed = ""
        """The requirement that the latest Signal broke which could not be read as a receipt."""

    def take(self, entry: Entry) -> Iterator[Breach]:
        client = self._client
        if self._looked_at < client.changed_at:
            self._looked_at = client.changed_at
            self._withdraw()
        match entry:
            case Frame(kind="event", name="signal") if entry.connection in client.streams:
                self._hear(entry, entry.view["params"].get("envelope"))
            case Controlled(name="barrier"):
                waiting, self._waiting = self._waiting, []
                for heard in waiting:
                    with suppress(UnsureError):
                        self._decide(heard, entry.params["before"])
            case Controlled(name="stream_ended") | Identified():
                self._waiting.clear()
                for heard in self._heard:
                    heard.is_due = False
                    heard.is_accepted &= not isinstance(entry, Identified)
            case Called(subject="clock.set" | "keys.install"):
                self._waiting.clear()
            case Returned() if (call := client.calls.get(entry.call)) and call.subject == "receipts.list":
                if (asked := read(call.params, Placed)) and not entry.error:
                    with suppress(UnsureError):
                        yield from self._judge(asked.place, call, entry)

    def _hear(self, frame: Frame, sealed: Json) -> None:
        world = self._client.world
        signing, envelope = world.signing(sealed), read(sealed, Envelope)
        receipt = read(signing.get("plaintext"), Receipt)
        if not envelope:
            self._malformed = "AK-RECEIPT-11"
        elif not world.is_signed_by(sealed, envelope.sender_device_id, envelope.sender_actor_id):
            self._malformed = "AK-RECEIPT-08"
        elif not receipt or int(receipt.payload_sequence) >= 2**64:
            self._malformed = "AK-RECEIPT-04" if signing["plaintext"] else "AK-RECEIPT-09"
        elif receipt.actor_id != envelope.sender_actor_id:
            self._malformed = "AK-RECEIPT-07"
        elif message := world.messages.get(receipt.event_id):
            self._heard.append(heard := Heard(frame, envelope, receipt, message))
            self._waiting.append(heard)

    def _decide(self, heard: Heard, before: int) -> None:
        """The two streams are independent, so the view must not have changed around the receipt."""
        client, envelope, message = self._client, heard.envelope, heard.message
        client.need_view()
        if arrival(heard.frame) >= before:
            return
        stream, sealed, sequence = (
            envelope.scope_ref.stream,
            envelope.encrypted_payload,
            int(heard.receipt.payload_sequence),
        )
        earlier = [each for each in self._heard[: self._heard.index(heard)] if each.sender == heard.sender]
        above = [
            each for each in earlier if int(each.receipt.payload_sequence) >= sequence and not each.why_not
        ]
        key = client.keys.get(stream, {})
        bases = {stream: envelope.authority_commit_id}
        if envelope.scope_ref.circle_id:
            bases[envelope.realm_id] = envelope.parent_realm_authority_commit_id
        client.need_whole(stream)
        client.need_whole(envelope.realm_id)
        is_based = all(
            any(row.commit.commit_id == name for row in client.view.streams.get(each, {}).values())
            for each, name in bases.items()
        )
        if (sealed.get("epoch"), text_at(sealed, "key_ref", "group_state_ref")) != (
            key.get("epoch"),
            key.get("group_state_ref"),
        ):
            heard.why_not = "AK-RECEIPT-09"
        elif _milliseconds(envelope.expires_at) < client.now:
            heard.why_not = "AK-RECEIPT-10"
        elif stream != message.stream:
            heard.why_not = "AK-POLICY-18"
        elif not is_based:
            # A commit that the client lacks may be on its way.
            is_known = {
                row.commit.commit_id
                for row in client.world.rows.values()
                if bases.get(row.commit.stream_ref.stream) == row.commit.commit_id
            }
            heard.why_not = "" if len(is_known) == len(bases) else "AK-RECEIPT-09"
        elif any(each.is_accepted for each in above):
            heard.why_not = "AK-SIGNAL-04"
        elif reason := why_not_show(client, message):
            heard.why_not = reason
        else:
            is_plain = envelope.signal_class == "session" and heard.receipt.actor_id != Actor(client.account)
            is_placed = heard.place in (message.place, Place(envelope.realm_id, "realm", "", ""))
            heard.is_accepted = heard.is_due = (
                is_plain and is_placed and client.holds(message.id) and not above
            )

    def _withdraw(self) -> None:
        """Ends the receipts that a change forbids. Under the earlier policy they may stay or go."""
        client = self._client
        for heard in (each for each in self._heard if each.is_accepted and not each.why_not):
            was_due, heard.is_due = heard.is_due, False
            with suppress(UnsureError):
                if not why_not_show(client, heard.message):
                    heard.is_due = was_due and client.holds(heard.message.id)
                elif is_scoped(client):
                    heard.why_not = "AK-SCOPE-06"

    def _judge(self, place: Place, call: Called, end: Returned) -> Iterator[Breach]:
        client, shown = self._client, dict[Actor | None, str]()
        client.need_view()
        for reader in objects_at(end.result, "readers"):
            actor, event_id = read(reader.get("actor_id"), Actor), text_at(reader, "event_id")
            shown[actor] = event_id
            named = [
                each for each in self._heard if (each.receipt.actor_id, each.message.id) == (actor, event_id)
            ]
            here = [
                each
                for each in named
                if place == each.place or (place == each.message.place and each.place.kind != "thread")
            ]
            if all(each.why_not for each in here):
                requirement = (
                    here[-1].why_not
                    if here
                    else self._malformed or ("AK-THREAD-01" if named else "AK-UNREAD-02")
                )
                yield client.breach(
                    requirement,
                    "receipts.list shows a reader for whom it has no valid receipt",
                    reader,
                    end,
                    *(each.frame for each in here),
                )
            elif not preference(client, here[0].message.strand, "display"):
                yield client.breach(
                    "AK-PREF-06", "receipts.list shows a reader in spite of display=false", reader, end
                )
        for heard in self._heard:
            message, at = heard.message, shown.get(heard.receipt.actor_id)
            is_live = heard.is_due and _milliseconds(heard.envelope.expires_at) > client.now
            if not (
                is_live
                and heard.place == place
                and client.holds(message.id)
                and preference(client, message.strand, "display")
            ):
                continue
            if at and (client.world.distance(at, message.id) or 0) < 0:
                yield client.breach(
                    "AK-DEBOUNCE-08",
                    "receipts.list shows a reader behind a receipt of theirs",
                    end.result,
                    end,
                    heard.frame,
                )
            elif not at and message.id not in client.view.redacted:
                yield client.breach(
                    "AK-RECEIPT-14",
                    "receipts.list leaves out a reader whose receipt is valid",
                    end.result,
                    end,
                    heard.frame,
                )


def _milliseconds(time: str) -> float:
    try:
        return datetime.fromisoformat(time).timestamp() * 1000
    except ValueError:
        raise UnsureError from None
