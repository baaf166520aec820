"""Canonical JSON and digests. Arkret's JSON is RFC 8785's, with safe integers as its only numbers."""

import base64
import hashlib
import json
import unicodedata
from typing import Any

import rfc8785

Json = dict[str, Any]
MAX_DEPTH = 64


class EncodingError(ValueError):
    """The value has no canonical form."""


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_base64url(text: str) -> bytes:
    return base64.urlsafe_b64decode(f"{text}==")


def canonical(value: Any, *left_out: str) -> bytes:
    if left_out:
        value = {name: item for name, item in value.items() if name not in left_out}
    return rfc8785.dumps(value)


def parse(data: bytes) -> Any:
    """Read JSON from outside, and refuse whatever two readers might read differently."""
    try:
        value = json.loads(
            data.decode(),
            object_pairs_hook=_unique,
            parse_int=_integer,
            parse_float=_refuse,
            parse_constant=_refuse,
        )
        _check(value)
        canonical(value)  # This refuses unsafe integers and lone surrogates.
    except (ValueError, RecursionError) as error:
        raise EncodingError(str(error)) from error
    return value


def _check(value: Any, depth: int = 1) -> None:
    if isinstance(value, str) and ("\ufeff" in value or not unicodedata.is_normalized("NFC", value)):
        raise ValueError("a string is not in NFC, or holds U+FEFF")
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise ValueError("the JSON is nested too deeply")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check(item, depth + 1)


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return value


def _integer(text: str) -> int:
    return _refuse(text) if text == "-0" else int(text)


def _refuse(text: str) -> int:
    raise ValueError(f"{text} is not a plain integer")


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def digest_id(kind: str, content: bytes) -> str:
    return f"ak:{kind}:" + base64url(b"\x01" + hashlib.sha256(content).digest())
