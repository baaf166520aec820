"""What the proofs of events and Signals sign, and how they are verified."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from readproof.profiles.arkret.reference.formats import canonical, decode, digest, encode
from readproof.values import JsonObject

JWS_HEADER = encode(b'{"alg":"Ed25519"}')
_EVENT_PROOF_FIELDS = ("created_at", "event_digest", "verification_method", "domain", "audience")
_SIGNAL_PROOF_FIELDS = ("envelope_digest", "verification_method", "domain", "audience")


def event_content(event: JsonObject) -> bytes:
    """What an event's id and its digest hash."""
    return canonical(event, without=("event_id", "producer_proof"))


def envelope_digest(envelope: JsonObject) -> str:
    return digest(canonical(envelope, without=("proof",)))


def event_transcript(event: JsonObject, proof: JsonObject) -> bytes:
    fields = {name: proof[name] for name in _EVENT_PROOF_FIELDS if name in proof}
    return _signing_input({"context": "ak.event_proof.v1", "actor_id": event["actor_id"], **fields})


def signal_transcript(envelope: JsonObject, proof: JsonObject) -> bytes:
    fields = {name: proof[name] for name in _SIGNAL_PROOF_FIELDS if name in proof}
    sender: JsonObject = {
        name: envelope[name] for name in ("sender_actor_id", "sender_device_id") if name in envelope
    }
    return _signing_input(
        {"context": "ak.signal_proof.v1", "created_at": envelope.get("sent_at"), **sender, **fields}
    )


def is_event_signed(event: JsonObject, public_key: str) -> bool:
    proof = event["producer_proof"]
    is_bound = proof["event_digest"] == digest(event_content(event))
    return is_bound and _verifies(public_key, event_transcript(event, proof), proof["jws"])


def is_signal_signed(envelope: JsonObject, public_key: str) -> bool:
    proof = envelope["proof"]
    is_bound = proof["envelope_digest"] == envelope_digest(envelope)
    return is_bound and _verifies(public_key, signal_transcript(envelope, proof), proof["jws"])


def _signing_input(binding: JsonObject) -> bytes:
    return f"{JWS_HEADER}.{encode(canonical(binding))}".encode()


def _verifies(public_key: str, transcript: bytes, detached_jws: str) -> bool:
    header, _, signature = detached_jws.partition("..")
    try:
        Ed25519PublicKey.from_public_bytes(decode(public_key)).verify(decode(signature), transcript)
    except (ValueError, InvalidSignature):
        return False
    return header == JWS_HEADER
