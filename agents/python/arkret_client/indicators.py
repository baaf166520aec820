"""Showing how far others have read. The Station cannot see a receipt, so every check is made here."""

from collections import defaultdict
from collections.abc import Callable

from arkret_client.formats import Json, canonical, stream_of, timestamp
from arkret_client.keys import Keys, decrypt
from arkret_client.preferences import Preferences
from arkret_client.rules.encoding import digest
from arkret_client.rules.policy import may_show
from arkret_client.rules.sequence import ACCEPTED, HighWater
from arkret_client.timeline import Commit

_ENVELOPE_FIELDS = {
    *("realm_id", "scope_ref", "sender_actor_id", "sender_device_id", "commit_ref", "signal_class"),
    *("sent_at", "expires_at", "encrypted_payload", "proof"),
}
_RECEIPT_FIELDS = {"kind", "payload_sequence", "actor_id", "read_scope", "event_id"}


class Indicators:
    def __init__(self, keys: Keys, preferences: Preferences, clock: Callable[[], int]) -> None:
        self.keys = keys
        self.preferences = preferences
        self.timeline = preferences.policies.timeline
        self.clock = clock
        self.shown: defaultdict[bytes, dict[bytes, tuple[Json, Commit]]] = defaultdict(dict)
        """Each reader and the message that they reached, by read scope."""
        self.sequences = HighWater()

    def take(self, envelope: Json) -> None:
        if not (self.is_opaque(envelope) and self.is_authentic(envelope)):
            return
        receipt = self.opened(envelope) if self.has_basis(envelope) and self.is_live(envelope) else None
        if not (receipt and self.is_closed(receipt) and self.is_senders_own(envelope, receipt)):
            return
        message = self.timeline.commits.get(receipt["event_id"])
        if (
            message
            and self.is_new(envelope, receipt)
            and self.names_its_timeline(receipt, message)
            and self.is_in_scope(envelope, message)
            and self.is_allowed(message)
        ):
            self.show(receipt["actor_id"], message)

    def is_opaque(self, envelope: Json) -> bool:
        return envelope.keys() == _ENVELOPE_FIELDS

    def is_authentic(self, envelope: Json) -> bool:
        proof = envelope["proof"]
        return proof["verification_method"] == envelope["sender_device_id"] and self.keys.is_proved(
            canonical(envelope, "proof"), proof, envelope["sender_actor_id"]
        )

    def has_basis(self, envelope: Json) -> bool:
        basis = envelope["commit_ref"], stream_of(envelope["scope_ref"])
        return any((commit.id, commit.stream) == basis for commit in self.timeline.commits.values())

    def is_live(self, envelope: Json) -> bool:
        return bool(envelope["expires_at"] > timestamp(self.clock()))

    def opened(self, envelope: Json) -> Json | None:
        sealed, key = envelope["encrypted_payload"], self.key_for(envelope)
        described = {name: sealed[name] for name in sealed.keys() - {"nonce", "ciphertext"}}
        return (
            decrypt(key, sealed, canonical({**envelope, "encrypted_payload": described}, "proof"))
            if key
            else None
        )

    def key_for(self, envelope: Json) -> bytes:
        epoch, key = self.keys.scope_keys.get(stream_of(envelope["scope_ref"]), (None, b""))
        return key if envelope["encrypted_payload"]["epoch"] == epoch else b""

    def is_closed(self, receipt: Json) -> bool:
        return receipt.keys() - {"hlc"} == _RECEIPT_FIELDS and receipt["kind"] == "ak.receipt.read"

    def is_senders_own(self, envelope: Json, receipt: Json) -> bool:
        return bool(receipt["actor_id"] == envelope["sender_actor_id"] != self.keys.actor_id)

    def is_new(self, envelope: Json, receipt: Json) -> bool:
        sender = canonical([envelope[name] for name in ("sender_actor_id", "sender_device_id", "scope_ref")])
        envelope_digest = digest(canonical(envelope, "proof"))
        return self.sequences.receive(sender, int(receipt["payload_sequence"]), envelope_digest) == ACCEPTED

    def names_its_timeline(self, receipt: Json, message: Commit) -> bool:
        if message.event["kind"] != "ak.message.create":
            return False
        own = self.timeline.read_scope(message, "object_ref")
        every_track = {"kind": "strand", "object_ref": own["object_ref"], "track_scope": "all"}
        return receipt["read_scope"] in (own, every_track)

    def is_in_scope(self, envelope: Json, message: Commit) -> bool:
        return stream_of(envelope["scope_ref"]) == message.stream

    def is_allowed(self, message: Commit) -> bool:
        policy = self.preferences.policies.of_scope(message.event["scope_ref"])
        return may_show(policy, self.keys.actor_id, message.event["actor_id"])

    def show(self, actor_id: Json, message: Commit) -> None:
        readers, name = (
            self.shown[canonical(self.timeline.read_scope(message, "object_ref"))],
            canonical(actor_id),
        )
        if name not in readers or message.is_after(readers[name][1]):
            readers[name] = actor_id, message

    def readers(self, realm_id: str, read_scope: Json) -> Json:
        return {
            "readers": [
                {"actor_id": actor_id, "event_id": message.event["event_id"]}
                for actor_id, message in self.shown[canonical(read_scope)].values()
                if self.is_displayed(message)
            ]
        }

    def is_displayed(self, message: Commit) -> bool:
        return bool(self.preferences.effective(message.event["payload"]["strand_id"])["display"])
