"""This device's keys, and the public keys of the devices that it trusts."""

from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from arkret_client.formats import Json, from_base64url, stream_of, timestamp
from arkret_client.rules import signals
from arkret_client.rules.hlc import first_hlc, next_hlc
from arkret_client.rules.proofs import sign_event, verify_event


class ScopeKey(NamedTuple):
    epoch: str
    group_state_ref: str
    root: bytes


class Keys:
    def __init__(self, device_id: str, identity: Json, devices: list[Json]) -> None:
        self.device_id = device_id
        self.actor_id: Json = identity["actor_id"]
        self.access_token: str = identity["access_token"]
        self.control_realm_id: str = identity["control_realm_id"]
        self.account_data_secret = from_base64url(identity["account_data_secret"])
        self.scope_keys: dict[str, ScopeKey] = {}
        """By stream."""
        self.devices = {device["verification_method"]: device for device in devices}
        self._method: str = identity["verification_method"]
        self._signing_key = Ed25519PrivateKey.from_private_bytes(from_base64url(identity["signing_key"]))
        self._last_hlc = first_hlc(identity["signing_key"].encode())

    def install(self, scope_ref: Json, epoch: str, group_state_ref: str, secret: str) -> None:
        self.scope_keys[stream_of(scope_ref)] = ScopeKey(epoch, group_state_ref, from_base64url(secret))

    def next_hlc(self, now: int) -> str:
        self._last_hlc = next_hlc(self._last_hlc, now)
        return self._last_hlc

    def signed_event(self, kind: str, realm_id: str, payload: Json, now: int) -> Json:
        event = {
            "kind": kind,
            "realm_id": realm_id,
            "scope_ref": {"kind": "realm", "realm_id": realm_id},
            "actor_id": self.actor_id,
            "created_at": timestamp(now),
            "payload": payload,
        }
        return sign_event(event, self._signing_key, self._method)

    def signed_signal(self, envelope: Json) -> Json:
        return {**envelope, "proof": signals.proof(envelope, self._signing_key, self._method)}

    def is_event_authentic(self, event: Json) -> bool:
        public_key = self.public_key(event["producer_proof"], event["actor_id"])
        return bool(public_key) and verify_event(event, public_key)

    def is_signal_authentic(self, envelope: Json) -> bool:
        proof = envelope["proof"]
        public_key = self.public_key(proof, envelope["sender_actor_id"])
        is_senders = proof["verification_method"].endswith(f"#{envelope['sender_device_id']}")
        return bool(is_senders) and signals.verify(envelope, public_key)

    def public_key(self, proof: Json, actor_id: Json) -> str:
        """Empty unless the proof names one of that actor's own devices."""
        device = self.devices.get(proof["verification_method"])
        return str(device["public_key"]) if device and device["actor_id"] == actor_id else ""
