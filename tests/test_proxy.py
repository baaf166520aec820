"""The tap's rules, and what a proxy does to frames and connections."""

import json
import math

import pytest

from in_process import INJECT, QUERY, run, told
from readproof.activity import ActivitySignal
from readproof.profiles.arkret import frames as arkret_frames
from readproof.profiles.aun import frames as aun_frames
from readproof.values import ABSENT
from readproof.wire import tap as tap_module
from readproof.wire.frames import Frame
from readproof.wire.tap import Rule, Tap

CHANNEL = ("phone", "event", "changed")
PROFILES = pytest.mark.parametrize("profile", ["aun", "arkret"])
IDLE = "{as: phone, check: $phone.device_id, expect: {$type: string}}"


def carry(rule, *texts, party="phone"):
    """Returns the tap, and the list that delivered texts go to."""
    tap, delivered = Tap(ActivitySignal()), []
    tap.rules.append(rule)
    for text in texts:
        tap.carry(Frame(party, "down", "event", "changed", text, {}), lambda it: delivered.append(it.text))
    return tap, delivered


@pytest.mark.parametrize(
    ("options", "party", "delivered"),
    [
        ({}, "phone", "bc"),
        ({"times": 2}, "phone", "c"),
        ({"times": math.inf}, "phone", ""),
        ({"applies": lambda frame: frame.text == "b"}, "phone", "ac"),
        ({}, "laptop", "abc"),
    ],
)
def test_a_rule_takes_only_its_own_frames_and_all_are_recorded(options, party, delivered):
    tap, texts = carry(rule := Rule("dropped", CHANNEL, **options), *"abc", party=party)
    assert texts == [*delivered]
    assert [frame.note for frame in tap.frames] == ["" if text in delivered else "dropped" for text in "abc"]
    assert rule.has_fired == (delivered != "abc")


@pytest.mark.parametrize(("reverse", "order"), [(False, "cab"), (True, "cba")])
def test_held_frames_are_delivered_once_when_released(reverse, order):
    tap, texts = carry(rule := Rule("held", CHANNEL, times=2), *"abc")
    assert (texts, tap.is_holding("phone"), tap.is_holding("laptop")) == (["c"], True, False)
    for _ in range(2):
        tap.release(rule, reverse)
    assert (texts, tap.is_holding("phone"), len(tap.by_channel[CHANNEL])) == ([*order], False, 3)


def test_a_full_tap_records_no_more_but_still_delivers(monkeypatch):
    monkeypatch.setattr(tap_module, "MAX_FRAMES", 2)
    tap, texts = carry(Rule("dropped", CHANNEL, times=0), *"abc")
    assert (len(tap.frames), tap.is_full, texts) == (2, True, [*"abc"])


def test_a_response_takes_the_name_and_params_of_its_own_request():
    conversation = aun_frames.Conversation()

    def frame(direction, **message):
        return conversation.frame("phone", "one", direction, json.dumps(message))[0]

    frame("up", id=1, method="message.read", params={"topic_key": "a", "slot_id": "s", "_trace": 1})
    frame("up", id="1", method="group.read", params={})
    answer = frame("down", id=1, result={})
    assert (answer.kind, answer.name, answer.view["params"]) == (
        "response",
        "message.read",
        {"topic_key": "a"},
    )
    assert frame("down", id=2, result={}).name == ""


@pytest.mark.parametrize("method", ["message.pull", "message.v2.pull", "group.pull", "group.v2.pull"])
@pytest.mark.parametrize(("params", "acked"), [({}, []), ({"ack_up_to_seq": 7}, [7])])
def test_a_pull_that_acknowledges_is_found_as_an_ack_too(method, params, acked):
    tap, conversation, service = Tap(ActivitySignal()), aun_frames.Conversation(), method.partition(".")[0]
    for direction, message in [("up", {"method": method, "params": params}), ("down", {"result": {}})]:
        frame, _ = conversation.frame("phone", "one", direction, json.dumps({"id": 1, **message}))
        aun_frames.give_aliases(frame)
        tap.record(frame)
        acks = tap.by_channel["phone", frame.kind, f"{service}.v2.ack"]
        assert [each.view["params"]["up_to_seq"] for each in acks] == acked
        assert tap.by_channel["phone", frame.kind, f"{service}.v2.pull"] == [frame]


@pytest.mark.parametrize("frames", [aun_frames, arkret_frames])
@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"result": {"updated": 0}}, {"result": {"updated": 0}}),
        ({"result.updated": 0}, {"result": {"updated": 0, "ignored": 0}}),
        ({"result.updated": ABSENT}, {"result": {"ignored": 0}}),
        ({"error": {"code": 1}}, {"error": {"code": 1}}),
    ],
)
def test_a_rewrite_replaces_whole_fields(frames, changes, outcome):
    message = {"result": {"updated": 1, "ignored": 0}}
    original = Frame("phone", "down", "response", "read", json.dumps(message), {"params": {}, **message})
    assert frames.rewritten(original, changes).view == {"params": {}, **outcome}
    assert original.view["result"] == {"updated": 1, "ignored": 0}


@PROFILES
def test_a_cut_off_ends_one_partys_connection(profile):
    async def then(context):
        proxy = context.proxy
        is_lost = proxy.watch_connection("phone")
        assert not is_lost()
        proxy.cut_off("phone")
        assert (is_lost(), proxy.is_cut_off("phone"), proxy.is_online("laptop")) == (True, True, True)
        proxy.restore("phone")
        assert not proxy.is_cut_off("phone")

    run(IDLE, profile=profile, devices={"phone": "alice", "laptop": "alice"}, then=then)


def test_a_marker_reaches_the_sdk_and_no_step_can_see_it():
    async def then(context):
        phone, frames = context.devices["phone"], len(context.tap.frames)
        heard, token = len(phone.deliveries), context.proxy.send_marker("phone")
        assert await context.until(lambda: token in phone.markers)
        assert (len(phone.deliveries), len(context.tap.frames)) == (heard, frames)

    run(INJECT, then=then)


def test_a_raw_call_is_traced_but_is_not_the_sdks_frame():
    context = run(QUERY.replace("call", "raw"), "{as: phone, no_frame: {request: message.read_state}}")
    assert told(context) == ""
    assert [frame.kind for frame in context.tap.frames if frame.note == "raw"] == ["request", "response"]
