"""Sealing and signing a Signal (sync/signal.md 1)."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from arkret_client.rules.encoding import Json, base64url, canonical, digest, from_base64url
from arkret_client.rules.proofs import is_signed, sign


def aad(envelope: Json) -> bytes:
    return canonical(envelope | envelope["encrypted_payload"], "encrypted_payload", "ciphertext", "proof")


def sender_key(root: bytes, sender_domain: str) -> bytes:
    """MLS's ExpandWithLabel, for AES-128-GCM."""
    info = bytes([0, 16]) + _with_length(b"MLS 1.0 ak.signal-v1") + _with_length(sender_domain.encode())
    return HKDFExpand(SHA256(), 16, info).derive(root)


def _with_length(data: bytes) -> bytes:
    """MLS writes a length from 64 in two bytes."""
    return (bytes([len(data)]) if len(data) < 64 else (0x4000 | len(data)).to_bytes(2)) + data


def nonce(counter: int) -> str:
    return base64url(counter.to_bytes(12))


def cipher(root: bytes, sender_domain: str, envelope: Json) -> tuple[AESGCM, bytes, bytes]:
    """The cipher, the nonce and the AAD."""
    key = sender_key(root, sender_domain)
    return AESGCM(key), from_base64url(envelope["encrypted_payload"]["nonce"]), aad(envelope)


def seal(root: bytes, sender_domain: str, header: Json, plaintext: bytes) -> str:
    aes, iv, bound = cipher(root, sender_domain, header)
    return base64url(aes.encrypt(iv, plaintext, bound))


def unseal(root: bytes, sender_domain: str, envelope: Json) -> bytes | None:
    aes, iv, bound = cipher(root, sender_domain, envelope)
    try:
        return aes.decrypt(iv, from_base64url(envelope["encrypted_payload"]["ciphertext"]), bound)
    except InvalidTag:
        return None


def proof(envelope: Json, key: Ed25519PrivateKey, verification_method: str) -> Json:
    binding = _binding(envelope, {"verification_method": verification_method})
    shown = {name: binding[name] for name in ("verification_method", "envelope_digest")}
    return {"kind": "detached_jws", **shown, "jws": sign(key, binding)}


def verify(envelope: Json, public_key: str) -> bool:
    """The caller has resolved the proof's verification method to `public_key`."""
    return is_signed(public_key, _binding(envelope, envelope["proof"]), envelope["proof"]["jws"])


def _binding(envelope: Json, proof: Json) -> Json:
    return {
        "context": "ak.signal_proof.v1",
        "created_at": envelope["sent_at"],
        "envelope_digest": digest(canonical(envelope, "proof")),
        **{name: envelope[name] for name in ("sender_actor_id", "sender_device_id") if name in envelope},
        **{name: proof[name] for name in ("verification_method", "audience", "domain") if name in proof},
    }
