"""The functions that `readproof vectors` calls. Each maps plain JSON onto the SDK's own rules."""

from collections.abc import Callable
from typing import Any

from arkret_client.rules import (
    cursor_merge,
    encoding,
    hlc,
    ids,
    inbox,
    policy,
    proofs,
    scope_policy,
    sequence,
)

Json = dict[str, Any]


def json_accepts(hex: str) -> bool:
    try:
        encoding.parse(bytes.fromhex(hex))
    except encoding.EncodingError:
        return False
    return True


def hlc_next(last: str, now: int) -> str | None:
    try:
        return hlc.next_hlc(last, now)
    except hlc.HlcOverflowError:
        return None


def merge_cursors(arrivals: list[Json]) -> Any:
    def position(arrival: Json) -> cursor_merge.Position:
        cursor, stream = arrival["cursor"], encoding.canonical(arrival["stream_ref"]).decode()
        number = int(arrival["stream_position"])
        return cursor_merge.Position(stream, number, cursor["position"]["hlc"], cursor["device_id"])

    standing = arrivals[0]
    for arrival in arrivals[1:]:
        standing = arrival if position(arrival).beats(position(standing)) else standing
    return standing["cursor"]


def policy_valid(shape: str, value: Any) -> bool:
    return bool(getattr(policy if shape == "payload" else scope_policy, f"is_{shape}")(value))


def policy_update(scope_ref: Json, viewer: Json, target_author: Json, writes: list[Json]) -> list[bool]:
    rows, shown, displayed = list[Json](), dict[str, Json](), []

    def is_allowed(author: Json) -> bool:
        return policy.may_show(scope_policy.current(rows, scope_ref, "present"), viewer, author)

    for write in writes:
        rows = scope_policy.written(rows, scope_ref, write["revision"], write["payload"])
        scope_policy.withdraw(shown, is_allowed)
        if write["new_receipt"] and is_allowed(target_author):
            shown["reader"] = target_author
        displayed.append(bool(shown))
    return displayed


def sequence_allocate(first: str, block_size: int, steps: list[Json]) -> list[str]:
    allocator, numbers = sequence.Allocator({}, int(first), block_size), []
    for step in steps:
        if step["do"] == "restart":
            allocator = sequence.Allocator(allocator.unreserved, int(first), block_size)
        else:
            numbers.append(str(allocator.take(step["scope"])))
    return numbers


def sequence_receive(arrivals: list[Json]) -> Json:
    seen = sequence.HighWater()
    outcomes = [seen.receive("", int(each["payload_sequence"]), each["envelope_digest"]) for each in arrivals]
    return {"outcomes": outcomes, "high_water": str(seen.marks[""])}


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "json.canonical": lambda value: encoding.canonical(value).decode(),
    "json.digest": lambda prefix, value: encoding.digest(prefix.encode() + encoding.canonical(value)),
    "json.accepts": json_accepts,
    "hlc.sort": lambda values: sorted(values),
    "hlc.next": hlc_next,
    "event.id": ids.event_id,
    "event.verify": proofs.verify_event,
    "notification.id": ids.notification_id,
    "cursor.merge": merge_cursors,
    "policy.valid": policy_valid,
    "policy.decide": lambda **facts: scope_policy.decide(facts),
    "policy.update": policy_update,
    "sequence.allocate": sequence_allocate,
    "sequence.receive": sequence_receive,
    "inbox.key": inbox.is_key,
    "inbox.valid": inbox.is_entry,
    "inbox.merge": lambda key, arrivals: inbox.merge(key, *arrivals),
}


def compute(function: str, params: Json) -> Any:
    if function not in FUNCTIONS:
        raise NotImplementedError(function)
    return FUNCTIONS[function](**params)
