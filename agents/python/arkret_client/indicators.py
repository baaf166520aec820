"""Showing how far others have read. The Station cannot see a receipt, so every check is made here."""

import re
from collections import defaultdict
from collections.abc import Callable

from arkret_client.ciphers import open_signal
from arkret_client.formats import Json, canonical, retyped, stream_of, timestamp
from arkret_client.keys import Keys
from arkret_client.preferences import Preferences
from arkret_client.rules.encoding import digest
from arkret_client.rules.hlc import is_hlc
from arkret_client.rules.policy import may_show
from arkret_client.rules.scope_policy import withdraw
from arkret_client.rules.sequence import ACCEPTED, HighWater
from arkret_client.timeline import Commit

_PARENT = "parent_realm_authority_commit_id"
_ENVELOPE_FIELDS = {
    *("realm_id", "scope_ref", "sender_actor_id", "sender_device_id", "authority_commit_id", "signal_class"),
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
        """Each reader and the message that they reached, by Realm and read scope."""
        self.sequences = HighWater()

    def take(self, envelope: Json) -> None:
        if not (self.is_opaque(envelope) and self.is_authentic(envelope)):
            return
        receipt = self.opened(envelope) if self.has_basis(envelope) and self.is_live(envelope) else {}
        if not (
            self.is_closed(receipt) and self.is_well_typed(receipt) and self.is_senders_own(envelope, receipt)
        ):
            return
        message = self.timeline.message(receipt["event_id"])
        if (
            message
            and self.is_new(envelope, receipt)
            and (read_scope := self.scope_to_show(receipt, message))
            and self.is_in_scope(envelope, message)
            and self.is_allowed(message)
        ):
            self.show(receipt["actor_id"], message, read_scope)

    def is_opaque(self, envelope: Json) -> bool:
        return envelope.keys() - {_PARENT} == _ENVELOPE_FIELDS

    def is_authentic(self, envelope: Json) -> bool:
        return self.keys.is_signal_authentic(envelope)

    def has_basis(self, envelope: Json) -> bool:
        """A Circle's Signal also names a commit of its Realm."""
        scope_ref = envelope["scope_ref"]
        claims = {(envelope["authority_commit_id"], stream_of(scope_ref))}
        if "circle_id" in scope_ref:
            claims.add((envelope.get(_PARENT), scope_ref["realm_id"]))
        return claims <= {(commit.id, commit.stream) for commit in self.timeline.commits.values()}

    def is_live(self, envelope: Json) -> bool:
        return bool(envelope["expires_at"] > timestamp(self.clock()))

    def opened(self, envelope: Json) -> Json:
        root = self.key_for(envelope)
        return open_signal(root, envelope) if root else {}

    def key_for(self, envelope: Json) -> bytes:
        key, sealed = (
            self.keys.scope_keys.get(stream_of(envelope["scope_ref"])),
            envelope["encrypted_payload"],
        )
        named = sealed["epoch"], sealed["key_ref"]["group_state_ref"]
        return key.root if key and named == (key.epoch, key.group_state_ref) else b""

    def is_closed(self, receipt: Json) -> bool:
        return receipt.keys() - {"hlc"} == _RECEIPT_FIELDS and receipt["kind"] == "ak.receipt.read"

    def is_well_typed(self, receipt: Json) -> bool:
        sequence = receipt["payload_sequence"]
        return (
            isinstance(sequence, str)
            and bool(re.fullmatch("0|[1-9][0-9]{0,19}", sequence))
            and int(sequence) < 2**64
            and isinstance(receipt["event_id"], str)
            and receipt["event_id"].startswith("ak:event:")
            and ("hlc" not in receipt or is_hlc(receipt["hlc"]))
        )

    def is_senders_own(self, envelope: Json, receipt: Json) -> bool:
        return bool(receipt["actor_id"] == envelope["sender_actor_id"] != self.keys.actor_id)

    def is_new(self, envelope: Json, receipt: Json) -> bool:
        sender = canonical([envelope[name] for name in ("sender_actor_id", "sender_device_id", "scope_ref")])
        envelope_digest = digest(canonical(envelope, "proof"))
        return self.sequences.receive(sender, int(receipt["payload_sequence"]), envelope_digest) == ACCEPTED

    def scope_to_show(self, receipt: Json, message: Commit) -> Json:
        """Empty if the receipt's read scope does not hold the message."""
        own, given = self.timeline.read_scope(message, "object_ref"), receipt["read_scope"]
        if given == {"kind": "strand", "object_ref": own["object_ref"], "track_scope": "all"}:
            return own
        itself = {"kind": "message", "object_ref": retyped(receipt["event_id"], "message")}
        return dict(given) if given in (own, itself, {"kind": "realm"}) else {}

    def is_in_scope(self, envelope: Json, message: Commit) -> bool:
        return stream_of(envelope["scope_ref"]) == message.stream

    def is_allowed(self, message: Commit) -> bool:
        policy = self.preferences.policies.of_scope(message.event["scope_ref"])
        return may_show(policy, self.keys.actor_id, message.event["actor_id"])

    def withdraw(self) -> None:
        """The policy, or what the user may read, may have changed."""
        for readers in self.shown.values():
            withdraw(readers, lambda reader: self.is_still_allowed(reader[1]))

    def is_still_allowed(self, message: Commit) -> bool:
        return bool(self.timeline.message(message.event["event_id"])) and self.is_allowed(message)

    def show(self, actor_id: Json, message: Commit, read_scope: Json) -> None:
        readers, name = self.shown[canonical([message.realm_id, read_scope])], canonical(actor_id)
        if name not in readers or message.is_after(readers[name][1]):
            readers[name] = actor_id, message

    def readers(self, realm_id: str, read_scope: Json) -> Json:
        return {
            "readers": [
                {"actor_id": actor_id, "event_id": message.event["event_id"]}
                for actor_id, message in self.shown[canonical([realm_id, read_scope])].values()
                if self.is_displayed(message)
            ]
        }

    def is_displayed(self, message: Commit) -> bool:
        return bool(self.preferences.effective(message.event["payload"]["strand_id"])["display"])
