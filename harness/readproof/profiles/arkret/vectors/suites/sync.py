"""The account stream, which carries read state, and the account data in the actor-private fixture."""

from collections.abc import Iterator

from readproof.profiles.arkret.vectors.model import FOR_A_STATION, OTHER_SUBJECT, UNKNOWN_FORM, Call, Vector
from readproof.values import JsonObject

_ON_DISK = "it orders a client's writes to disk, which no function shows"
_PRIVATE_SUBMIT = "ak.self.actor_private_events.command.submit.v1"
_READ_STATE_KINDS = ("ak.account_data.set", "ak.read_cursor.advance")


def tail(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    params = {name: item[name] for name in ("stream_ref", "commits")}
    yield _one_of(item, {"accepted": True, "rejected": False}, "sync.continuous", params)


def reconnect(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    params = {"server_outcome": item["server_outcome"]}
    yield _one_of(item, {"resume": True, "reset": False}, "sync.resumes", params)


def _one_of(item: JsonObject, results: dict[str, bool], function: str, params: JsonObject) -> Vector:
    if item["expected"] not in results:
        return Vector(skipped=UNKNOWN_FORM)
    return Vector((Call(function, params, results[item["expected"]]),))


def checkpoint(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    match item["steps"], item["expected"]:
        case [{"stream_position": int(delta)}, {"as_of_stream_position": int(baseline)}], "accepted":
            arrivals = [
                {"source": "incremental", "stream_position": delta},
                {"source": "baseline", "stream_position": baseline},
            ]
            orders = {"": arrivals, "with the baseline first": arrivals[::-1]}
            winner = max(delta, baseline)
            yield Vector(
                tuple(Call("sync.merge", {"arrivals": each}, winner, name) for name, each in orders.items())
            )
        case _:
            yield Vector(skipped=_ON_DISK)


def private_submit(item: JsonObject, fixture: JsonObject) -> Iterator[Vector]:
    """Asks whether the operation takes a kind of read state, and a kind that it does take."""
    taken = [
        Call("private.takes", {"event_kind": each["event_kind"]}, True, each["event_kind"])
        for case in fixture["cases"]
        for each in case["variants"]
        if each.get("operation_id") == _PRIVATE_SUBMIT and each["expected"]["decision"] == "accept"
    ]
    ours = [each for each in item["variants"] if each.get("event_kind") in _READ_STATE_KINDS]
    for each in ours:
        if (each["operation_id"], each["expected"].get("rejected_as")) == (
            _PRIVATE_SUBMIT,
            "schema_violation",
        ):
            refused = Call("private.takes", {"event_kind": each["event_kind"]}, False, each["event_kind"])
            yield Vector((refused, *taken[:1]), part=each["name"])
        else:
            yield Vector(skipped=FOR_A_STATION, part=each["name"])
    if len(ours) < len(item["variants"]):
        yield Vector(skipped=OTHER_SUBJECT)


def private_payload(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    """Also asks about the write without its revision, so that accepting all fails."""
    if not item["schema_ref"].endswith("/account_data_set_payload"):
        yield Vector(skipped=OTHER_SUBJECT)
    elif item["expect_valid"] and "instance" in item:
        blind = {
            name: value for name, value in item["instance"].items() if name != "expected_server_revision"
        }
        valid = Call("account_data.valid", {"payload": item["instance"]}, True)
        yield Vector((valid, Call("account_data.valid", {"payload": blind}, False, "with no revision")))
    else:
        yield Vector(skipped=UNKNOWN_FORM)
