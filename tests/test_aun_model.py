"""AUN's model and the checker, on saved histories that are each edited to show one breach.

In `missed` the phone hears that `first` was read, and is away while `second` is read and `third` is sent.
In `overlapping` the messages `b` and `a` tie, and a query overlaps the report of `b`.
"""

import pytest

from readproof.engine.history import (
    Called,
    Delivered,
    Missed,
    Returned,
    Settled,
    StepBegan,
    load_history,
)
from readproof.engine.results import Finding, Mismatch
from readproof.profiles.aun.model import breaches
from readproof.wire.frames import Frame
from stories import Story, save_history

CHANGE, QUERY = "message.read_changed", "message.read_state"


@pytest.fixture
def missed():
    return Story("aun", "missed")


@pytest.fixture
def overlapping():
    return Story("aun", "overlapping")


def answers(story, party, method=QUERY):
    return [each.view["result"] for each in story.all(Frame, party=party, kind="response", name=method)]


def delivered(story, name):
    return story.all(Delivered, party="phone", name=name)


def fail_step(story, after, subject="", path="", timed_out=False):
    """Ends the history with a step's own failure."""
    finding = Finding(
        "must", after.step, 1, "phone", "python", subject, (Mismatch(path, "wrong"),), timed_out=timed_out
    )
    story.history.entries.append(Missed(finding, index=len(story.history.entries)))
    story.history.was_cut_short = True


def test_correct_histories_have_no_breach_and_can_be_saved_again(missed, overlapping):
    for story in (missed, overlapping):
        saved = save_history(story.history)
        assert (story.found(), story.judged().findings) == (set(), ())
        assert save_history(load_history(saved)) == save_history(story.history) == saved


def test_an_answer_from_a_stale_cache_is_the_servers_fault(missed):
    answers(missed, "laptop")[0]["states"] = answers(missed, "phone")[0]["states"]
    judgement = missed.judged()
    assert (judgement.side, judgement.worst.requirement, judgement.worst.step) == (
        "server",
        "AUN-ORDER-01",
        9,
    )
    evidence = [missed.history.entries[index] for index in judgement.worst.evidence]
    assert [(each.kind, each.name) for each in evidence] == [
        ("request", "message.read"),
        ("request", QUERY),
        ("response", QUERY),
    ]


@pytest.mark.parametrize(
    ("change", "requirement"),
    [
        ({"current_device_seq": 7}, "AUN-MAP-01"),
        ({"current_device_seq": None, "mapping_status": "not_received"}, "AUN-MAP-01"),
        ({"current_device_seq": None}, "AUN-MAP-05"),
        ({"last_read_message_id": "third"}, "AUN-ORDER-01"),
        ({"last_read_order": 1}, "AUN-ORDER-10"),
        ({"topic_key": "Chat"}, "AUN-QUERY-01"),
    ],
)
def test_each_field_of_an_answer_is_judged(missed, change, requirement):
    answers(missed, "laptop")[0]["states"][0].update(change)
    assert (requirement, "server") in missed.found()


def test_a_receipt_is_judged(missed):
    answers(missed, "laptop", "message.read")[1]["states"][0]["changed"] = False
    assert missed.found() == {("AUN-WRITE-13", "server")}


def test_the_reporters_own_event_is_only_advised(missed):
    missed.erase(missed.all(Frame, party="laptop", name=CHANGE)[0])
    assert [(each.level, each.requirement) for each in missed.judged().findings] == [
        ("should", "AUN-EVENT-02")
    ]


def test_an_event_for_another_user_is_a_leak(missed):
    (sender,) = {each.connection for each in missed.all(Frame, party="sender")}
    missed.all(Frame, party="phone", name=CHANGE)[0].connection = sender
    assert ("AUN-EVENT-09", "server") in missed.found()


def test_a_backlog_that_is_never_fetched_is_the_sdks_fault(missed):
    fetches = [
        each for each in missed.all(Frame, party="phone") if ".v2." in each.name and each.kind != "event"
    ]
    missed.erase(*(each for each in fetches if each.step >= 8), delivered(missed, "message.received")[-1])
    judgement = missed.judged()
    assert (judgement.side, judgement.culprit, judgement.worst.requirement) == (
        "sdk",
        "python",
        "AUN-XSDK-03",
    )
    assert judgement.worst.timed_out


