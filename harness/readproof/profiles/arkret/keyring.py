"""The test keys that stand in for DIDs and DPoP, and what a device signs with them."""

import secrets
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from readproof.profiles.arkret.ciphers import seal_value
from readproof.profiles.arkret.reference import proofs
from readproof.profiles.arkret.reference.devices import Caller
from readproof.profiles.arkret.reference.formats import account_id, digest, encode, realm_ref, token
from readproof.values import Json, JsonObject


@dataclass(frozen=True)
class Account:
    name: str
    data_secret: bytes = field(default_factory=secrets.token_bytes)

    @property
    def principal_id(self) -> str:
        return f"ak:did_core:web:{self.name}.test"

    @property
    def actor_id(self) -> JsonObject:
        return {"kind": "account", "account_id": account_id(self.principal_id)}


class Signer:
    """One device. Its id rises with its number, so a case knows which one wins a tie."""

    def __init__(self, account: Account, number: int) -> None:
        self.account = account
        self.access_token = secrets.token_urlsafe()
        self._key = Ed25519PrivateKey.generate()
        self.device_id = f"ak:device:01964137-0000-7000-8000-{number:012}"
        self.caller = Caller(
            account.actor_id, self.device_id, encode(self._key.public_key().public_bytes_raw())
        )

    def directory_entry(self) -> JsonObject:
        return {**vars(self.caller), "verification_method": self.caller.verification_method}

    def identity(self) -> JsonObject:
        return {
            **self.directory_entry(),
            "control_realm_id": self.caller.control_realm_id,
            "access_token": self.access_token,
            "signing_key": encode(self._key.private_bytes_raw()),
            "account_data_secret": encode(self.account.data_secret),
        }

    def jws(self, transcript: bytes) -> str:
        return f"{proofs.JWS_HEADER}..{encode(self._key.sign(transcript))}"

    def event(self, kind: str, scope_ref: JsonObject, payload: Json, created_at: str) -> JsonObject:
        event = {
            "kind": kind,
            # A Realm's first event cannot name the Realm, whose id comes from that event.
            **({"realm_id": scope_ref["realm_id"]} if "realm_id" in scope_ref else {}),
            "scope_ref": scope_ref,
            "actor_id": self.account.actor_id,
            "created_at": created_at,
            "payload": payload,
        }
        content = proofs.event_content(event)
        proof = self._proof(event_digest=digest(content), created_at=created_at)
        proof["jws"] = self.jws(proofs.event_transcript(event, proof))
        return {"event_id": token("event", content), **event, "producer_proof": proof}

    def data_payload(self, key: str, value: Json, revision: int) -> JsonObject:
        """With no value, the payload deletes the entry."""
        payload = {"key": key, "expected_server_revision": revision}
        if value is None:
            return {**payload, "tombstone": True}
        sealed = seal_value(self.account.data_secret, self.account.actor_id, key, value)
        return {**payload, "encrypted_payload": sealed}

    def data_event(self, payload: JsonObject, created_at: str) -> JsonObject:
        return self.event("ak.account_data.set", realm_ref(self.caller.control_realm_id), payload, created_at)

    def signed(self, envelope: JsonObject) -> JsonObject:
        proof = self._proof(envelope_digest=proofs.envelope_digest(envelope))
        return {**envelope, "proof": {**proof, "jws": self.jws(proofs.signal_transcript(envelope, proof))}}

    def _proof(self, **fields: str) -> JsonObject:
        return {"kind": "detached_jws", "verification_method": self.caller.verification_method, **fields}
