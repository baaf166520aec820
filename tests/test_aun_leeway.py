"""The model blames no server for what the documents leave open about self-sync, recall and reporters."""

from unittest.mock import patch

import pytest

from in_process import run, told
from readproof.faults.library import library
from readproof.profiles.aun.reference.ledger import Ledger
from readproof.profiles.aun.reference.messages import Messages

DEVICES = {"phone": "alice", "laptop": "alice", "sender": "bob"}
FIRST = "{as: sender, send: {to: alice}, save: first}"
QUERY = "{as: laptop, call: message.read_state}"


def report(name):
    return (
        f"{{as: phone, call: message.read, params: {{topic_key: inbox, last_read_message_id: ${name}.id}}}}"
    )


def last_state(context):
    return context.tap.by_channel["laptop", "response", "message.read_state"][-1].view["result"]


@pytest.mark.parametrize(("syncs", "shown"), [(True, "own"), (False, "first")])
def test_a_users_own_message_may_or_may_not_be_a_position(syncs, shown):
    own = "{as: phone, send: {to: bob}, save: own}"
    with patch.object(Messages, "sync_to_sender", Messages.sync_to_sender if syncs else lambda *_: None):
        context = run(FIRST, own, report("first"), report("own"), QUERY, devices=DEVICES, agent="wire")
    assert last_state(context)["last_read_message_id"] == context.saved[shown]["id"]
    assert told(context) == ""


def test_a_recalled_message_may_lose_its_mapping():
    def unless_recalled(*args, real=Ledger.message):
        return None if real(*args).recalls else real(*args)

    recall = "{as: sender, call: message.recall, params: {message_ids: [$first.id]}}"
    with patch.object(Ledger, "message", unless_recalled):
        context = run(FIRST, report("first"), recall, QUERY, devices=DEVICES, agent="wire")
    assert last_state(context)["mapping_status"] == "unresolved"
    assert told(context) == ""


def test_the_later_of_two_like_reports_may_be_the_one_that_gets_no_event():
    abroad = "{group_id: $team.id, topic_key: inbox, last_read_message_id: $first.id}"
    at_home = "{group_id: $club.id, topic_key: inbox, last_read_message_id: $memo.id}"
    steps = [
        "{as: sender, group: team, members: [alice]}",
        "{as: sender, send: {group: team}, save: first}",
        "{as: phone, group: club}",
        "{as: phone, send: {group: club}, save: memo}",
        "{control: hold_writes, params: {domain: two}}",
        f"{{as: phone, call: group.read, params: {{states: [{abroad}, {at_home}]}}, pending: earlier}}",
        f"{{as: laptop, call: group.read, params: {at_home}}}",
        "{control: release_writes, params: {domain: two}}",
        "{await: earlier}",
    ]
    with library()["reporter-gets-no-event"].applied():
        context = run(
            *steps, devices=DEVICES, agent="wire", users={"bob": {"domain": "two"}}, timeout_scale=0.1
        )
    heard = [len(context.tap.by_channel[each, "event", "group.read_changed"]) for each in ("phone", "laptop")]
    assert (heard, told(context)) == ([2, 1], "")
