"""Arkret's ids, times and signatures."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from readproof.values import Json, JsonObject

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def canonical(value: JsonObject, without: tuple[str, ...] = ()) -> bytes:
    return rfc8785.dumps({key: item for key, item in value.items() if key not in without})


def token(kind: str, content: bytes) -> str:
    return f"ak:{kind}:{encode(bytes([1]) + hashlib.sha256(content).digest())}"


def message_id(event_id: str) -> str:
    """A message reuses the token of the event that made it."""
    return event_id.replace("ak:event:", "ak:message:")


def event_content(event: JsonObject) -> bytes:
    """What an event's id hashes and its proof signs."""
    return canonical(event, without=("event_id", "producer_proof"))


def scope_id(scope_ref: JsonObject) -> str:
    """The Circle or else the Realm, each of which has one commit stream."""
    return str(scope_ref.get("circle_id", scope_ref["realm_id"]))


def principal(actor_id: Json) -> str:
    return str(actor_id["account_id"]["principal_id"])


def timestamp(ms: int) -> str:
    return (_EPOCH + ms * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(text: str) -> int:
    return (datetime.fromisoformat(text) - _EPOCH) // _MILLISECOND


def is_signed(public_key: str, content: bytes, detached_jws: str) -> bool:
    header, _, signature = detached_jws.partition("..")
    try:
        key = Ed25519PublicKey.from_public_bytes(decode(public_key))
        key.verify(decode(signature), f"{header}.{encode(content)}".encode())
    except (ValueError, InvalidSignature):
        return False
    return True
