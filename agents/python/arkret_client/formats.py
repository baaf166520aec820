"""Arkret's ids and times."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta
from typing import Any

import rfc8785

Json = dict[str, Any]
_EPOCH = datetime.fromtimestamp(0, UTC)


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_base64url(text: str) -> bytes:
    return base64.urlsafe_b64decode(f"{text}==")


def canonical(value: Json, *left_out: str) -> bytes:
    return rfc8785.dumps({name: value[name] for name in value.keys() - left_out})


def digest_id(kind: str, content: bytes) -> str:
    return f"ak:{kind}:" + base64url(b"\x01" + hashlib.sha256(content).digest())


def stream_of(scope_ref: Json) -> str:
    return str(scope_ref.get("circle_id") or scope_ref["realm_id"])


def timestamp(ms: int) -> str:
    return f"{_EPOCH + timedelta(milliseconds=ms):%Y-%m-%dT%H:%M:%S}.{ms % 1000:03}Z"
