"""A barrier returns only when what was under way has arrived."""

import asyncio
from dataclasses import replace

import pytest

from in_process import INJECT, QUERY, Sdk, run, told
from readproof.engine.barriers import events_delivered, frames_arrived
from readproof.engine.context import CaseFailed

CHANGED = "message.read_changed"


class Slow(Sdk):
    """It hands events over in order, each after many turns of the event loop."""

    last = None

    def emit(self, *event):
        async def later(previous):
            if previous:
                await previous
            for _ in range(50):
                await asyncio.sleep(0)
            self.deliver(*event)

        self.last = asyncio.create_task(later(self.last))


class OneBehind(Slow):
    """It hands a change over only when the next one comes, unless it is a marker."""

    held = None

    def emit(self, device, event, data):
        is_real = data.get("topic_key") == "inbox"
        if not is_real:
            super().emit(device, event, data)
        if self.held:
            super().emit(*self.held)
        self.held = (device, event, data) if is_real else None


def test_events_are_delivered_however_slow_the_sdk_is():
    async def then(context):
        phone = context.devices["phone"]
        assert not phone.unread[CHANGED]
        await events_delivered(context, phone)
        assert [event.data["topic_key"] for event in phone.unread[CHANGED]] == ["inbox"]

    run(INJECT, sdk=Slow(), then=then)


def test_an_event_that_is_held_back_until_the_next_one_is_found_at_its_step():
    found = told(run(INJECT, f"{{as: phone, no_event: {CHANGED}}}", sdk=OneBehind()))
    assert found.startswith(f"expected no {CHANGED}, but the application got one |")


def test_a_marker_that_the_sdk_loses_fails_the_case_and_is_explained():
    async def then(context):
        sdk.deliver, context.step_timeout = lambda *_: None, 0.05
        with pytest.raises(CaseFailed):
            await events_delivered(context, context.devices["phone"])

    sdk = Sdk()
    found = told(run(QUERY, sdk=sdk, then=then))
    assert "sent as a marker, never reached the application" in found
    assert "a marker is a made-up event" in found


def test_a_device_that_is_offline_gets_no_marker():
    async def then(context):
        phone = context.devices["phone"]
        markers = phone.markers.copy()
        await frames_arrived(context, "phone")
        assert phone.markers == markers

    assert told(run("{as: phone, do: disconnect}", then=then)) == ""


def test_frames_that_an_sdk_sends_in_answer_to_an_event_have_arrived():
    class Asking(Slow):
        def dress(self, case):
            agent = super().dress(case)
            hand_over = self.deliver

            def deliver(device, event, data):
                if data.get("topic_key") == "inbox":
                    agent.request("call", device=device, method="group.read_state", params={})
                hand_over(device, event, data)

            self.deliver = deliver
            return agent

    async def then(context):
        requests = context.tap.by_channel["phone", "request", "group.read_state"]
        assert not requests
        await frames_arrived(context, "phone")
        assert len(requests) == 1

    run(INJECT, sdk=Asking(), then=then)


class HangingUp(Sdk):
    """It hangs up after each call, and connects again if it says that it can."""

    def __init__(self, *traits):
        self.traits = traits

    def dress(self, case):
        agent = super().dress(case)
        agent.hello = replace(agent.hello, features=self.traits)
        return agent

    async def call(self, usual, fields):
        result = await usual()
        await self.agent.perform("disconnect", fields)
        while self.context.proxy.is_online("phone"):
            await asyncio.sleep(0)
        if self.traits:
            self.returning = asyncio.create_task(self.come_back(fields))
        return result

    async def come_back(self, fields):
        while self.context.step.number == 1:
            await asyncio.sleep(0)
        for _ in range(500):
            await asyncio.sleep(0)
        await self.agent.perform("connect", fields)


@pytest.mark.parametrize(
    "step",
    [
        INJECT,
        "{as: phone, raw: message.read_state}",
        "{as: phone, outage: handshake, start: 1012}",
        "{as: phone, overlap: [disconnect, connect]}",
    ],
)
def test_an_sdk_that_hangs_up_by_itself_is_blamed_and_not_the_case(step):
    context = run(QUERY, step, sdk=HangingUp())
    assert "the SDK dropped its connection, and stayed away" in told(context)
    assert context.result.blamed == "sdk"


def test_a_step_that_needs_the_connection_waits_for_an_sdk_that_comes_back():
    context = run(QUERY, INJECT, f"{{as: phone, event: {CHANGED}}}", sdk=HangingUp("auto_reconnect"))
    assert told(context) == ""
