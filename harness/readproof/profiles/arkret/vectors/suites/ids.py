"""Event ids, event proofs and notification ids."""

import base64
import hashlib
import json
from collections.abc import Iterator
from functools import reduce

from readproof.profiles.arkret.vectors.model import FOR_A_STATION, IN_WORDS, Call, DamagedError, Vector
from readproof.values import JsonObject

_OTHER_DIGEST = (
    "overruled: it needs a digest other than SHA-256, which section 3 of the encoding chapter fixes"
)
_NO_EVENT = "it gives ids, but no event to derive them from"
_NO_KEY = "its signer's key needs DID resolution"
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_ED25519_TAG = b"\xed\x01"


def event(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    if item.get("suite_wire_code", 1) != 1 or "blake3_event_id" in item:
        yield Vector(skipped=_OTHER_DIGEST)
    elif "digest_preimage_canonical_bytes_utf8" in item:
        text = item["digest_preimage_canonical_bytes_utf8"]
        token = _base64url(b"\x01" + hashlib.sha256(text.encode()).digest())
        if item["derived_event_id"] != f"ak:event:{token}":
            raise DamagedError("its event id is not derived from its bytes")
        # The keys are reversed, so that an agent which does not sort them fails.
        body = json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
        yield Vector((Call("event.id", {"event": body}, item["derived_event_id"]),))
        if "complete_wire_event" in item:
            yield _proof(item)
    elif "state_input" in item or "samples" in item:
        yield Vector(skipped=FOR_A_STATION)
    else:
        yield Vector(skipped=IN_WORDS if item.keys() & {"mutation", "assumption"} else _NO_EVENT)


def _proof(item: JsonObject) -> Vector:
    """Asks the agent to verify the genuine event and two altered copies, so that accepting all fails."""
    signed = dict(item["complete_wire_event"])
    if "proofs" in signed:  # The envelope has since replaced the list with its one proof.
        signed["producer_proof"] = signed.pop("proofs")[0]
    proof = signed["producer_proof"]
    method = proof["verification_method"]
    material = item.get("admission_evidence", {}).get("executor_signing_material", {})
    multibase = material.get("public_key_multibase") or (method.startswith("did:key:") and method[8:])
    if not multibase:
        return Vector(skipped=_NO_KEY, part="proof")
    header, _, signature = proof["jws"].partition("..")
    forged = f"{header}..{'B' if signature.startswith('A') else 'A'}{signature[1:]}"
    events = {
        "": signed,
        "with another signature": {**signed, "producer_proof": {**proof, "jws": forged}},
        "with another payload": {**signed, "payload": {**signed["payload"], "altered": True}},
    }
    key = _public_key(multibase.partition("#")[0])
    calls = (
        Call("event.verify", {"event": each, "public_key": key}, each is signed, variant)
        for variant, each in events.items()
    )
    return Vector(tuple(calls), part="proof")


def _public_key(multibase: str) -> str:
    number = reduce(lambda total, digit: total * 58 + _BASE58.find(digit), multibase[1:], 0)
    if number >> 256 != int.from_bytes(_ED25519_TAG) or not set(multibase) <= set(_BASE58):
        raise DamagedError(f"{multibase} is not an Ed25519 key")
    return _base64url(number.to_bytes(34)[2:])


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def notification(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    params = {name: item[name] for name in ("realm_id", "source_event_id", "notification_kind")}
    params["recipient_account_id"] = item["actor_id"]["account_id"]
    yield Vector((Call("notification.id", params, item["id"]),), ("AK-NOTIF-01",))
