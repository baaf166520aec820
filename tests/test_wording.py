"""A failure shows what differs, says whose fault it is, and stays short."""

import pytest

from in_process import INJECT, QUERY, Sdk, run, told
from readproof.agents.protocol import AgentError
from readproof.engine.matching import Matcher
from readproof.errors import CaseError
from readproof.runs.known.file import read_known_file
from support import write


@pytest.mark.parametrize(
    ("wanted", "got", "text"),
    [
        ("x" * 500 + "a", "x" * 500 + "b", 'from character 501, expected "a", got "b"'),
        ("caf\u00e9", "cafe\u0301", 'from character 4, expected "\\u00e9", got "e\\u0301"'),
        ("inbox", "inbox\u200b", 'from character 6, expected "", got "\\u200b"'),
    ],
)
def test_texts_that_look_alike_are_told_apart(wanted, got, text):
    assert [each.text for each in Matcher().mismatches(wanted, got)] == [text]


def test_a_name_without_its_nonce_is_told_from_the_real_one():
    found = told(run("{as: phone, check: $alice.aid, expect: alice.one.test, deliberate: true}"))
    assert 'expected "alice.one.test" (string), got "alice-<nonce>.one.test" (string)' in found


def test_two_values_with_one_label_are_told_apart():
    send = "{as: phone, send: {to: alice}, save: hello}"
    read = "{as: phone, call: message.read, params: {topic_key: t, last_read_message_id: $hello.id}}"
    query = "{as: phone, call: message.read_state, expect: {states: [{last_read_message_id: $hello.id}]}}"
    assert 'expected "$hello.id #2" (string), got "$hello.id #1" (string)' in told(
        run(send, read, send, query)
    )


@pytest.mark.parametrize(
    "step",
    [
        "{as: phone, check: $login.result, expect: {access_token: my-own-token}}",
        "{as: phone, check: $login.result, expect: {access_token: {$type: integer}}}",
        "{as: phone, check: $login.result.access_token, expect: 7}",
    ],
)
def test_a_mismatched_token_is_not_shown(step):
    context = run("{as: phone, frame: {response: auth.aid_login2}, save: login}", step)
    assert "<redacted>" in told(context)
    assert context.saved["login"]["result"]["access_token"] not in told(context)
    assert "my-own-token" not in told(context)


def test_a_marker_in_a_failure_is_explained():
    class Leaky(Sdk):
        async def call(self, usual, fields):
            return {"states": [{"topic_key": "readproof:marker:1"}]}

    found = told(run("{as: phone, call: message.read_state, expect: {states: []}}", sdk=Leaky()))
    assert "a marker is a made-up event" in found


def test_the_sdks_own_error_is_shown_when_its_login_fails():
    class Broken(Sdk):
        async def connect(self, usual, fields):
            self.refuse("unknown curve P-256")

    steps = "{as: phone, do: connect, either: true}", "{as: phone, frame: {event: challenge}}"
    context = run(
        *steps, sdk=Broken(), devices={"phone": {"user": "alice", "connected": False}}, timeout_scale=0.005
    )
    assert "its connect had failed: unknown curve P-256" in told(context)


@pytest.mark.parametrize("outcome", ["", ", refused: true"])
def test_a_huge_error_is_cut_short(outcome):
    class Wordy(Sdk):
        async def call(self, usual, fields):
            self.refuse("x" * 15_000_000)

    found = told(run(f"{{as: phone, call: message.read_state{outcome}}}", sdk=Wordy()))
    assert len(found) < 2200
    assert "(15000000 characters)" in found
    assert len(AgentError("sdk", "x" * 15_000_000).cause) < 2200


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("{as: phone, check: $alice.aid.name, expect: 1}", r"\$alice.aid has no 'name'"),
        ("{as: phone, check: $logs.7, expect: 1}", r"\$logs has no '7'"),
        ("{as: phone, call: message.read, params: {topic_key: t}}", "'last_read_message_id' is missing"),
    ],
)
def test_an_authors_mistake_is_an_error_of_the_case(step, cause):
    with pytest.raises(CaseError, match=cause):
        run("{control: logs, save: logs}", step)


def test_a_field_missing_from_a_returned_value_is_the_fault_of_who_returned_it():
    steps = QUERY.replace("}", ", save: answer}"), "{as: laptop, check: $answer.states.0, expect: 1}"
    (finding,) = run(INJECT, *steps, devices={"phone": "alice", "laptop": "alice"}).findings
    assert (finding.device, finding.mismatches[0].text) == ("phone", "$answer.states has no '0'")


def test_a_missing_frame_gets_the_right_article():
    found = told(run("{as: phone, frame: {request: auth.refresh_token}}", timeout_scale=0.02))
    assert found.startswith("expected an auth.refresh_token request on the wire")


def test_a_known_failure_with_the_old_article_still_applies(tmp_path):
    entry = "{case: c, step: 1, mismatch: expected a auth.connect request on the wire, reason: r}"
    (read,) = read_known_file(write(tmp_path / "known.yaml", f"agents: {{mine: [{entry}]}}")).entries
    assert read.mismatches == ("expected an auth.connect request on the wire",)
