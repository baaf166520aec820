"""The encryption of Signals and of account data. The harness holds these keys; the Station holds none."""

import secrets
import struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF, HKDFExpand

from readproof.profiles.arkret.reference.formats import (
    canonical,
    decode,
    digest,
    encode,
    read_json,
    wire_text,
)
from readproof.values import Json, JsonObject

SIGNAL_SUITE = "MLS_128_DHKEMX25519_AES128GCM_SHA256_Ed25519"
_VALUE_HEADER = {"schema": "ak.schema.account_data_encrypted_value.v1", "version": "1.0"}


def seal_signal(root: bytes, envelope: JsonObject, plaintext: Json) -> str:
    """The envelope is whole but for its ciphertext, which is returned, and its proof."""
    cipher, nonce, aad = _signal_cipher(root, envelope)
    return encode(cipher.encrypt(nonce, wire_text(plaintext).encode(), aad))


def open_signal(root: bytes, envelope: JsonObject) -> bytes:
    cipher, nonce, aad = _signal_cipher(root, envelope)
    return _opened(cipher, nonce, envelope["encrypted_payload"]["ciphertext"], aad)


def seal_value(secret: bytes, actor_id: JsonObject, key: str, value: Json) -> JsonObject:
    nonce, aad = secrets.token_bytes(24), {**_VALUE_HEADER, "actor_id": actor_id, "account_data_key": key}
    value_key = _value_key(secret, aad)
    cipher, short_nonce = xchacha20_poly1305(value_key, nonce)
    return {
        **_VALUE_HEADER,
        "aead_profile": "ak.aead.xchacha20_poly1305.v1",
        "key_ref": digest(value_key),
        "nonce": encode(nonce),
        "ciphertext": encode(cipher.encrypt(short_nonce, wire_text(value).encode(), canonical(aad))),
        "aad": aad,
    }


def open_value(secret: bytes, sealed: JsonObject) -> Json:
    cipher, nonce = xchacha20_poly1305(_value_key(secret, sealed["aad"]), decode(sealed["nonce"]))
    return read_json(_opened(cipher, nonce, sealed["ciphertext"], canonical(sealed["aad"])))


def xchacha20_poly1305(key: bytes, nonce: bytes) -> tuple[ChaCha20Poly1305, bytes]:
    """The cipher and the short nonce that a 24-byte nonce stands for. OpenSSL has only the short form."""
    # HChaCha20 is the first and last rows of a ChaCha20 block, less the input that the block adds back.
    block = Cipher(algorithms.ChaCha20(key, nonce[:16]), None).encryptor().update(bytes(64))
    rows, added = block[:16] + block[48:], b"expand 32-byte k" + nonce[:16]
    words = zip(struct.unpack("<8I", rows), struct.unpack("<8I", added), strict=True)
    subkey = struct.pack("<8I", *((word - start) % 2**32 for word, start in words))
    return ChaCha20Poly1305(subkey), bytes(4) + nonce[16:]


def _signal_cipher(root: bytes, envelope: JsonObject) -> tuple[AESGCM, bytes, bytes]:
    """The key is MLS's ExpandWithLabel, with the sender's device id for its leaf's identity."""
    sealed, sender = envelope["encrypted_payload"], envelope["sender_device_id"].encode()
    label = b"MLS 1.0 ak.signal-v1"
    info = bytes([0, 16, len(label), *label, len(sender), *sender])
    aad = canonical(envelope | sealed, without=("encrypted_payload", "ciphertext", "proof"))
    return AESGCM(HKDFExpand(SHA256(), 16, info).derive(root)), decode(sealed["nonce"]), aad


def _value_key(secret: bytes, aad: JsonObject) -> bytes:
    info = canonical(aad, without=("version",))
    return HKDF(SHA256(), 32, b"arkret-account-data-value-hkdf-v1", info).derive(secret)


def _opened(cipher: AESGCM | ChaCha20Poly1305, nonce: bytes, ciphertext: str, aad: bytes) -> bytes:
    """Raises `ValueError` if it does not open."""
    try:
        return cipher.decrypt(nonce, decode(ciphertext), aad)
    except InvalidTag:
        raise ValueError("it does not decrypt with the key, nonce and AAD that Arkret derives") from None
