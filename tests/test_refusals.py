"""A call that merely fails is not the refusal that a step expects."""

import pytest

from in_process import Sdk, run, told
from readproof.errors import CaseError, LackError

FORBIDDEN = "{as: phone, call: message.read_state, params: {aid: other.one.test}, refused: true}"
MALFORMED = "{as: phone, call: message.read_state, params: {topic_key: 7}, refused: true}"
HOLD = "{as: phone, hold: {response: message.read_state}, name: h}"
PENDING = "{as: phone, call: message.read_state, pending: p}"


class Crashing(Sdk):
    async def call(self, usual, fields):
        self.refuse()


class CrashingAfterwards(Sdk):
    async def call(self, usual, fields):
        await usual()
        self.refuse()


class HangingUp(Sdk):
    async def call(self, usual, fields):
        if fields["method"] not in ("keys.install", "clock.set"):
            self.context.proxy.cut_off("phone")
            self.context.proxy.restore("phone")
            self.refuse("connection closed")


def test_the_servers_refusal_counts():
    assert told(run(FORBIDDEN, MALFORMED)) == ""


def test_a_crash_is_no_refusal_of_what_only_the_server_can_judge():
    found = told(run(FORBIDDEN, sdk=Crashing()))
    assert (
        found
        == "expected a refusal, but the call failed before the server refused it | TypeError: x is undefined"
    )


@pytest.mark.parametrize(
    "call",
    [
        "message.read_state, params: {topic_key: 7}",
        "message.read_state, params: {scope: group}",
        "group.read, params: {topic_key: t, last_read_message_id: m}",
        "message.send, params: {to: 7}",
    ],
)
def test_an_sdk_may_refuse_malformed_params_by_itself(call):
    assert told(run(f"{{as: phone, call: {call}, refused: true}}", sdk=Crashing())) == ""


def test_a_crash_after_the_servers_consent_is_no_refusal():
    step = "{as: phone, call: message.read_state, refused: true}"
    assert "the server accepted the call" in told(run(step, sdk=CrashingAfterwards()))


@pytest.mark.parametrize(
    ("profile", "step"),
    [("aun", FORBIDDEN), ("aun", MALFORMED), ("arkret", "{as: phone, call: preferences.set, refused: true}")],
)
def test_a_lost_connection_is_no_refusal(profile, step):
    assert "but the connection was lost" in told(run(step, sdk=HangingUp(), profile=profile))


def test_a_connection_that_the_case_takes_away_may_fail_a_call():
    assert told(run(HOLD, PENDING, "{as: phone, do: drop}", "{await: p, refused: true}")) == ""
    assert told(run("{as: phone, do: disconnect}", FORBIDDEN)) == ""


def test_an_sdk_may_refuse_an_answer_that_the_case_spoilt():
    spoil = "{as: phone, rewrite: {response: message.read_state}, with: {result: 7}}"
    step = "{as: phone, call: message.read_state, refused: true}"
    assert told(run(spoil, step, sdk=CrashingAfterwards())) == ""


def test_a_login_is_refused_only_by_the_server():
    class Broken(Sdk):
        async def connect(self, usual, fields):
            self.refuse()

    offline, step = (
        {"phone": {"user": "alice", "connected": False}},
        "{as: phone, do: connect, refused: true}",
    )
    assert "before the server refused it" in told(run(step, sdk=Broken(), devices=offline))
    deny = "{as: phone, rewrite: {response: auth.connect}, with: {error: {code: 4001, message: denied}}}"
    assert told(run(deny, step, devices=offline)) == ""


def test_the_raw_client_cannot_be_refused_while_offline():
    with pytest.raises(CaseError, match="phone is not connected"):
        run("{as: phone, do: disconnect}", FORBIDDEN, agent="wire")


@pytest.mark.parametrize("keys", [{}, {"agent": "wire"}])
@pytest.mark.parametrize("outcome", ["expect: {status: active}", "refused: true", "refused: {code: -33007}"])
def test_a_method_that_the_server_lacks_makes_the_run_unsupported(keys, outcome):
    with pytest.raises(LackError, match=r"the reference has no method: group\.resume"):
        run(f"{{as: phone, call: group.resume, {outcome}}}", **keys)
    assert told(run("{as: phone, call: group.resume, refused: {code: -32601}}", **keys)) == ""


def test_a_case_that_was_shrunk_to_a_call_while_disconnected_blames_no_sdk():
    with pytest.raises(CaseError, match="phone is not connected"):
        run("{as: phone, do: disconnect}", "{as: phone, call: message.read_state}", tags=["swept"])


def test_no_server_may_lack_read_state():
    assert "-32601" in told(run("{control: disable_read_state}", "{as: phone, call: message.read_state}"))


def test_a_canned_answer_stands_in_for_a_method_until_the_next():
    def answered(status):
        call = f"{{as: phone, call: acme.status, expect: {{status: {status}}}}}"
        return f"{{as: phone, answer: acme.status, result: {{status: {status}}}}}", call, call

    assert told(run(*answered("first"), *answered("second"))) == ""
