"""The receipt policy of each scope, which is the later revision of section 2.5."""

from collections.abc import Iterator

from readproof.profiles.arkret.vectors.model import UNKNOWN_FORM, Call, DamagedError, Vector
from readproof.values import JsonObject

_SHAPES = {
    "/$defs/read_receipt_policy_payload": "payload",
    "/$defs/read_receipt_policy_scope_ref": "scope_ref",
    "/$defs/scope_read_receipt_policy_result": "row",
    "/$defs/scope_read_receipt_policy_result/properties/selector": "selector",
}


def validation(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    if shape := _SHAPES.get(item["schema_ref"].partition("#")[2]):
        params = {"shape": shape, "value": item["instance"]}
        yield Vector((Call("policy.valid", params, item["expected_valid"]),))
    else:
        yield Vector(skipped=UNKNOWN_FORM)


def decision(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    yield Vector((Call("policy.decide", item["input"], item["expected"]),))


def update(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    if len(item["writes"]) != len(item["expected_display"]):
        raise DamagedError("writes and expected_display differ in length")
    writes = [
        {
            "payload": payload,
            "revision": {"commit_id": f"ak:realm_commit:AQ{number:042}", "stream_position": number},
            "new_receipt": number == 1 or item.get("fresh_receipt_each_step", False),
        }
        for number, payload in enumerate(item["writes"], 1)
    ]
    params = {name: item[name] for name in ("scope_ref", "viewer", "target_author")}
    yield Vector((Call("policy.update", {**params, "writes": writes}, item["expected_display"]),))
