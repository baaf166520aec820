"""Arkret's JSON, ids and times."""

import base64
import hashlib
import json
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import rfc8785

from readproof.values import Json, JsonObject

STATION_ID = "ak:did_core:web:station.test"
MAX_DEPTH = 64
_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def canonical(value: JsonObject, without: tuple[str, ...] = ()) -> bytes:
    return rfc8785.dumps({key: item for key, item in value.items() if key not in without})


def wire_text(value: Json) -> str:
    """Canonical JSON, or plain JSON with sorted keys for a malformed value that a case means to send."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    if "\\u" in text:  # Only such text is written differently, and the library is slow.
        with suppress(ValueError):
            return rfc8785.dumps(value).decode()
    return text


def read_json(data: bytes) -> Json:
    """Raises `ValueError` for text that has no one canonical form, since a signature could not cover it."""

    def members(pairs: list[tuple[str, Json]]) -> JsonObject:
        found: JsonObject = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the key {key!r} is given twice")
            found[key] = value
        return found

    def number(text: str) -> int:
        if text == "-0" or not text.removeprefix("-").isdigit():
            raise ValueError(f"Arkret's only numbers are plain integers, and {text[:40]} is not one")
        return int(text)

    try:
        value = json.loads(
            data.decode(),
            object_pairs_hook=members,
            parse_int=number,
            parse_float=number,
            parse_constant=number,
        )
    except RecursionError:
        raise ValueError(f"the JSON is nested more than {MAX_DEPTH} deep") from None
    require_encodable(value)
    return value


def require_encodable(value: Json, depth: int = 1) -> None:
    """Raises `ValueError` for a value that Arkret's JSON cannot hold."""
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise ValueError(f"the JSON is nested more than {MAX_DEPTH} deep")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            require_encodable(item, depth + 1)
    elif isinstance(value, str):
        if "\ufeff" in value or not unicodedata.is_normalized("NFC", value):
            raise ValueError(f"the text {value[:40]!a} is not in NFC, or holds U+FEFF")
        value.encode()  # This refuses a lone surrogate.
    elif isinstance(value, float) or abs(value or 0) >= 2**53:
        raise ValueError(f"Arkret's only numbers are safe integers, and {str(value)[:40]} is not one")


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def token(kind: str, content: bytes) -> str:
    return f"ak:{kind}:{encode(bytes([1]) + hashlib.sha256(content).digest())}"


def retyped(name: str, kind: str) -> str:
    """A Realm, a Circle, a Strand and a message each reuse the token of the event that made them."""
    return f"ak:{kind}:{name.rpartition(':')[2]}"


def scope_id(scope_ref: JsonObject) -> str:
    """The Circle or else the Realm, each of which has one commit stream."""
    return str(scope_ref.get("circle_id", scope_ref["realm_id"]))


def realm_ref(realm_id: str) -> JsonObject:
    return {"kind": "realm", "realm_id": realm_id}


def principal(actor_id: Json) -> str:
    return str(actor_id["account_id"]["principal_id"])


def account_id(principal_id: str) -> JsonObject:
    return {"principal_id": principal_id, "station_id": STATION_ID}


def did_url(core_id: str, fragment: str) -> str:
    """All test identities use `did:web`, whose core is the DID's own text."""
    return f"{core_id.replace('ak:did_core:', 'did:')}#{fragment}"


def timestamp(ms: int) -> str:
    return (_EPOCH + ms * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(text: str) -> int:
    return (datetime.fromisoformat(text) - _EPOCH) // _MILLISECOND
