"""This device's keys, and the public keys of the devices that it trusts."""

import os
from typing import Any

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from arkret_client.formats import Json, base64url, canonical, from_base64url, stream_of
from arkret_client.rules.encoding import EncodingError, parse
from arkret_client.rules.hlc import first_hlc, next_hlc

_JWS_HEADER = base64url(b'{"alg":"EdDSA"}')


class Keys:
    def __init__(self, device_id: str, identity: Json, devices: list[Json]) -> None:
        self.device_id = device_id
        self.actor_id: Json = identity["actor_id"]
        self.access_token: str = identity["access_token"]
        self.account_data_key = from_base64url(identity["account_data_secret"])
        self.scope_keys: dict[str, tuple[int, bytes]] = {}
        """The current epoch and its key, by stream."""
        self._signing_key = Ed25519PrivateKey.from_private_bytes(from_base64url(identity["signing_key"]))
        self._devices = {device["device_id"]: device for device in devices}
        self._last_hlc = first_hlc(identity["signing_key"].encode())

    def install(self, scope_ref: Json, epoch: int, secret: str) -> None:
        self.scope_keys[stream_of(scope_ref)] = epoch, from_base64url(secret)

    def next_hlc(self, now: int) -> str:
        self._last_hlc = next_hlc(self._last_hlc, now)
        return self._last_hlc

    def prove(self, content: bytes) -> Json:
        signature = base64url(self._signing_key.sign(f"{_JWS_HEADER}.{base64url(content)}".encode()))
        return {
            "kind": "detached_jws",
            "verification_method": self.device_id,
            "jws": f"{_JWS_HEADER}..{signature}",
        }

    def is_proved(self, content: bytes, proof: Json, actor_id: Json) -> bool:
        """Whether one of that actor's own devices signed the content."""
        device = self._devices.get(proof["verification_method"])
        if device is None or device["actor_id"] != actor_id:
            return False
        header, _, signature = proof["jws"].split(".")
        try:
            key = Ed25519PublicKey.from_public_bytes(from_base64url(device["public_key"]))
            key.verify(from_base64url(signature), f"{header}.{base64url(content)}".encode())
        except InvalidSignature:
            return False
        return True


def encrypt(key: bytes, value: Json, aad: bytes) -> Json:
    nonce = os.urandom(12)
    return {
        "nonce": base64url(nonce),
        "ciphertext": base64url(AESGCM(key).encrypt(nonce, canonical(value), aad)),
    }


def decrypt(key: bytes, sealed: Json, aad: bytes) -> Any:
    """None if it does not open."""
    nonce, ciphertext = (from_base64url(sealed[name]) for name in ("nonce", "ciphertext"))
    try:
        return parse(AESGCM(key).decrypt(nonce, ciphertext, aad))
    except (InvalidTag, EncodingError):
        return None
