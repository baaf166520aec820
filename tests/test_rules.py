"""Waiting for a rule, choosing the Nth frame, duplicating one, and limiting their number."""

import pytest

from in_process import QUERY, load, run, told
from readproof.engine.steps.frames import RuleNeverFired
from readproof.errors import UsageError
from readproof.profiles.arkret.reference.station import Station

STATE, CHANGED = "message.read_state", "message.read_changed"
SEND = "{as: phone, send: {to: alice}, save: hello}"
READ = "{as: laptop, call: message.read, params: {topic_key: inbox, last_read_message_id: $hello.id}}"
TWO = {"phone": "alice", "laptop": "alice"}


def ask(topic, more=""):
    return f"{{as: phone, call: {STATE}, params: {{topic_key: {topic}}}, {more}}}"


def answers(context):
    frames = [frame for frame in context.tap.frames if (frame.kind, frame.name) == ("response", STATE)]
    return [(frame.view["params"].get("topic_key"), frame.note) for frame in frames]


def test_fired_waits_for_a_frame_that_is_newer_than_its_rule():
    hold = f"{{as: phone, hold: {{response: {STATE}}}, name: h}}"
    steps = [ask("old"), hold, ask("new", "pending: p"), "{fired: h}", "{release: h}", "{await: p}"]
    assert answers(run(*steps)) == [("old", ""), ("new", "held")]
    with pytest.raises(RuleNeverFired, match=f"'h' never fired: no {STATE} response of phone"):
        run(ask("old"), hold, "{fired: h}", timeout_scale=0.02)


def test_fired_does_not_wait_for_a_rule_that_has_ended():
    with pytest.raises(RuleNeverFired):
        run(f"{{as: phone, drop: {{response: {STATE}}}, name: d}}", "{release: d}", "{fired: d}")


def test_each_rule_counts_its_own_frames_from_when_it_is_set():
    def rewrite(selector, more=""):
        return f"{{as: phone, rewrite: {{response: {STATE}, {selector}}}, with: {{result.a: 1}}, {more}}}"

    rules = [rewrite("nth: 1"), rewrite("nth: 2, where: {params: {topic_key: a}}", "times: 2")]
    context = run(ask("a"), *rules, *map(ask, "abaaa"))
    assert [bool(note) for _, note in answers(context)] == [False, True, False, True, True, False]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (f"frame: {{request: {STATE}, nth: 2}}, expect: {{params: {{topic_key: b}}}}", ""),
        (f"frame: {{request: {STATE}, nth: 1}}, expect: {{params: {{topic_key: b}}}}", 'got "a"'),
        (f"frame: {{request: {STATE}, nth: 4}}", f"expected 4 {STATE} requests"),
        (f"no_frame: {{request: {STATE}, nth: 4}}", ""),
        (f"no_frame: {{request: {STATE}, nth: 3}}", f"at most 2 {STATE} requests"),
        (f"no_frame: {{request: {STATE}, nth: 3, where: {{params: {{topic_key: a}}}}}}", ""),
    ],
)
def test_a_step_that_looks_counts_taken_frames_too(step, said):
    take = f"{{as: phone, frame: {{request: {STATE}}}}}"
    found = told(run(*map(ask, "aba"), take, f"{{as: phone, {step}}}", timeout_scale=0.05 if said else 1))
    assert said in found
    assert bool(found) == bool(said)


def test_a_duplicated_event_reaches_the_client_twice():
    heard = f"{{as: phone, event: {CHANGED}}}"
    steps = [SEND, f"{{as: phone, duplicate: {{event: {CHANGED}}}}}", READ, heard, heard]
    context = run(*steps, f"{{as: phone, no_frame: {{event: {CHANGED}, nth: 2}}}}", devices=TWO, agent="wire")
    assert told(context) == ""
    notes = [frame.note for frame in context.tap.frames if (frame.party, frame.name) == ("phone", CHANGED)]
    assert notes[:2] == ["", "duplicated"]


def test_a_duplicated_request_is_answered_twice_and_not_held_against_the_sdk():
    once = f"{{as: phone, no_frame: {{request: {STATE}, nth: 2}}}}"
    context = run(f"{{as: phone, duplicate: {{request: {STATE}}}}}", ask("a"), once)
    assert (told(context), answers(context)) == ("", [("a", ""), ("a", "")])


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (["{fired: h}"], "undefined rule 'h'"),
        ([f"{{as: phone, subscribe: {CHANGED}, name: h}}", "{fired: h}"], "undefined rule 'h'"),
        ([f"{{as: phone, drop: {{response: {STATE}, nth: 0}}}}", QUERY], "minimum"),
        (["{as: phone, duplicate: {event: message.read_chagned}}"], "unknown event"),
        ([f"{{as: phone, duplicate: {{event: {CHANGED}, where: {{topic_key: a}}}}}}"], "at its top level"),
    ],
)
def test_a_mistake_in_these_steps_is_refused(steps, said):
    with pytest.raises(UsageError, match=said):
        load(*steps)


def test_an_http_response_cannot_be_duplicated():
    with pytest.raises(UsageError, match="cannot come twice"):
        load("{as: phone, duplicate: {response: signal.command.send}}", profile="arkret")


def test_the_station_gets_a_duplicated_request_twice(monkeypatch):
    performed, perform, operation = [], Station.perform, "read_cursor.read.list"
    monkeypatch.setattr(Station, "perform", lambda *given: performed.append(given[2]) or perform(*given))
    steps = (
        f"{{as: phone, duplicate: {{request: {operation}}}}}",
        f"{{as: phone, call: {operation}, either: true}}",
    )
    assert told(run(*steps, profile="arkret", agent="wire")) == ""
    assert performed == [operation, operation]
