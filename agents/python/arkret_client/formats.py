"""Arkret's ids and times."""

from datetime import UTC, datetime, timedelta

from arkret_client.rules.encoding import Json, base64url, canonical, digest_id, from_base64url

__all__ = [
    "Json",
    "base64url",
    "canonical",
    "digest_id",
    "from_base64url",
    "retyped",
    "stream_of",
    "timestamp",
]

_EPOCH = datetime.fromtimestamp(0, UTC)


def retyped(name: str, kind: str) -> str:
    """A Strand and a message each reuse the token of the event that made them."""
    return f"ak:{kind}:{name.rpartition(':')[2]}"


def stream_of(scope_ref: Json) -> str:
    return str(scope_ref.get("circle_id") or scope_ref["realm_id"])


def timestamp(ms: int) -> str:
    return f"{_EPOCH + timedelta(milliseconds=ms):%Y-%m-%dT%H:%M:%S}.{ms % 1000:03}Z"
