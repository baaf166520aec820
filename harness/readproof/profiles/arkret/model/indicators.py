"""Which of the receipts that reached a client it must, may and must not show."""

from contextlib import suppress
from dataclasses import dataclass

from readproof.engine.history import Called, Controlled, Identified
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import is_scoped, preference, why_not_show
from readproof.profiles.arkret.model.shapes import (
    Actor,
    Envelope,
    Faults,
    Place,
    Placed,
    Receipt,
    UnsureError,
    read,
    timestamp,
)
from readproof.profiles.arkret.model.world import Message, arrival
from readproof.values import Json, JsonObject, objects_at, text_at
from readproof.wire.frames import Entry, Frame


@dataclass(eq=False)
class Heard:
    arrived: int
    envelope: Envelope
    receipt: Receipt
    message: Message
    why_not: str = ""
    """The requirement that forbids showing it, if one surely does."""
    is_accepted: bool = False
    is_due: bool = False
    """It must still be shown. An indicator may lapse when its receipt expires or the client reconnects."""

    @property
    def place(self) -> Place:
        place = Placed(self.envelope.realm_id, self.receipt.read_scope).place
        return (
            place._replace(track=self.message.place.track) if self.receipt.read_scope.track_scope else place
        )


class Indicators:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._heard: list[Heard] = []
        self._waiting: list[Heard] = []
        """Those that no barrier has passed yet."""
        self._malformed = ""
        """The requirement that the latest Signal broke which could not be read as a receipt."""

    def take(self, entry: Entry) -> None:
        match entry:
            case Frame(name="signal", view={"params": {"envelope": sealed}}):
                if entry.connection in self._client.streams:
                    self._hear(arrival(entry), sealed)
            case Controlled(name="barrier"):
                waiting, self._waiting = self._waiting, []
                for heard in (each for each in waiting if each.arrived < entry.params["before"]):
                    with suppress(UnsureError):
                        heard.why_not = self._why_not(heard)
                        heard.is_accepted = heard.is_due = not heard.why_not
            case Controlled(name="stream_ended") | Identified():
                self._waiting.clear()
                for heard in self._heard:
                    heard.is_due = False
                    heard.is_accepted &= not isinstance(entry, Identified)
            case Called(subject="clock.set" | "keys.install"):
                self._waiting.clear()

    def review(self) -> None:
        """Ends the receipts that a change of the view forbids. Under the earlier policy they may stay."""
        client = self._client
        for heard in (each for each in self._heard if not each.why_not):
            with suppress(UnsureError):
                if not why_not_show(client, heard.message) and client.holds(heard.message.id):
                    continue
                if heard.is_accepted and is_scoped(client) and client.holds(heard.message.id):
                    heard.why_not = "AK-SCOPE-06"
            for each in self._heard:  # It may have replaced an earlier receipt of its reader.
                each.is_due &= each.receipt.actor_id != heard.receipt.actor_id

    def faults(self, params: JsonObject, result: JsonObject) -> Faults:
        """Judges what `receipts.list` returned."""
        client, asked, readers = self._client, read(params, Placed), objects_at(result, "readers")
        if not asked:
            return
        shown = {read(each.get("actor_id"), Actor): text_at(each, "event_id") for each in readers}
        for reader in shown.items():
            named = [each for each in self._heard if (each.receipt.actor_id, each.message.id) == reader]
            here = [each for each in named if asked.place in (each.place, each.message.place)]
            if all(each.why_not for each in here):
                unfounded = self._malformed or ("AK-THREAD-01" if named else "AK-UNREAD-02")
                yield here[-1].why_not if here else unfounded, "shows a reader without a valid receipt"
            elif not preference(client, here[0].message.strand, "display"):
                yield "AK-PREF-06", "shows a reader in spite of display=false"
        for heard in (each for each in self._heard if each.is_due and each.place == asked.place):
            message, at = heard.message, shown.get(heard.receipt.actor_id)
            if heard.envelope.expires_at <= timestamp(client.now) or not preference(
                client, message.strand, "display"
            ):
                continue
            if at and (client.world.distance(at, message.id) or 0) < 0:
                yield "AK-DEBOUNCE-08", "shows a reader behind a receipt of theirs"
            elif not at and message.id not in client.view.redacted:
                yield "AK-RECEIPT-14", "leaves out a reader whose receipt is valid"

    def _hear(self, arrived: int, sealed: Json) -> None:
        world, envelope = self._client.world, read(sealed, Envelope)
        receipt = read(plaintext := world.signing(sealed).get("plaintext"), Receipt)
        if not envelope:
            self._malformed = "AK-RECEIPT-11"
        elif not world.is_signed_by(sealed, envelope.sender_device_id, envelope.sender_actor_id):
            self._malformed = "AK-RECEIPT-08"
        elif not receipt or int(receipt.payload_sequence) >= 2**64:
            self._malformed = "AK-RECEIPT-04" if plaintext else "AK-RECEIPT-09"
        elif receipt.actor_id != envelope.sender_actor_id:
            self._malformed = "AK-RECEIPT-07"
        elif message := world.messages.get(receipt.event_id):
            self._heard.append(heard := Heard(arrived, envelope, receipt, message))
            self._waiting.append(heard)

    def _why_not(self, heard: Heard) -> str:
        """The two streams are independent, so this is known only if the view stood still meanwhile."""
        client, envelope, message = self._client, heard.envelope, heard.message
        client.need_view()
        stream, sealed = envelope.scope_ref.stream, envelope.encrypted_payload
        key = [client.keys.get(stream, {}).get(name) for name in ("epoch", "group_state_ref")]
        if key != [sealed.get("epoch"), text_at(sealed, "key_ref", "group_state_ref")]:
            return "AK-RECEIPT-09"
        if envelope.expires_at < timestamp(client.now):
            return "AK-RECEIPT-10"
        if stream != message.stream:
            return "AK-POLICY-18"
        bases = {envelope.realm_id: envelope.parent_realm_authority_commit_id}
        bases[stream] = envelope.authority_commit_id
        commits = (row.commit for row in client.world.rows.values())
        named = [each.event_ref for each in commits if bases.get(each.stream_ref.stream) == each.commit_id]
        if len(named) < len(bases):
            return "AK-RECEIPT-09"
        above = [
            each
            for each in self._heard[: self._heard.index(heard)]
            if (each.envelope.sender_device_id, each.envelope.scope_ref.stream)
            == (envelope.sender_device_id, stream)
            and int(each.receipt.payload_sequence) >= int(heard.receipt.payload_sequence)
        ]
        if any(each.is_accepted for each in above):
            return "AK-SIGNAL-04"
        if requirement := why_not_show(client, message):
            return requirement
        is_held = client.can_place(message) and all(
            client.view.row(each) and each not in client.world.forged for each in named
        )
        is_plain = envelope.signal_class == "session" and heard.receipt.actor_id != Actor(client.account)
        is_placed = heard.place in (message.place, Place(envelope.realm_id, "realm", "", ""))
        # One that only the policy kept from being shown may have used up its number.
        if not (is_held and is_plain and is_placed) or any("-RECEIPT-" not in each.why_not for each in above):
            raise UnsureError
        return ""
