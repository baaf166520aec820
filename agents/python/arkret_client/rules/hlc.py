"""Hybrid logical clocks. Their fields have fixed widths, so they sort as text."""

import hashlib
import re

_FORM = re.compile(r"[0-9a-f]{12}-[0-9a-f]{4}-[0-9a-f]{8}")


class HlcOverflowError(Exception):
    """The counter is used up for this millisecond. The write can be retried once the clock has moved."""

    code = "hlc_logical_overflow"


def is_hlc(value: object) -> bool:
    return isinstance(value, str) and bool(_FORM.fullmatch(value))


def first_hlc(node_secret: bytes) -> str:
    """The node field comes from a secret, because a hash of the device id could be used to track it."""
    return f"{0:012x}-0000-{hashlib.sha256(b'hlc-node' + node_secret).hexdigest()[:8]}"


def next_hlc(last: str, now: int) -> str:
    ms, counter, node = last.split("-")
    if now > int(ms, 16):
        return f"{now:012x}-0000-{node}"
    if counter == "ffff":
        raise HlcOverflowError(f"no HLC follows {last} until the clock moves on")
    return f"{ms}-{int(counter, 16) + 1:04x}-{node}"
