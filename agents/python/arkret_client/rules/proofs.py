"""Detached Ed25519 signatures, and the proof that an event's producer makes with one."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from arkret_client.rules.encoding import Json, base64url, canonical, digest, from_base64url
from arkret_client.rules.ids import event_content, event_id

_HEADER = base64url(b'{"alg":"Ed25519"}')
_BOUND_IF_PRESENT = ("audience", "domain", "signer_resolution_evidence_ref")


def sign(key: Ed25519PrivateKey, binding: Json) -> str:
    return f"{_HEADER}..{base64url(key.sign(_signing_input(binding)))}"


def is_signed(public_key: str, binding: Json, jws: str) -> bool:
    """`public_key` is the key's 32 bytes in base64url."""
    header, _, signature = jws.partition("..")
    try:
        key = Ed25519PublicKey.from_public_bytes(from_base64url(public_key))
        key.verify(from_base64url(signature), _signing_input(binding))
    except (InvalidSignature, ValueError):
        return False
    return header == _HEADER


def _signing_input(binding: Json) -> bytes:
    return f"{_HEADER}.{base64url(canonical(binding))}".encode()


def event_binding(event: Json, proof: Json) -> Json:
    return {
        "context": "ak.event_proof.v1",
        "actor_id": event["actor_id"],
        **{name: proof[name] for name in ("created_at", "event_digest", "verification_method")},
        **{name: proof[name] for name in _BOUND_IF_PRESENT if name in proof},
    }


def sign_event(event: Json, key: Ed25519PrivateKey, verification_method: str) -> Json:
    """Return the event with its id and its proof."""
    proof = {
        "kind": "detached_jws",
        "verification_method": verification_method,
        "event_digest": digest(event_content(event)),
        "created_at": event["created_at"],
    }
    proof["jws"] = sign(key, event_binding(event, proof))
    return {**event, "event_id": event_id(event), "producer_proof": proof}


def verify_event(event: Json, public_key: str) -> bool:
    """The caller has resolved the proof's verification method to `public_key`."""
    proof = event["producer_proof"]
    return (
        event["event_id"] == event_id(event)
        and proof["event_digest"] == digest(event_content(event))
        and is_signed(public_key, event_binding(event, proof), proof["jws"])
    )
