"""The model blames no server for what the documents leave open about self-sync and recall."""

from unittest.mock import patch

import pytest

from in_process import run, told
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
