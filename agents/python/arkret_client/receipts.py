"""Telling others how far the user has read."""

from collections.abc import Callable, Hashable
from pathlib import Path

from arkret_client.ciphers import SIGNAL_SUITE, seal_signal
from arkret_client.formats import Json, canonical, stream_of, timestamp
from arkret_client.keys import Keys
from arkret_client.outbox import Outbox
from arkret_client.preferences import Preferences
from arkret_client.rules.sequence import Allocator
from arkret_client.rules.signals import nonce
from arkret_client.station import Station
from arkret_client.storage import StoredNumbers
from arkret_client.timeline import Commit

LIFE_MS = 30_000


class Receipts:
    def __init__(
        self, station: Station, keys: Keys, preferences: Preferences, clock: Callable[[], int], folder: Path
    ) -> None:
        self.station = station
        self.keys = keys
        self.preferences = preferences
        self.timeline = preferences.policies.timeline
        self.clock = clock
        self.outbox = Outbox(clock, self.send)
        self.sequence = Allocator(StoredNumbers(folder / "sequences.json"))

    def queue(self, message: Commit) -> None:
        if self.preferences.may_send(message.event["payload"]["strand_id"]):
            self.outbox.put(self.key_of(message), message.event)

    def key_of(self, message: Commit) -> Hashable:
        return message.event["realm_id"], canonical(self.timeline.read_scope(message, "object_ref"))

    async def send(self, event: Json) -> None:
        """Preferences and policy may have changed while the receipt waited."""
        message = self.timeline.message(event["event_id"])
        if message and self.preferences.may_send(event["payload"]["strand_id"]):
            number = self.sequence.take(message.stream)
            envelope = self.sealed(self.header(event["scope_ref"], number), self.plaintext(message, number))
            await self.station.call("signal.command.send", self.keys.signed_signal(envelope))

    def plaintext(self, message: Commit, number: int) -> Json:
        return {
            "kind": "ak.receipt.read",
            "payload_sequence": str(number),
            "actor_id": self.keys.actor_id,
            "read_scope": self.timeline.read_scope(message, "object_ref"),
            "event_id": message.event["event_id"],
        }

    def header(self, scope_ref: Json, number: int) -> Json:
        """The sequence number never repeats within a scope, so it serves as the nonce's counter too."""
        key, realm_id = self.keys.scope_keys[stream_of(scope_ref)], scope_ref["realm_id"]
        head, realm_head = (
            self.timeline.of_stream(stream)[-1].id for stream in (stream_of(scope_ref), realm_id)
        )
        return {
            "realm_id": realm_id,
            "scope_ref": scope_ref,
            "sender_actor_id": self.keys.actor_id,
            "sender_device_id": self.keys.device_id,
            "authority_commit_id": head,
            **({"parent_realm_authority_commit_id": realm_head} if "circle_id" in scope_ref else {}),
            "signal_class": "session",
            "sent_at": timestamp(now := self.clock()),
            "expires_at": timestamp(now + LIFE_MS),
            "encrypted_payload": {
                "scheme": "ak.signal_exporter_aead.v1",
                "purpose": "ak.signal.v1",
                "aead_profile": SIGNAL_SUITE,
                "key_ref": {"group_state_ref": key.group_state_ref},
                "epoch": key.epoch,
                "nonce": nonce(number),
            },
        }

    def sealed(self, header: Json, receipt: Json) -> Json:
        return seal_signal(self.keys.scope_keys[stream_of(header["scope_ref"])].root, header, receipt)
