"""Every kind of expectation can fail, and says why."""

import pytest

from support import FAILING_STEP, PASSING_STEP, case, query, readproof, write_cases

EVENT = {
    "as": "phone",
    "inject": "message.read_changed",
    "params": {"topic_key": "t", "last_read_message_id": "m", "last_read_order": 1},
}
HOLD = {"as": "phone", "hold": {"response": "message.read_state"}, "name": "rule"}

FAILURES = {
    "result": ([FAILING_STEP], 'scope: expected "group" (string), got "p2p" (string)'),
    "float-is-no-integer": (
        [EVENT, {"as": "phone", "event": "message.read_changed", "expect": {"last_read_order": 1.0}}],
        "expected 1.0 (float), got 1 (integer)",
    ),
    "null-is-not-absent": ([{**PASSING_STEP, "expect": {"topic_key": None}}], "expected null, got nothing"),
    "no-refusal": ([{"as": "phone", "call": "message.read_state", "refused": True}], "expected a refusal"),
    "wrong-code": (
        [{"as": "phone", "call": "message.read_state", "params": {"aid": "x"}, "refused": {"code": 1}}],
        "code: expected 1",
    ),
    "refusal": ([query("t", params={"aid": "x"})], "the call failed"),
    "unimplemented": (
        [{"as": "phone", "call": "group.dissolve"}],
        "not implemented",
    ),
    "missing-event": ([{"as": "phone", "event": "message.read_changed"}], "the application got none"),
    "unwanted-event": (
        [EVENT, {"as": "phone", "no_event": "message.read_changed"}],
        "the application got one",
    ),
    "missing-frame": ([{"as": "phone", "frame": {"request": "group.read"}}], "expected a group.read request"),
    "unwanted-frame": (
        [PASSING_STEP, {"as": "phone", "no_frame": {"request": "message.read_state"}}],
        "but there was one",
    ),
    "raw": (
        [{"as": "phone", "raw": "message.read_state", "expect": {"states": [{}]}}],
        "expected 1 item, got 0",
    ),
    "control": ([{"control": "logs", "expect": ["x"]}], "expected 1 item, got 0"),
    "held-for-ever": ([HOLD, PASSING_STEP], "the call never returned"),
    "saved-field": (
        [{**PASSING_STEP, "save": "a"}, {"as": "phone", "check": "$a.nope", "expect": 1}],
        "$a has no 'nope'",
    ),
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failing")
    cases = [case(name, *steps) for name, (steps, _) in FAILURES.items()]
    cases += [
        case("should", {**FAILING_STEP, "level": "should"}, query("went-on")),
        case(
            "two-mismatches",
            {**PASSING_STEP, "expect": {"scope": 1, "states": None}},
            covers=["AUN-QUERY-05"],
        ),
        case("optional", PASSING_STEP, requires=["encryption"]),
        case("last", PASSING_STEP),
    ]
    path = write_cases(folder / "cases.yaml", *cases)
    return readproof(folder, "run", path, "--agent", "python", "--keep-going", "--timeout-scale", "0.1")


@pytest.mark.parametrize("name", FAILURES)
def test_it_fails_with_its_cause(done, name):
    result = done.results[f"aun/sdk/{name}[python]"]
    is_the_expectation_wrong = name in ("result", "null-is-not-absent", "no-refusal", "wrong-code", "refusal")
    assert (result["status"], result["blamed"]) == ("failed", "" if is_the_expectation_wrong else "python")
    assert ("check the step's expectation" in result["hint"]) == is_the_expectation_wrong
    assert FAILURES[name][1] in result["reason"]


def test_the_other_statuses(done):
    assert done.code == 1
    assert [done.statuses[f"{name}[python]"] for name in ("should", "optional", "last")] == [
        "warned",
        "unsupported",
        "passed",
    ]
    assert (
        "went-on" in (done.folder / "reports" / done.results["aun/sdk/should[python]"]["history"]).read_text()
    )


def test_a_failure_shows_its_place_requirement_mismatches_wire_and_rerun(done):
    story = done.output.partition("FAILED aun/sdk/two-mismatches[python]")[2].partition("\n\n")[0]
    for part in (
        "cases.yaml:",
        "AUN-QUERY-05 (must)",
        "scope: expected 1",
        "states: expected null",
        "phone ← message.read_state",
    ):
        assert part in story
    assert "rerun  readproof run cases.yaml --agent python --timeout-scale 0.1 -k two-mismatches" in story


def test_a_timeout_says_what_arrived_instead(done):
    story = done.output.partition("FAILED aun/sdk/missing-event[python]")[2]
    assert "its last frame was" in story
    assert "unread events: 1 read_state_sync" in story


def test_pause_on_failure_waits_with_the_servers_up(tmp_path):
    path = write_cases(tmp_path / "cases.yaml", case("fails", FAILING_STEP))
    done = readproof(
        tmp_path, "run", path, "--agent", "python", "--pause-on-failure", "--no-timeouts", stdin="\n"
    )
    assert (done.code, "paused with the servers and devices still up" in done.output) == (1, True)
