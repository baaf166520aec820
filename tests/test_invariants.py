"""The invariants, each against an SDK that breaks it in a case whose steps all pass."""

import asyncio

import pytest

from in_process import INJECT, QUERY, Sdk, run, told

CHANGE = "message.read_changed"
SECOND = INJECT.replace("inbox", "work")
SEND = "{as: sender, send: {to: alice}}"
WITH_SENDER = {"phone": "alice", "sender": {"user": "bob", "agent": "wire"}}


class Changing(Sdk):
    """Hands on `change(data)`, a list, in place of each change event that is no marker."""

    def __init__(self, change):
        self.change = change

    def emit(self, device, event, data):
        is_change = event == CHANGE and not data["topic_key"].startswith("readproof:")
        for each in self.change(data) if is_change else [data]:
            self.deliver(device, event, each)


def ahead(order):
    return INJECT.replace("m-1", f"m-{order}").replace("order: 1", f"order: {order}")


def test_a_faithful_sdk_breaks_none():
    assert (
        told(run(INJECT, SECOND, ahead(2), QUERY, "{as: phone, do: switch, new_device: true}", INJECT)) == ""
    )


@pytest.mark.parametrize(
    ("change", "problem", "requirement", "step"),
    [
        (lambda data: [data, data], "more often than the wire gave cause for", "CACHE-04", None),
        (lambda data: [data, {**data, "topic_key": "x"}], "that nothing on the wire gave", "CACHE-01", None),
        (lambda data: [data] * (data["topic_key"] == "inbox"), "never got a message.read_ch", "CACHE-01", 3),
    ],
)
def test_changes_are_counted(change, problem, requirement, step):
    context = run(INJECT, f"{{as: phone, event: {CHANGE}}}", SECOND, sdk=Changing(change), timeout_scale=0.05)
    assert problem in told(context)
    assert f"AUN-{requirement} is checked in every case" in told(context)
    assert [finding.level for finding in context.findings] == ["must"]
    assert step in (None, context.findings[0].step)


def test_a_change_that_the_server_repeats_comes_once():
    assert f"got a {CHANGE} twice" in told(run(INJECT, INJECT, QUERY))


def test_a_change_never_goes_back():
    assert "behind one that it had" in told(run(ahead(2), INJECT, QUERY))


def test_a_change_that_a_query_told_of_is_not_owed():
    answer = "{states: [{topic_key: work, last_read_message_id: m-1, last_read_order: 1}]}"
    rewrite = f"{{as: phone, rewrite: {{response: message.read_state}}, with: {{result: {answer}}}}}"
    sdk = Changing(lambda data: [data] * (data["topic_key"] == "inbox"))
    assert told(run(INJECT, rewrite, QUERY, SECOND, sdk=sdk)) == ""


def test_an_sdk_that_loses_its_only_event_fails():
    assert "never got a" in told(run(INJECT, QUERY, sdk=Changing(lambda _: []), timeout_scale=0.02))


def test_a_slow_sdk_is_waited_for():
    class Slow(Sdk):
        def emit(self, device, event, data):
            later = self.deliver if data.get("topic_key") in (None, "inbox") else self.later
            later(device, event, data)

        def later(self, *event, turns=200):
            loop = asyncio.get_running_loop()
            loop.call_soon(lambda: self.later(*event, turns=turns - 1) if turns else self.deliver(*event))

    context = run(INJECT, QUERY, SECOND, sdk=Slow())
    assert told(context) == ""
    assert context.devices["phone"].deliveries[-1].data["topic_key"] == "work"


def test_an_event_of_the_earlier_identity_is_told_from_an_invented_one():
    class Hoarding(Sdk):
        hoard = ()

        def emit(self, device, event, data):
            if event == CHANGE and data["topic_key"] == "inbox":
                self.hoard = [data]
            self.deliver(device, event, data)

        async def call(self, usual, fields):
            for data in self.hoard:
                self.deliver(fields["device"], CHANGE, data)
            return await usual()

    context = run(INJECT, "{as: phone, do: switch, new_device: true}", QUERY, sdk=Hoarding())
    assert "from before its switch or restart began" in told(context)


