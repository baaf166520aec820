"""The later revision of the receipt policy: each scope has its own, and an unverified one fails closed."""

import re
from collections.abc import Callable
from typing import Any

from arkret_client.rules.encoding import Json
from arkret_client.rules.policy import DEFAULTS, is_payload, may_send, may_show

SELECTOR_KIND = "scope_read_receipt_policy"
CLOSED = {"disclosure": "disabled", "visibility": "private"}
"""What holds while the policy is unknown: nothing is sent or shown."""
_SCOPE_IDS = {"realm": ["realm"], "circle": ["realm", "circle"]}


def _has_only(value: Any, *names: str) -> bool:
    return isinstance(value, dict) and value.keys() == set(names)


def _is_id(kind: str, value: object) -> bool:
    return bool(re.fullmatch(f"ak:{kind}:[A-Za-z0-9_-]{{44}}", str(value)))


def is_scope_ref(value: Any) -> bool:
    kinds = _SCOPE_IDS.get(str(value.get("kind"))) if isinstance(value, dict) else None
    return (
        kinds is not None
        and _has_only(value, "kind", *(f"{kind}_id" for kind in kinds))
        and all(_is_id(kind, value[f"{kind}_id"]) for kind in kinds)
    )


def is_selector(value: Any) -> bool:
    return (
        _has_only(value, "kind", "scope_ref")
        and value["kind"] == SELECTOR_KIND
        and is_scope_ref(value["scope_ref"])
    )


def is_row(value: Any) -> bool:
    """A row is the current value of one scope's policy, and the commit that wrote it."""
    return (
        _has_only(value, "selector", "source_stream_ref", "revision", "value")
        and is_selector(value["selector"])
        and is_scope_ref(value["source_stream_ref"])
        and _has_only(value["revision"], "commit_id", "stream_position")
        and _is_id("realm_commit", value["revision"]["commit_id"])
        and is_payload(value["value"])
    )


def written(rows: list[Json], scope_ref: Json, revision: Json, payload: Json) -> list[Json]:
    """The rows after a write, which replaces its scope's whole value. An invalid write changes nothing."""
    selector = {"kind": SELECTOR_KIND, "scope_ref": scope_ref}
    row = {"selector": selector, "source_stream_ref": scope_ref, "revision": revision, "value": payload}
    return [*(each for each in rows if each["selector"] != selector), row] if is_row(row) else rows


def current(rows: list[Json], scope_ref: Json, status: str) -> Json:
    """`status` is `present` or `never_written` if a verified view of the scope proves it."""
    selector = {"kind": SELECTOR_KIND, "scope_ref": scope_ref}
    match status, [row for row in rows if row["selector"] == selector]:
        case "never_written", [] if is_scope_ref(scope_ref):
            return dict(DEFAULTS)
        case "present", [row] if is_row(row) and row["source_stream_ref"] == scope_ref:
            return {**DEFAULTS, **row["value"]}
    return dict(CLOSED)


def decide(facts: Json) -> Json:
    """Whether a receipt is sent and whether it is displayed, from what the caller has verified."""
    scope = facts["scope_ref"]
    is_verified = all(
        facts[name] for name in ("basis_verified", "complete", "scope_authorized", "target_verified")
    )
    is_one_scope = all(facts[f"{part}_scope_ref"] == scope for part in ("signal", "target", "basis"))
    status = facts["current_status"] if is_verified and is_one_scope else "unavailable"
    policy = current(facts["policies"], scope, status)
    is_allowed = may_show(policy, facts["viewer"], facts["target_author"], facts["viewer_member"])
    return {
        "send": may_send(policy, facts["sender_preference"]),
        "display": is_allowed and facts["viewer_observer"] and facts["display_preference"],
    }


def withdraw(shown: dict[Any, Any], is_allowed: Callable[[Any], bool]) -> None:
    """Forget the receipts that a change forbids, so that a later change cannot bring them back."""
    for name in [name for name, receipt in shown.items() if not is_allowed(receipt)]:
        del shown[name]
