"""A step or an option that needs a trait adds it to the case's `requires`."""

import pytest

from in_process import QUERY, load
from support import case, readproof, write_cases


def phone(**options):
    return {"devices": {"phone": {"user": "alice", **options}}}


def send(encrypt):
    return f"{{as: phone, call: message.send, params: {{to: $alice.aid, payload: {{}}, encrypt: {encrypt}}}}}"


@pytest.mark.parametrize(
    ("step", "keys", "trait"),
    [
        ("{as: phone, send: {to: alice}, encrypt: true}", {}, "encryption"),
        ("{repeat: 2, steps: [{as: phone, send: {to: alice}, encrypt: true}]}", {}, "encryption"),
        (send("true"), {}, "encryption"),
        ("{as: phone, do: reconnect}", {}, "auto_reconnect"),
        ("{as: phone, outage: upgrade}", {}, "auto_reconnect"),
        ("{as: phone, overlap: [reconnect, connect]}", {}, "auto_reconnect"),
        (QUERY, phone(heartbeat_ms=50), "heartbeat"),
        (QUERY, phone(max_retry_ms=50), "retry_delay"),
        (QUERY, phone(connection="short"), "short_connections"),
        (QUERY, {"users": {"alice": {"registered": False}}}, "registration"),
    ],
)
def test_a_trait_is_implied_for_an_sdk_and_not_for_the_raw_client(step, keys, trait):
    assert load(step, **keys).requires == (trait,)
    assert load(step, **keys, requires=[trait, "int64"]).requires == (trait, "int64")
    assert load(step, **keys, agent="wire").requires == ()


def test_other_values_imply_nothing():
    steps = ["{as: phone, send: {to: alice}, encrypt: false}", send("false"), "{as: phone, do: drop}"]
    assert load(*steps, **phone(connection="long"), users={"alice": {"registered": True}}).requires == ()


def test_an_sdk_without_encryption_is_not_failed_for_it(tmp_path):
    sealed = {"as": "phone", "send": {"to": "alice"}, "encrypt": True}
    write_cases(tmp_path / "mine.yaml", case("sealed", sealed))
    done = readproof(tmp_path, "run", "mine.yaml", "--agent", "python")
    assert done.statuses == {"sealed[python]": "unsupported"}
