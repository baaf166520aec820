"""What extends a wait, and what a wait says."""

import asyncio
import sys

import pytest

from in_process import INJECT, Sdk, run, told
from readproof.activity import ActivitySignal
from readproof.agents.protocol import AppEvent
from readproof.engine.context import CaseContext
from readproof.engine.progress import Progress
from readproof.wire.frames import Frame
from readproof.wire.tap import Tap


class SteppedTap(Tap):
    """Its clock moves only when a test says so."""

    time = 0

    def now(self):
        return self.time


def frame(kind, name, **view):
    return Frame("phone", "down", kind, name, "", view)


def pull(seq, **more):
    return frame("response", "message.v2.pull", params={"after_seq": seq, **more}, result={})


@pytest.mark.parametrize(
    ("traffic", "latest"),
    [
        (pull, 3),
        (lambda n: frame("event", "message.read_changed", params={"last_read_order": n}), 3),
        (lambda n: pull(0, client_time=n), 1),
        (lambda n: frame("response", "meta.ping", params={"n": n}, result={}), 0),
        (lambda n: frame("response", "auth.aid_login1", params={"n": n}, result={}), 0),
        (lambda n: frame("response", "message.read", params={"n": n}, error={}), 0),
        (lambda n: frame("request", "message.read", params={"n": n}), 0),
    ],
    ids=["pages", "events", "repeats", "heartbeats", "logins", "refused", "unanswered"],
)
def test_only_news_is_progress(traffic, latest):
    tap = SteppedTap(ActivitySignal())
    progress = Progress(tap, [], ["auth.", "meta."])
    for tap.time in (1, 2, 3):
        tap.record(traffic(tap.time))
    assert progress.latest() == latest


def test_a_backlog_that_reaches_a_slow_handler_is_progress():
    heard = []
    progress = Progress(SteppedTap(ActivitySignal()), heard, [])
    heard += [(at, "phone", AppEvent(at, "h", {"seq": min(at, 2), "synced_at": at})) for at in (1, 2, 3)]
    assert progress.latest() == 2


@pytest.mark.parametrize(
    ("traffic", "seconds"),
    [
        (lambda n: frame("response", "meta.ping", params={"n": n}, result={}), 10),
        (lambda n: pull(min(n, 7)), 17),
        (pull, 120),
    ],
)
def test_a_wait_says_how_long_it_took_and_what_it_was_for(traffic, seconds):
    said = []
    context = run(INJECT, announce=said.append)
    context.tap = tap = SteppedTap(ActivitySignal())

    async def a_second_passes(*_):
        tap.time += 1
        tap.record(traffic(tap.time))

    said.clear()
    context.activity.next = a_second_passes
    assert asyncio.run(context.until(lambda: False)) is None
    assert context.waited("phone").startswith(f"waited {seconds} s")
    assert said[0] == "aun/sdk/c[sdk] has waited 5 s at step 1, phone: inject message.read_changed"


def test_a_missed_catch_up_does_not_switch_the_wait_off_for_the_next_case(monkeypatch):
    class Silent(Sdk):
        async def connect(self, usual, fields):
            await usual()

    waits, until = [], CaseContext.until

    def counted(self, look, *more, seconds=0):
        waits[-1] += bool(seconds)
        return until(self, look, *more, seconds=seconds and sys.float_info.epsilon)

    monkeypatch.setattr(CaseContext, "until", counted)
    sdk = Silent()
    for _ in range(2):
        waits.append(0)
        assert told(run(INJECT, sdk=sdk, model=False)) == ""
    assert waits == [2, 2]


def test_a_should_that_a_repeat_has_missed_once_gets_a_shorter_wait(monkeypatch):
    limits, until = [], CaseContext.until

    def spy(context, look, *rest, seconds=0):
        if context.step.verb == "frame" and not look():
            limits.append(seconds)
        return until(context, look, *rest, seconds=seconds)

    monkeypatch.setattr(CaseContext, "until", spy)
    steps = "{repeat: 3, steps: [{as: phone, frame: {request: message.read}, level: should}]}"
    assert len(run(steps, timeout_scale=0.02).findings) == 3
    assert limits.count(0.02) == 2
