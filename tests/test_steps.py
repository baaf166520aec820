"""Each step runner passes when it should, and otherwise says what it saw."""

import pytest

from in_process import INJECT, QUERY, run, told
from readproof.errors import CaseError

CHANGED, STATE = "message.read_changed", "message.read_state"


def step(text):
    return f"{{as: phone, {text}}}"


NEWS = INJECT.replace("inbox", "news")
EVENT, NO_EVENT = f"event: {CHANGED}", f"no_event: {CHANGED}"
HOLD = step(f"hold: {{event: {CHANGED}}}, name: h, times: all")
HOLD_ANSWER = step(f"hold: {{response: {STATE}}}, name: h")
PENDING = step(f"call: {STATE}, pending: p")
SENT = [step("send: {to: alice}, save: first"), step("send: {to: alice}, save: second")]
READS = [
    step(f"call: message.read, params: {{topic_key: {n}, last_read_message_id: $first.id}}") for n in "ab"
]
OFFLINE = [step("do: disconnect"), step("do: connect")]
SECOND = step(f"subscribe: {CHANGED}, name: second")

# The steps, and what the last one finds.
RUNS = {
    "call": ([step(f"call: {STATE}, expect: {{states: []}}")], ""),
    "call-differs": ([step(f"call: {STATE}, expect: {{scope: group}}")], 'expected "group"'),
    "call-fails": ([step(f"call: {STATE}, params: {{aid: other.one.test}}")], "expected a result"),
    "call-succeeds": ([step(f"call: {STATE}, refused: true")], "the call succeeded"),
    "call-other-error": (
        [step(f"call: {STATE}, params: {{aid: other.one.test}}, refused: {{code: 1}}")],
        "expected 1 (integer)",
    ),
    "call-either": ([step(f"call: {STATE}, params: {{aid: other.one.test}}, either: true")], ""),
    "await": ([HOLD_ANSWER, PENDING, "{release: h}", "{await: p, expect: {scope: p2p}}"], ""),
    "await-differs": ([PENDING, "{await: p, expect: {scope: group}}"], 'expected "group"'),
    "await-held": ([HOLD_ANSWER, PENDING, "{await: p}"], "the call never returned"),
    "check": ([*SENT, step("check: $first.id, expect: {$not: $second.id}")], ""),
    "check-differs": ([*SENT, step("check: $first.id, expect: $second.id")], 'expected "$second.id"'),
    "control-differs": (["{control: logs, expect: {$type: integer}}"], "expected any integer"),
    "event-is-the-next": ([INJECT, NEWS, step(f"{EVENT}, expect: {{topic_key: news}}")], 'got "inbox"'),
    "event-where": (
        [
            INJECT,
            NEWS,
            step(f"{EVENT}, where: {{topic_key: news}}"),
            step(f"{EVENT}, expect: {{topic_key: inbox}}"),
        ],
        "",
    ),
    "event-is-taken-once": ([INJECT, step(EVENT), step(EVENT)], "the application got none"),
    "no-event": ([INJECT, step(EVENT), step(NO_EVENT)], ""),
    "no-event-got-one": ([INJECT, step(NO_EVENT)], "the application got one"),
    "no-event-where": ([INJECT, step(f"{NO_EVENT}, where: {{topic_key: news}}")], ""),
    "no-event-before-its-cause": ([step(NO_EVENT), INJECT], ""),
    "subscribe": ([SECOND, INJECT, step(EVENT), step(f"{NO_EVENT}, handler: second")], "got one"),
    "unsubscribe": ([SECOND, step("unsubscribe: second"), INJECT, step(f"{NO_EVENT}, handler: second")], ""),
    "frame": ([QUERY, step(f"frame: {{response: {STATE}}}, expect: {{result: {{scope: p2p}}}}")], ""),
    "frame-is-taken-once": ([QUERY, *[step(f"frame: {{request: {STATE}}}")] * 2], "request on the wire"),
    "no-frame-got-one": ([QUERY, step(f"no_frame: {{request: {STATE}}}")], "but there was one"),
    "no-frame-taken": (
        [QUERY, step(f"frame: {{request: {STATE}}}"), step(f"no_frame: {{request: {STATE}}}")],
        "",
    ),
    "no-frame-since": ([QUERY, *OFFLINE, step(f"no_frame: {{request: {STATE}}}, since: connect")], ""),
    "drop": (
        [SENT[0], step(f"drop: {{event: {CHANGED}}}"), *READS, step(f"{EVENT}, expect: {{topic_key: b}}")],
        "",
    ),
    "hold": ([SENT[0], HOLD, *READS, step(EVENT)], "the application got none"),
    "release": ([SENT[0], HOLD, *READS, "{release: h}", step(f"{EVENT}, expect: {{topic_key: a}}")], ""),
    "release-reversed": (
        [SENT[0], HOLD, *READS, "{release: h, reversed: true}", step(f"{EVENT}, expect: {{topic_key: b}}")],
        "",
    ),
    "rewrite": (
        [step(f"rewrite: {{response: {STATE}}}, with: {{result: 7}}"), step(f"call: {STATE}, expect: 7")],
        "",
    ),
    "repeat": (
        [f"{{repeat: 2, steps: [{INJECT.replace('inbox', 't$n')}]}}"]
        + [step(f"{EVENT}, expect: {{topic_key: t{n}}}") for n in (1, 2)],
        "",
    ),
}
WAITING = ("await-held", "event-is-taken-once", "frame-is-taken-once", "hold")


@pytest.mark.parametrize("name", RUNS)
def test_a_step_finds(name):
    steps, found = RUNS[name]
    context = run(*steps, timeout_scale=0.02 if name in WAITING else 1)
    assert found in told(context)
    assert [finding.step for finding in context.findings] == ([len(steps)] if found else [])


def test_a_broken_should_goes_on_and_a_broken_must_does_not():
    wrong = f"call: {STATE}, expect: {{scope: group}}"
    context = run(step(f"{wrong}, level: should"), step(wrong), step(wrong))
    assert [(finding.level, finding.step) for finding in context.findings] == [("should", 1), ("must", 2)]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([step("do: connect")], "already connected"),
        ([step("do: reconnect")], "has not lost its connection"),
        ([step("do: disconnect"), INJECT], "phone is not connected"),
        ([SECOND, SECOND], "already has the handler"),
    ],
)
def test_an_impossible_step_is_an_error_of_the_case(steps, cause):
    with pytest.raises(CaseError, match=cause):
        run(*steps)
