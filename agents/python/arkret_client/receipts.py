"""Telling others how far the user has read."""

import hashlib
from collections.abc import Callable, Hashable

from arkret_client.formats import Json, canonical, stream_of, timestamp
from arkret_client.keys import Keys, encrypt
from arkret_client.outbox import Outbox
from arkret_client.preferences import Preferences
from arkret_client.rules.sequence import Allocator
from arkret_client.station import Station
from arkret_client.timeline import Commit

LIFE_MS = 30_000


class Receipts:
    def __init__(
        self, station: Station, keys: Keys, preferences: Preferences, clock: Callable[[], int]
    ) -> None:
        self.station = station
        self.keys = keys
        self.preferences = preferences
        self.timeline = preferences.policies.timeline
        self.clock = clock
        self.outbox = Outbox(clock, self.send)
        # The sample stores nothing, so it starts from the time to keep the sequence rising across restarts.
        self.sequence = Allocator({}, first=clock())

    def queue(self, message: Commit) -> None:
        if self.preferences.may_send(message.event["payload"]["strand_id"]):
            self.outbox.put(self.key_of(message), message.event)

    def key_of(self, message: Commit) -> Hashable:
        return message.event["realm_id"], canonical(self.timeline.read_scope(message, "object_ref"))

    async def send(self, event: Json) -> None:
        """Preferences and policy may have changed while the receipt waited."""
        message = self.timeline.commits.get(event["event_id"])
        if message and self.preferences.may_send(event["payload"]["strand_id"]):
            envelope = self.sealed(self.header(event["scope_ref"]), self.plaintext(message))
            await self.station.call("signal.command.send", self.signed(envelope))

    def plaintext(self, message: Commit) -> Json:
        return {
            "kind": "ak.receipt.read",
            "payload_sequence": self.sequence.take(message.stream),
            "actor_id": self.keys.actor_id,
            "read_scope": self.timeline.read_scope(message, "object_ref"),
            "event_id": message.event["event_id"],
        }

    def header(self, scope_ref: Json) -> Json:
        stream = stream_of(scope_ref)
        return {
            "realm_id": scope_ref["realm_id"],
            "scope_ref": scope_ref,
            "sender_actor_id": self.keys.actor_id,
            "sender_device_id": self.keys.device_id,
            "commit_ref": [each.id for each in self.timeline.commits.values() if each.stream == stream][-1],
            "signal_class": "session",
            "sent_at": timestamp(self.clock()),
            "expires_at": timestamp(self.clock() + LIFE_MS),
            "encrypted_payload": {
                "scheme": "ak.signal_exporter_aead.v1",
                "purpose": "ak.signal.v1",
                "aead_profile": "A256GCM",
                "key_ref": {"group_state_ref": stream},
                "epoch": self.keys.scope_keys[stream][0],
            },
        }

    def sealed(self, header: Json, receipt: Json) -> Json:
        _, key = self.keys.scope_keys[stream_of(header["scope_ref"])]
        return {
            **header,
            "encrypted_payload": header["encrypted_payload"] | encrypt(key, receipt, canonical(header)),
        }

    def signed(self, envelope: Json) -> Json:
        content = canonical(envelope)
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        return {**envelope, "proof": {**self.keys.prove(content), "envelope_digest": digest}}