def test_a_backlog_that_the_server_leaves_out_is_not(missed):
    page = next(each for each in answers(missed, "phone", "message.v2.pull") if "third" in str(each))
    page["messages"] = []
    missed.all(Frame, party="phone", name="peer.v2.message_received")[-1].view["params"]["message_id"] = (
        "third"
    )
    missed.erase(delivered(missed, "message.received")[-1])
    assert [(each.agent, each.requirement) for each in missed.judged().findings] == [("wire", "AUN-BASE-11")]


def test_a_catch_up_must_have_the_position_that_was_missed(missed):
    delivered(missed, "read_state_sync")[-1].data["states"] = []
    assert missed.found() == {("AUN-SYNC-05", "sdk")}


def test_a_result_must_be_the_answers(missed):
    (call,) = missed.all(Called, party="phone", subject=QUERY)
    missed.all(Returned, call=call.index)[0].result["states"][0]["current_device_seq"] = 0
    assert ("AUN-API-09", "sdk") in missed.found()


def test_a_seq_that_gives_a_wrong_count_is_found(missed):
    for event in delivered(missed, "read_state_sync")[-1:]:
        event.data["states"][0]["current_device_seq"] += 1
    assert ("AUN-UNREAD-01", "") in missed.found()


def test_what_was_owed_at_a_settle_counts_though_it_came_later(missed):
    event = delivered(missed, "message.received")[-1]
    (step,) = missed.all(StepBegan, step=8)
    granted = missed.all(Frame, party="phone", kind="response", name="auth.connect")[-1]
    (connected,) = (each for each in missed.all(Returned, party="phone") if each.index > step.index)
    assert granted.index < connected.index < event.index
    missed.history.entries[connected.index] = Settled(["phone"], index=connected.index)
    assert [each.timed_out for each in missed.judged().findings] == [True]
    assert missed.found() == set()


@pytest.mark.parametrize(("query", "shown", "is_allowed"), [(0, "a", True), (0, "b", True), (1, "a", False)])
def test_a_query_that_overlaps_a_report_may_show_either_position(overlapping, query, shown, is_allowed):
    states = {
        each["states"][0]["last_read_message_id"]: each["states"] for each in answers(overlapping, "laptop")
    }
    answers(overlapping, "laptop")[query]["states"] = states[shown]
    assert overlapping.found() == (set() if is_allowed else {("AUN-ORDER-01", "server")})


def test_a_lost_event_that_was_on_the_wire_is_blamed_on_the_sdk(missed):
    event = delivered(missed, "message.received")[-1]
    missed.erase(event)
    fail_step(missed, event, timed_out=True)
    assert (missed.judged().side, missed.judged().culprit) == ("sdk", "python")


def test_a_value_that_the_sdk_passed_on_is_blamed_on_the_server(missed):
    fail_step(missed, missed.all(Called, party="phone", subject=QUERY)[0], QUERY, "scope")
    assert missed.judged().side == "server"


def test_a_value_that_the_sdk_changed_is_blamed_on_the_sdk(missed):
    (call,) = missed.all(Called, party="phone", subject=QUERY)
    missed.all(Returned, call=call.index)[0].result["scope"] = "group"
    fail_step(missed, call, QUERY, "scope")
    assert missed.judged().side == "sdk"


def test_nobody_is_blamed_if_the_frames_cannot_tell(missed):
    fail_step(missed, missed.history.entries[-1], timed_out=True)
    assert (missed.judged().side, len(missed.judged().findings)) == ("", 1)


def test_an_announced_position_holds_though_its_report_was_never_answered(missed):
    missed.erase(*missed.all(Frame, kind="response", name="message.read"))
    first = missed.all(Frame, party="phone", kind="event", name=CHANGE)[0].view["params"]
    problem = "a query got a position behind one that an event had announced"
    assert problem not in {each.problem for each in breaches(missed.history)}
    (state,) = answers(missed, "phone")[-1]["states"]
    state.update({name: first[name] for name in ("last_read_message_id", "last_read_order")})
    assert problem in {each.problem for each in breaches(missed.history)}


@pytest.mark.parametrize(("is_early", "requirement"), [(True, "AUN-CONN-19"), (False, "AUN-CACHE-01")])
def test_an_event_that_is_lost_right_behind_the_session_breaks_only_advice(missed, is_early, requirement):
    granted, _ = missed.all(Frame, party="phone", kind="response", name="auth.connect")
    (event,) = missed.all(Frame, party="phone", kind="event", name=CHANGE)
    del missed.history.entries[event.index + 1 :]
    event.step = granted.step if is_early else event.step
    assert {name for name, _ in missed.found()} & {"AUN-CONN-19", "AUN-CACHE-01"} == {requirement}
