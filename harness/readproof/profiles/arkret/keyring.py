"""The test keys that stand in for DIDs, DPoP and MLS. The harness holds them all; the Station holds none."""

import hashlib
import json
import secrets
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from readproof.profiles.arkret.reference.formats import canonical, decode, encode, event_content, token
from readproof.profiles.arkret.reference.part import Caller
from readproof.profiles.arkret.reference.station import Station
from readproof.values import Json, JsonObject

_JWS_HEADER = encode(b'{"alg":"EdDSA"}')


def new_key() -> bytes:
    return AESGCM.generate_key(256)


@dataclass(frozen=True)
class Account:
    name: str
    data_key: bytes = field(default_factory=new_key)

    @property
    def principal_id(self) -> str:
        return f"ak:did_core:web:{self.name}.test"

    @property
    def actor_id(self) -> JsonObject:
        return {
            "kind": "account",
            "account_id": {"principal_id": self.principal_id, "station_id": Station.id},
        }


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

    def identity(self) -> JsonObject:
        return {
            "actor_id": self.account.actor_id,
            "access_token": self.access_token,
            "signing_key": encode(self._key.private_bytes_raw()),
            "public_key": self.caller.public_key,
            "account_data_secret": encode(self.account.data_key),
        }

    def proof(self, content: bytes) -> JsonObject:
        signature = self._key.sign(f"{_JWS_HEADER}.{encode(content)}".encode())
        jws = f"{_JWS_HEADER}..{encode(signature)}"
        return {"kind": "detached_jws", "verification_method": self.device_id, "jws": jws}

    def event(self, kind: str, scope_ref: JsonObject, payload: Json, created_at: str) -> JsonObject:
        event = {
            "kind": kind,
            "realm_id": scope_ref["realm_id"],
            "scope_ref": scope_ref,
            "actor_id": self.account.actor_id,
            "created_at": created_at,
            "payload": payload,
        }
        content = event_content(event)
        return {"event_id": token("event", content), **event, "producer_proof": self.proof(content)}

    def signed(self, envelope: JsonObject) -> JsonObject:
        content = canonical(envelope, without=("proof",))
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        return {**envelope, "proof": {**self.proof(content), "envelope_digest": digest}}


def outer_header(envelope: JsonObject) -> bytes:
    """A Signal's AAD: all of it but the nonce, the ciphertext and the proof."""
    sealed = envelope["encrypted_payload"]
    described = {key: value for key, value in sealed.items() if key not in ("nonce", "ciphertext")}
    return canonical({**envelope, "encrypted_payload": described}, without=("proof",))


def seal(key: bytes, value: Json, aad: bytes) -> JsonObject:
    nonce = secrets.token_bytes(12)
    ciphertext = AESGCM(key).encrypt(nonce, json.dumps(value).encode(), aad)
    return {"nonce": encode(nonce), "ciphertext": encode(ciphertext)}


def unseal(key: bytes, sealed: JsonObject, aad: bytes) -> Json:
    """None if it cannot be opened."""
    try:
        return json.loads(AESGCM(key).decrypt(decode(sealed["nonce"]), decode(sealed["ciphertext"]), aad))
    except (InvalidTag, ValueError):
        return None
