"""A handler that calls the SDK."""

import shlex
import sys

import pytest

from in_process import load
from readproof.errors import UsageError
from support import ROOT, case, readproof, write_cases

CHANGED, STATE = "message.read_changed", "message.read_state"
POSITION = {"topic_key": "inbox", "last_read_message_id": "m-1", "last_read_order": 1}
INJECT = {"as": "phone", "inject": CHANGED, "params": POSITION}


def handler(**then):
    return {"as": "phone", "subscribe": CHANGED, "name": "h", "then": then}


QUERY = handler(call=STATE, params={"topic_key": "mine"})
ITS_REQUEST = {"request": STATE, "where": {"params": {"topic_key": "mine"}}}
CASES = [
    case(
        "calls-once-and-only-when-it-runs",
        QUERY,
        {"as": "phone", "no_frame": ITS_REQUEST},
        INJECT,
        {"await": "h", "expect": {"states": []}},
        {**INJECT, "params": {**POSITION, "last_read_order": 2}},
        {"as": "phone", "frame": ITS_REQUEST},
        {"as": "phone", "no_frame": ITS_REQUEST},
    ),
    case(
        "is-not-blamed-while-its-answer-is-held",
        {"as": "phone", "hold": {"response": STATE}, "name": "answer"},
        QUERY,
        INJECT,
        {"fired": "answer"},
        {"as": "phone", "no_event": "group.read_changed"},
        {"release": "answer"},
        {"await": "h"},
    ),
    case(
        "disconnects",
        handler(do="disconnect"),
        INJECT,
        {"as": "phone", "no_event": "group.read_changed"},
        {"await": "h"},
        {"as": "phone", "call": STATE, "refused": True},
        {"as": "phone", "do": "connect"},
        {"as": "phone", "call": STATE},
    ),
]


def test_each_sample_calls_from_a_handler(tmp_path):
    write_cases(tmp_path / "mine.yaml", *CASES)
    agents = [f"--agent={name}" for name in ("python", "typescript", "javascript", "go")]
    done = readproof(tmp_path, "run", "mine.yaml", *agents, "--keep-going")
    assert [*done.statuses.values()] == ["passed"] * 12, done.output


def test_a_wrong_result_fails_and_a_handler_that_never_ran_blames_nobody(tmp_path):
    wrong = case("wrong", QUERY, INJECT, {"await": "h", "expect": {"scope": "group"}})
    write_cases(tmp_path / "mine.yaml", wrong, case("idle", QUERY, {"await": "h"}))
    done = readproof(tmp_path, "run", "mine.yaml", "--agent=python", "--keep-going", "--timeout-scale=0.2")
    assert done.statuses == {"wrong[python]": "failed", "idle[python]": "error"}
    assert "the handler 'h' never ran" in done.output


def test_an_agent_of_an_earlier_release_is_not_asked(tmp_path):
    write_cases(tmp_path / "mine.yaml", CASES[0])
    command = shlex.join([sys.executable, str(ROOT / "tests/released/agent/agent.py")])
    done = readproof(tmp_path, "run", "mine.yaml", f"--agent=old={command}")
    assert [*done.statuses.values()] == ["unsupported"]


@pytest.mark.parametrize(
    ("keys", "later", "said"),
    [
        ("name: h, then: {call: message.raed}", ["{await: h}"], "unknown method"),
        ("name: h, then: {call: message.read, params: {topickey: a}}", ["{await: h}"], "unknown field"),
        ("name: h, then: {do: disconnect}", [], "never awaited"),
        ("name: h, then: {do: disconnect, params: {}}", ["{await: h}"], "either `call`"),
        ("then: {do: disconnect}", [], "'name' is missing"),
        ("name: h", ["{await: h}"], "undefined pending call"),
    ],
)
def test_a_mistake_is_refused(keys, later, said):
    with pytest.raises(UsageError, match=said):
        load(f"{{as: phone, subscribe: {CHANGED}, {keys}}}", *later)
