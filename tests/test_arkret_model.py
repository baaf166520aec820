"""Arkret's model on saved histories of a correct client, each edited to show one breach.

In `cursors` a laptop reads the first of two posts. The phone reads the second, and has to retry.
In `receipts` two receipts reach the phone out of order, the phone reads, and receipts are disabled.
"""

from pathlib import Path

import pytest
from msgspec.structs import replace

from readproof.engine.history import Called, Controlled, Logged, Returned, load_history
from readproof.profiles.arkret.model import breaches, has_debts
from readproof.wire.frames import Frame
from stories import save_history

ADVANCE, SIGNAL = "read_cursor.command.advance", "signal.command.send"


class Story:
    def __init__(self, name):
        path = Path(__file__).parent / "histories" / "arkret" / f"{name}.json"
        self.history = load_history(path.read_text("utf-8"))
        self.first, self.second = (each.result["event_id"] for each in self.all(Controlled, name="post"))

    def all(self, of, **fields):
        entries = (each for each in self.history.entries if isinstance(each, of))
        return [each for each in entries if all(getattr(each, name) == fields[name] for name in fields)]

    def results(self, subject):
        return [self.all(Returned, call=call.index)[0].result for call in self.all(Called, subject=subject)]

    def requests(self, name):
        return self.all(Frame, party="phone", kind="request", name=name)

    def cursor_deltas(self):
        return [
            each for each in self.all(Frame, name="delta") if each.view["params"]["to_device"]["deliveries"]
        ]

    def erase(self, *entries):
        for each in entries:
            self.history.entries[each.index] = Logged("", "", index=each.index)

    def found(self):
        return {(each.requirement, each.side) for each in breaches(self.history)}


@pytest.fixture
def cursors():
    return Story("cursors")


@pytest.fixture
def receipts():
    return Story("receipts")


def test_correct_histories_have_no_breach_and_stay_as_they_were(cursors, receipts):
    for story in (cursors, receipts):
        before = save_history(story.history)
        assert (story.found(), save_history(story.history)) == (set(), before)


@pytest.mark.parametrize(
    ("change", "requirement"),
    [
        ({"unread": 2}, "AK-UNREAD-01"),
        ({"unread": 0}, "AK-UNREAD-01"),
        ({"target": "redacted"}, "AK-SYNC-04"),
        ({"event_id": None, "unread": 1}, "AK-SYNC-03"),
    ],
)
def test_a_wrong_read_state_is_the_sdks(cursors, change, requirement):
    cursors.results("read.state")[0].update(change)
    assert cursors.found() == {(requirement, "sdk")}


def test_a_breach_points_at_the_call_and_its_result(cursors):
    cursors.results("read.state")[0]["unread"] = 2
    (breach,) = breaches(cursors.history)
    end, call = breach.evidence
    assert (breach.party, call.subject, end.call) == ("phone", "read.state", call.index)


@pytest.mark.parametrize(
    ("arrival", "found"),
    [("was lost", set()), ("was never sent", {("AK-SYNC-02", "server"), ("AK-UNREAD-01", "server")})],
)
def test_a_client_is_not_blamed_for_a_cursor_that_it_never_got(cursors, arrival, found):
    delta = cursors.cursor_deltas()[0]
    delta.note, delta.arrived = "dropped", None
    if arrival == "was never sent":
        cursors.erase(delta)
    cursors.erase(*cursors.all(Called, subject="notifications.query"))
    cursors.results("read.state")[0].update(event_id=None, target=None, unread=2)
    assert cursors.found() == found


def test_a_cursor_that_no_barrier_has_passed_may_count_or_not(cursors):
    cursors.erase(*cursors.all(Controlled, name="barrier")[4:5])
    assert cursors.found() == set()
    cursors.results("read.state")[0].update(event_id=None, target=None, unread=2)
    assert cursors.found() == set()


@pytest.mark.parametrize(
    ("change", "requirement"),
    [
        (lambda items: items.pop(), "AK-NOTIF-16"),
        (lambda items: items.append(items[0]), "AK-NOTIF-04"),
        (lambda items: items[0].update(state="unread"), "AK-NOTIF-17"),
        (lambda items: items[0].update(state="archived"), "AK-NOTIF-13"),
        (lambda items: items[0].update(notification_kind="mention"), "AK-NOTIF-15"),
        (lambda items: items[0].update(id=items[1]["id"]), "AK-NOTIF-01"),
    ],
)
def test_a_wrong_inbox_is_the_sdks(cursors, change, requirement):
    change(cursors.results("notifications.query")[0]["notifications"])
    assert cursors.found() == {(requirement, "sdk")}


