"""Merging two devices' read cursors."""

from collections.abc import Iterator

from readproof.profiles.arkret.vectors.model import UNKNOWN_FORM, Call, Vector
from readproof.values import JsonObject

_OVERRULED = (
    "overruled: it expects a provisional winner, and section 6.5 now has the Station refuse the advance "
    "with temporarily_unavailable"
)
_COORDINATES = {
    "a_dominates_b": ((False, 9), (False, 4)),
    "b_dominates_a": ((False, 4), (False, 9)),
    "concurrent": ((False, 4), (True, 9)),
}
"""For `a` and `b`: whether the event is on a Circle's stream, and its position there."""


def merge(item: JsonObject, fixture: JsonObject) -> Iterator[Vector]:
    """Turns the fixture's causal relation into the stream coordinates that section 6.5 now uses."""
    relation = item["causal_relation"]
    if item["expected_provisional"] or item["expected_winner"] == "current":
        yield Vector(skipped=_OVERRULED)
    elif relation not in _COORDINATES:
        yield Vector(skipped=UNKNOWN_FORM)
    else:
        covers = ["AK-MERGE-01", "AK-MERGE-02"]
        if relation == "concurrent":
            covers = ["AK-MERGE-05" if item["a"]["hlc"] == item["b"]["hlc"] else "AK-MERGE-03"]
        yield Vector(tuple(_calls(item, fixture["shared"])), tuple(covers))


def _calls(item: JsonObject, shared: JsonObject) -> Iterator[Call]:
    coordinates = _COORDINATES[item["causal_relation"]]
    orders = ["ab", *["ba"] * item["verify_both_delivery_orders"], *["abab"] * item["verify_idempotent"]]
    plans = [(order, coordinates, "") for order in orders]
    if item["causal_relation"] == "concurrent":  # A merge that compares across streams gets one wrong.
        plans.append(("ab", coordinates[::-1], ", with the streams exchanged"))
    for order, places, remark in plans:
        cursors = {name: _located(item[name], shared, *at) for name, at in zip("ab", places, strict=True)}
        winner = cursors[item["expected_winner"]]["cursor"]
        yield Call(
            "cursor.merge",
            {"arrivals": [cursors[name] for name in order]},
            {"device_id": winner["device_id"], "position": winner["position"]},
            " then ".join(order) + remark,
        )


def _located(given: JsonObject, shared: JsonObject, is_in_circle: bool, position: int) -> JsonObject:
    stream = {"kind": "realm", "realm_id": shared["realm_id"]}
    if is_in_circle:
        stream |= {"kind": "circle", "circle_id": "ak:circle:AQ" + "A" * 42}
    actor = shared["actor_id"]
    if isinstance(actor, str):  # The schema has an ActorId where the fixture has only a principal.
        account = {"principal_id": actor, "station_id": "ak:did_core:web:station.test"}
        actor = {"kind": "account", "account_id": account}
    cursor = {
        **{name: shared[name] for name in ("schema", "realm_id", "read_scope")},
        "actor_id": actor,
        "device_id": given["device_id"],
        "position": {"event_id": given["event_id"], "hlc": given["hlc"]},
    }
    return {"cursor": cursor, "stream_ref": stream, "stream_position": str(position)}
