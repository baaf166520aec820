"""The functions that `readproof vectors` calls. Each maps plain JSON onto the SDK's own rules."""

from collections.abc import Callable
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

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
    signals,
    sync,
)
from arkret_client.rules.encoding import from_base64url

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


def nonce_receive(ciphertext_digests: list[str]) -> list[str]:
    seen = sequence.Nonces()
    return [seen.receive("", each) for each in ciphertext_digests]


def signal_seal(root: str, sender_domain: str, header: Json, plaintext: str) -> str:
    return signals.seal(from_base64url(root), sender_domain, header, plaintext.encode())


def signal_proof(envelope: Json, signing_key: str, verification_method: str) -> Json:
    key = Ed25519PrivateKey.from_private_bytes(from_base64url(signing_key))
    return signals.proof(envelope, key, verification_method)


def signal_open(root: str, sender_domain: str, envelope: Json, public_key: str) -> str | None:
    plaintext = signals.unseal(from_base64url(root), sender_domain, envelope)
    return plaintext.decode() if plaintext and signals.verify(envelope, public_key) else None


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
    "receipt.plaintext": lambda receipt: encoding.canonical({"kind": "ak.receipt.read", **receipt}).decode(),
    "signal.aad": lambda header: signals.aad(header).decode(),
    "signal.key": lambda root, sender_domain: signals.sender_key(from_base64url(root), sender_domain).hex(),
    "signal.nonce": lambda counter: signals.nonce(int(counter)),
    "signal.seal": signal_seal,
    "signal.proof": signal_proof,
    "signal.open": signal_open,
    "nonce.receive": nonce_receive,
    "sync.continuous": lambda stream_ref, commits: sync.is_continuous(commits),
    "sync.resumes": lambda server_outcome: server_outcome not in sync.LOST_CURSOR,
    "sync.merge": lambda arrivals: max(each["stream_position"] for each in arrivals),
    "private.takes": lambda event_kind: event_kind in sync.PRIVATE_KINDS,
    "account_data.valid": sync.is_account_data_write,
}


def compute(function: str, params: Json) -> Any:
    if function not in FUNCTIONS:
        raise NotImplementedError(function)
    return FUNCTIONS[function](**params)
