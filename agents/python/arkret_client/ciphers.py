"""The encryption of Signals and of account data."""

import os
import struct
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from arkret_client.formats import Json, base64url, canonical, from_base64url
from arkret_client.rules import signals
from arkret_client.rules.encoding import digest, parse

SIGNAL_SUITE = "MLS_128_DHKEMX25519_AES128GCM_SHA256_Ed25519"
_VALUE_HEADER = {"schema": "ak.schema.account_data_encrypted_value.v1", "version": "1.0"}


def seal_signal(root: bytes, envelope: Json, plaintext: Json) -> Json:
    """The sender's device id stands for the identity of its MLS leaf."""
    ciphertext = signals.seal(root, envelope["sender_device_id"], envelope, canonical(plaintext))
    return {**envelope, "encrypted_payload": {**envelope["encrypted_payload"], "ciphertext": ciphertext}}


def open_signal(root: bytes, envelope: Json) -> Json:
    cipher = signals.cipher(root, envelope["sender_device_id"], envelope)
    return _opened(*cipher, envelope["encrypted_payload"]["ciphertext"])


def seal_value(secret: bytes, actor_id: Json, key: str, value: Json) -> Json:
    nonce, aad = os.urandom(24), _value_aad(actor_id, key)
    value_key = _value_key(secret, aad)
    cipher, short_nonce = _xchacha20_poly1305(value_key, nonce)
    return {
        **_VALUE_HEADER,
        "aead_profile": "ak.aead.xchacha20_poly1305.v1",
        "key_ref": digest(value_key),
        "nonce": base64url(nonce),
        "ciphertext": base64url(cipher.encrypt(short_nonce, canonical(value), canonical(aad))),
        "aad": aad,
    }


def open_value(secret: bytes, actor_id: Json, key: str, sealed: Json) -> Json:
    """The AAD is rebuilt, so that a value which was sealed for another key does not open."""
    aad = _value_aad(actor_id, key)
    cipher, nonce = _xchacha20_poly1305(_value_key(secret, aad), from_base64url(sealed["nonce"]))
    return _opened(cipher, nonce, canonical(aad), sealed["ciphertext"])


def _value_aad(actor_id: Json, key: str) -> Json:
    return {**_VALUE_HEADER, "actor_id": actor_id, "account_data_key": key}


def _value_key(secret: bytes, aad: Json) -> bytes:
    return HKDF(SHA256(), 32, b"arkret-account-data-value-hkdf-v1", canonical(aad, "version")).derive(secret)


def _xchacha20_poly1305(key: bytes, nonce: bytes) -> tuple[ChaCha20Poly1305, bytes]:
    """OpenSSL lacks it. Its subkey is the outer rows of a ChaCha20 block, less the block's input."""
    block = Cipher(algorithms.ChaCha20(key, nonce[:16]), None).encryptor().update(bytes(64))
    rows = struct.unpack("<8I", block[:16] + block[48:])
    inputs = struct.unpack("<8I", b"expand 32-byte k" + nonce[:16])
    subkey = struct.pack("<8I", *((word - start) % 2**32 for word, start in zip(rows, inputs, strict=True)))
    return ChaCha20Poly1305(subkey), bytes(4) + nonce[16:]


def _opened(cipher: AESGCM | ChaCha20Poly1305, nonce: bytes, aad: bytes, ciphertext: str) -> Json:
    """Empty if it does not open, or holds no object in canonical JSON."""
    try:
        value: Any = parse(text := cipher.decrypt(nonce, from_base64url(ciphertext), aad))
    except (InvalidTag, ValueError):
        return {}
    return value if isinstance(value, dict) and canonical(value) == text else {}
