"""The inbox entries that an account's devices share: what may be stored, and which of two stands."""

import re
from typing import Any

from arkret_client.rules.encoding import Json, canonical
from arkret_client.rules.hlc import is_hlc

ENTRY_PREFIX = "ak.notifications.inbox."
STATES = ("dismissed", "archived")
"""`read` and `unread` come from the read cursor and are never stored."""
_UUID7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_ID = re.compile(f"ak:notification:{_UUID7}|ak:notification_projection:[A-Za-z0-9_-]{{44}}")
_DEVICE = re.compile(f"ak:device:{_UUID7}")


def is_key(key: str) -> bool:
    return key.startswith(ENTRY_PREFIX) and bool(_ID.fullmatch(key.removeprefix(ENTRY_PREFIX)))


def is_entry(key: str, value: Any) -> bool:
    return (
        is_key(key)
        and isinstance(value, dict)
        and value.get("notification_id") == key.removeprefix(ENTRY_PREFIX)
        and value.get("state") in STATES
        and is_hlc(value.get("updated_hlc"))
        and bool(_DEVICE.fullmatch(str(value.get("origin_device_id"))))
    )


def merge(key: str, *values: Any) -> Json:
    """The later HLC stands, then the greater device id. With no valid entry, the result is empty."""
    entries = [value for value in values if is_entry(key, value)]
    # The bytes settle a full tie, so that the order of arrival never matters.
    return max(
        entries, key=lambda each: (each["updated_hlc"], each["origin_device_id"], canonical(each)), default={}
    )
