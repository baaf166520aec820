"""Arkret's invariants, each against a faulty client in a case that asserts nothing."""

from contextlib import closing

import pytest

from in_process import load
from readproof.agents.specs import parse_spec
from readproof.faults.library import library
from readproof.faults.trials import runs_of
from readproof.faults.worker import GraftingWorker

STAGE = (
    "{control: realm, params: {members: [bob, alice]}, save: team}",
    "{control: circle, params: {in: $team, members: [bob, alice]}, save: inner}",
    "{control: strand, params: {in: $inner}, save: chat}",
    "{control: post, params: {in: $chat, by: bob}, save: first}",
    "{control: post, params: {in: $chat, by: bob}, save: second}",
)
FIRST, SECOND = (
    f"{{as: phone, call: read.mark, params: {{event_id: ${name}.event_id}}}}" for name in ("first", "second")
)
RESTART, DISCONNECT, CONNECT = (f"{{as: phone, do: {name}}}" for name in ("restart", "disconnect", "connect"))
BACKGROUND = "{as: phone, call: app.background}"
REFUSE = "{control: fail_subscribes, params: {device: phone}}"


@pytest.fixture(scope="module")
def worker():
    with closing(GraftingWorker({"python": parse_spec("python").launcher})) as made:
        yield made


@pytest.mark.parametrize(
    ("fault", "requirement", "steps"),
    [
        ("sequence-is-not-stored", "RECEIPT-06", [FIRST, RESTART, SECOND]),
        ("nonce-restarts-with-the-process", "SIGNAL-05", [FIRST, RESTART, SECOND]),
        ("every-view-is-written", "DEBOUNCE-10", [SECOND, FIRST]),
        ("hlc-has-no-counter", "CURSOR-11", [FIRST, SECOND]),
        (
            "entering-reads-the-track",
            "CURSOR-10",
            ["{as: phone, call: strand.enter, params: {strand_id: $chat.id}}", BACKGROUND],
        ),
        ("circle-receipt-names-the-realms-head", "SIGNAL-03", [FIRST]),
        (
            "preferences-stay-on-the-device",
            "DATA-08",
            ["{as: phone, call: preferences.set, params: {send: false}}"],
        ),
        (
            "failed-connect-is-a-success",
            "STREAM-02",
            [DISCONNECT, REFUSE, "{as: phone, do: connect, either: true}"],
        ),
        (
            "disconnect-leaves-the-reconnect-loop",
            "STREAM-02",
            [
                DISCONNECT,
                "{as: phone, frame: {event: catchup_complete}}",
                "{as: phone, frame: {event: catchup_complete}}",
            ],
        ),
        ("heartbeat-handlers-stack", "STREAM-03", [DISCONNECT, CONNECT, BACKGROUND, BACKGROUND]),
    ],
)
def test_a_breach_is_found_although_every_step_passes(worker, fault, requirement, steps):
    (instance,) = runs_of(load(*STAGE, *steps, profile="arkret", users={"bob": {}}))
    result = worker.run(instance, library()[fault], 1)
    assert f"AK-{requirement} is checked in every case" in str(result.findings)
