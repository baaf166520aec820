"""The receipt policy (section 2.5): what both of its revisions share, and the earlier, inherited one."""

from typing import Any

from arkret_client.rules.encoding import Json

DEFAULTS = {"disclosure": "optional", "visibility": "members"}
VISIBILITIES = ["public", "members", "private"]
"""From the loosest to the strictest."""
_FIELDS = {"disclosure": ["required", "optional", "disabled"], "visibility": VISIBILITIES}


def is_payload(payload: Any, *flags: str) -> bool:
    """A payload is closed and not empty. `flags` names the boolean fields that the revision adds."""
    return (
        isinstance(payload, dict)
        and bool(payload)
        and all(
            isinstance(value, bool) if name in flags else value in _FIELDS.get(name, [])
            for name, value in payload.items()
        )
    )


def is_inherited_payload(payload: Any) -> bool:
    return is_payload(payload, "scope_overrides_allowed")


def inherited(realm: Json, circle: Json) -> Json:
    """The chapter does not rank disclosures, so a Circle may only turn `optional` into `disabled`."""
    disclosure, visibility = ((DEFAULTS | realm)[name] for name in DEFAULTS)
    if realm.get("scope_overrides_allowed", True):
        if disclosure == "optional" and circle.get("disclosure") == "disabled":
            disclosure = "disabled"
        visibility = max(visibility, circle.get("visibility", "public"), key=VISIBILITIES.index)
    return {"disclosure": disclosure, "visibility": visibility}


def may_send(policy: Json, preference: bool) -> bool:
    return bool(policy["disclosure"] == "required" or (policy["disclosure"] == "optional" and preference))


def may_show(policy: Json, viewer: Json, author: Json, is_member: bool = True) -> bool:
    """`viewer` and `author` are whole ActorIds, and `author` wrote the message that was read."""
    audiences = {"public": True, "members": is_member, "private": viewer == author}
    return bool(policy["disclosure"] != "disabled" and audiences[policy["visibility"]])