def test_an_answer_that_is_not_the_winner_is_the_stations(cursors):
    earlier, late = cursors.all(Frame, party="laptop", kind="response")
    late.view["result"] = earlier.view["result"]
    assert cursors.found() == {("AK-MERGE-01", "server")}


def test_a_retry_must_be_the_same_event(cursors):
    cursors.requests(ADVANCE)[1].view["params"]["advance_event"]["event"]["producer_proof"]["jws"] = "anew"
    assert ("AK-ADMIT-05", "sdk") in cursors.found()


@pytest.mark.parametrize(("waited", "found"), [(10_999, set()), (11_000, {("AK-ADMIT-05", "sdk")})])
def test_a_read_is_owed_once_the_retry_window_has_passed(cursors, waited, found):
    cursors.erase(*cursors.all(Frame, party="phone", name=ADVANCE)[2:], cursors.all(Returned)[-1])
    cursors.cursor_deltas()[1].arrived = None
    refused, later = cursors.all(Called, subject="clock.set")
    later.params["now"] = refused.params["now"] + waited
    assert cursors.found() == found


def test_a_reader_is_shown_at_the_furthest_receipt(receipts):
    readers = receipts.results("receipts.list")[0]["readers"]
    readers[0]["event_id"] = receipts.first
    assert receipts.found() == {("AK-DEBOUNCE-08", "sdk")}
    readers.clear()
    assert receipts.found() == {("AK-RECEIPT-14", "sdk")}


def test_a_tampered_receipt_must_not_be_shown(receipts):
    signal = receipts.all(Frame, name="signal")[0]
    signal.original, signal.note = signal.view, "rewritten"
    signal.view = {"params": {"envelope": {**signal.view["params"]["envelope"], "signal_class": "setup"}}}
    assert receipts.found() == {("AK-RECEIPT-08", "sdk")}


@pytest.mark.parametrize(("scope", "found"), [("realm", set()), ("scope", {("AK-SCOPE-06", "sdk")})])
def test_only_the_later_policy_withdraws_what_was_shown(scope, found, receipts):
    text = save_history(receipts.history).replace("ak.realm.read_receipt_", f"ak.{scope}.read_receipt_")
    receipts.history = load_history(text)
    before, after = receipts.results("receipts.list")
    after.update(before)
    assert receipts.found() == found


def test_a_signal_that_a_member_never_got_is_the_stations(receipts):
    receipts.erase(receipts.all(Frame, name="signal")[1])
    assert receipts.found() == {("AK-SIGNAL-07", "server")}


def test_a_receipt_is_owed_and_names_what_was_read(receipts):
    (request,) = receipts.requests(SIGNAL)
    request.view["plaintext"]["event_id"] = receipts.second
    assert receipts.found() == {("AK-CURSOR-10", "sdk")}
    receipts.erase(
        *receipts.all(Frame, party="phone", name=SIGNAL),
        *receipts.history.entries[receipts.all(Called, party="owner")[-1].index :],
    )
    assert receipts.found() == {("AK-DEBOUNCE-02", "sdk")}


def test_the_policy_that_is_shown_is_the_one_in_force(receipts):
    receipts.results("policy.get")[0]["locked"] = False
    assert receipts.found() == {("AK-POLICY-19", "sdk")}


@pytest.mark.parametrize(
    ("waited", "found"), [(10, set()), (12, {("AK-ADMIT-05", "sdk"), ("AK-DEBOUNCE-02", "sdk")})]
)
def test_a_real_clock_owes_a_read_by_the_time_that_has_passed(cursors, waited, found):
    history = cursors.history
    history.devices["phone"] = replace(history.devices["phone"], traits=("real_clock",))
    refusal = cursors.all(Frame, party="phone", name=ADVANCE)[1]
    cursors.cursor_deltas()[1].arrived = None
    del history.entries[refusal.index + 1 :]
    cursors.erase(*cursors.all(Called, subject="clock.set"))
    assert has_debts(history, "phone")
    history.entries.append(Controlled("waited", {}, index=len(history.entries), at=refusal.at + waited))
    assert cursors.found() == found