def test_a_session_of_the_earlier_identity_is_noticed():
    class Loyal(Sdk):
        first = None

        async def connect(self, usual, fields):
            openings = self.agent._openings
            self.first = openings[fields["device"]] = self.first or openings[fields["device"]]
            await usual()

    context = run(
        "{as: phone, do: switch, user: carol}", sdk=Loyal(), users={"carol": {}}, timeout_scale=0.02
    )
    assert "the session has another aid than the device's identity" in told(context)


@pytest.mark.parametrize("asks", [0, 1])
def test_a_result_needs_a_request_of_its_own(asks):
    class Remembering(Sdk):
        left = asks

        async def call(self, usual, fields):
            self.left -= 1
            return await usual() if self.left >= 0 else {"states": []}

    context = run(QUERY, QUERY, sdk=Remembering())
    assert "message.read_state returned a result that no request of its own got" in told(context)
    assert context.findings[0].step == 2


def test_a_refusal_may_not_be_passed_on_as_a_result():
    class Swallowing(Sdk):
        async def call(self, usual, fields):
            await asyncio.gather(usual(), return_exceptions=True)
            return {"states": []}

    bad = "{as: phone, call: message.read_state, params: {topic_key: 7}, either: true}"
    assert "no request of its own" in told(run(bad, sdk=Swallowing()))


class Receiving(Sdk):
    """Hands on `change(number, message)`, a list, for each notice."""

    def __init__(self, change):
        self.change, self.count = change, 0

    def emit(self, device, event, data):
        if event != "peer.v2.message_received":
            self.deliver(device, event, data)
            return
        self.count += 1
        for each in self.change(self.count, data):
            self.deliver(device, "message.received", each)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda _, message: [message], ""),
        (lambda _, message: [message, message], "got a message.received more often"),
        (lambda _, message: [{**message, "seq": 1}], "got a message.received with another seq"),
        (lambda number, message: [message] * (number == 1), "never got a message.received"),
    ],
)
def test_messages_are_counted(change, problem):
    steps = SEND, "{as: phone, event: message.received}", SEND, QUERY
    outcome = told(run(*steps, sdk=Receiving(change), devices=WITH_SENDER, timeout_scale=0.05))
    assert problem in outcome
    assert bool(outcome) == bool(problem)


@pytest.mark.parametrize(
    ("ack", "is_breach"),
    [
        (None, False),
        ("$bob.aid, up_to_seq: 100", False),
        ("$alice.aid, up_to_seq: 101", False),
        ("$bob.aid, up_to_seq: 101", True),
    ],
)
def test_a_message_may_come_again_in_a_later_session_unless_it_was_acknowledged(ack, is_breach):
    acking = f"{{as: phone, call: message.v2.ack, params: {{cursor_scope: peer, sender_aid: {ack}}}}}"
    notice = "{message_id: $m.id, from_aid: $bob.aid, seq: 101}"
    steps = [
        "{as: sender, send: {to: alice}, save: m}",
        "{as: phone, event: message.received}",
        *([acking] if ack else []),
        "{as: phone, do: disconnect}",
        "{as: phone, do: connect}",
        f"{{as: phone, inject: peer.v2.message_received, params: {notice}}}",
        QUERY,
    ]
    sdk = Receiving(lambda _, message: [message] * ("message_id" in message))
    outcome = told(run(*steps, sdk=sdk, devices=WITH_SENDER))
    assert ("got a message.received twice" in outcome) if is_breach else not outcome


def test_an_event_that_the_server_has_yet_to_send_is_not_owed():
    hold = f"{{as: phone, hold: {{event: {CHANGE}}}, name: late}}"
    report = "{as: phone, call: message.read, params: {topic_key: work, last_read_message_id: $m.id}}"
    steps = INJECT, "{as: sender, send: {to: alice}, save: m}", hold, report
    devices = {**WITH_SENDER, "phone": {"user": "alice", "background_sync": False}}
    assert told(run(*steps, devices=devices)) == ""
