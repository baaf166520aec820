"""A Signal's `payload_sequence`. Agents get it as a decimal string, because it is a u64."""

from collections.abc import Iterator

from readproof.profiles.arkret.vectors.model import UNKNOWN_FORM, Call, DamagedError, Vector
from readproof.values import Json, JsonObject

_RESTART = {"do": "restart"}
_OUTCOMES = {"accepted", "signal_payload_sequence_stale", "signal_exact_envelope_replay"}


def allocation(item: JsonObject, fixture: JsonObject) -> Iterator[Vector]:
    allocator = fixture["allocator"]
    first = allocator["initial_next_unreserved"]
    if "used_before_crash" in item:
        numbers = [*item["used_before_crash"], item["first_after_restart"]]
        steps = [*(_send("a") for _ in numbers[1:]), _RESTART, _send("a")]
    elif "emissions" in item:
        if len(item["emissions"]) != len(item["submit_results"]):
            raise DamagedError("emissions and submit_results differ in length")
        numbers = [*item["emissions"], item["expected_next"]]
        steps = [_send("a", result) for result in (*item["submit_results"], "accepted")]
        first = numbers[0]
    elif "scope_a" in item:  # Each scope's list has the first number of one block after another.
        if len(item["scope_a"]) != len(item["scope_b"]):
            raise DamagedError("scope_a and scope_b differ in length")
        numbers = [number for pair in zip(item["scope_a"], item["scope_b"], strict=True) for number in pair]
        steps = ([_RESTART, _send("a"), _send("b")] * len(item["scope_a"]))[1:]
    else:
        yield Vector(skipped=UNKNOWN_FORM)
        return
    params = {"first": str(first), "block_size": allocator["block_size"], "steps": steps}
    yield Vector((Call("sequence.allocate", params, _decimals(numbers)),), ("AK-RECEIPT-06",))


def reception(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    sequences = _decimals(item["arrivals"])
    digests = item.get("envelope_digests", [f"sha256:{index:064x}" for index in range(len(sequences))])
    if not len(sequences) == len(digests) == len(item["expected"]):
        raise DamagedError("arrivals, envelope_digests and expected differ in length")
    if not _OUTCOMES.issuperset(item["expected"]):
        yield Vector(skipped=UNKNOWN_FORM)
        return
    if str(item["final_high_water"]) not in sequences:
        raise DamagedError("final_high_water is not among the arrivals")
    arrivals = [
        {"payload_sequence": sequence, "envelope_digest": digest}
        for sequence, digest in zip(sequences, digests, strict=True)
    ]
    expected = {"outcomes": item["expected"], "high_water": str(item["final_high_water"])}
    yield Vector((Call("sequence.receive", {"arrivals": arrivals}, expected),))


def _send(scope: str, submit: str = "accepted") -> JsonObject:
    return {"do": "send", "scope": scope, "submit": submit}


def _decimals(numbers: list[Json]) -> list[str]:
    return [str(number) for number in numbers]
