"""A known failure outlives edits to a built-in case, and still excuses only its own failure."""

import json
import shlex
from dataclasses import replace

import pytest

from outcomes import failed, outcome
from readproof.agents.specs import parse_spec, parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases, load_cases
from readproof.catalogue.model import Step
from readproof.engine.results import Status
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.recording import record_failures
from support import PASSING_STEP, ROOT, case, query, readproof, write, write_cases

RELEASED = ROOT / "tests" / "released"
LOST = "expected message.read_changed, but the application got none"
READ, EVENT = {"as": "phone", "call": "message.read"}, {"as": "phone", "event": "message.read_changed"}
AS_RELEASED = [READ, EVENT, READ, EVENT]
ROW = "orders-compare-exactly.p2p.across-2p53"


def edited(*steps):
    """A run of the built-in row, as a later release might have it."""
    steps = tuple(Step([*fields][1], number, 1, fields) for number, fields in enumerate(steps, 1))
    (run,) = instances_of(replace(built_in_cases()[0], id=ROW, steps=steps, matrix=None), ["mine"])
    return replace(run, lineup=("mine",), agents={"phone": "mine"})


def known(folder, *entries):
    return KnownFailures(parse_specs(["mine=run"]), [known_file(folder, *entries)])


def known_file(folder, *entries):
    entries = [{"case": ROW, "step": 4, "mismatch": LOST, "reason": "a bug"} | each for each in entries]
    return write(folder / "known.yaml", json.dumps({"agents": {"mine": entries}}))


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(
    ("steps", "excused"),
    [
        (AS_RELEASED, [4]),
        ([PASSING_STEP, PASSING_STEP, *AS_RELEASED], [6]),
        ([EVENT, EVENT], [2]),
        ([READ, EVENT, PASSING_STEP, READ, {**EVENT, "expect": {}}, READ], [5]),
        ([READ, EVENT], [2]),
        ([READ, EVENT, *AS_RELEASED], [4, 6]),
    ],
)
def test_an_entry_follows_its_step(tmp_path, is_recorded, steps, excused):
    path = known_file(tmp_path, {})
    if is_recorded:
        path.unlink()
        run = edited(*AS_RELEASED)
        record_failures(path, [run.case], [run], outcome(failed(run, LOST, step=4)))
    excuses, run = KnownFailures(parse_specs(["mine=run"]), [path]), edited(*steps)
    waits = [step.number for step in run.case.steps if step.verb == "event"]
    assert [n for n in waits if excuses.judge(run, failed(run, LOST, step=n)).status == "known"] == excused


def test_recording_names_a_step_that_was_numbered(tmp_path):
    run = edited(PASSING_STEP, *AS_RELEASED)
    (entry,) = record_failures(
        known_file(tmp_path, {}), [run.case], [run], outcome(failed(run, LOST, step=5))
    )
    assert (entry.steps, entry.reason) == (("phone: event message.read_changed (2 of 2)",), "a bug")


@pytest.mark.parametrize("problem", [LOST, "in other words"])
def test_an_entry_whose_step_now_only_warns_fails_no_gate(tmp_path, problem):
    result = failed(run := edited(*AS_RELEASED), problem, step=4)
    warned = replace(result, status=Status.WARNED, findings=(replace(result.findings[0], level="should"),))
    assert outcome(known(tmp_path, {}).judge(run, warned)).verdict == "pass"


@pytest.mark.parametrize(
    ("entry", "is_retired"),
    [
        ({"case": "p2p-send-in-a-partition-is-refused"}, True),
        ({"case": "aun/federation/p2p-send-in-a-partition-is-refused.p2p.one-to-two"}, True),
        ({"case": "event-ids-do-not-collide", "rows": ["group"]}, True),
        ({"case": "p2p-send-in-a-partition-is-refuse"}, False),
        ({"case": "event-ids-do-not-collide", "rows": ["grope"]}, False),
    ],
)
def test_a_removed_case_gets_a_note_and_a_typo_is_a_mistake(tmp_path, entry, is_retired):
    excuses, cases = known(tmp_path, entry), built_in_cases()
    assert (len(excuses.notes(cases)), len(excuses.mistakes(cases))) == (is_retired, not is_retired)


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(
    "other", [{"step": 2}, {"problem": "another"}, {"detail": "Refused"}, {"step": 2, "problem": "another"}]
)
def test_recording_lets_no_row_excuse_the_failure_of_another(tmp_path, other, folded):
    rows = case("rows", query("$topic"), PASSING_STEP, table={name: {"topic": name} for name in "ab"})
    cases = load_cases([write_cases(tmp_path / "cases.yaml", rows)])
    runs = [run for each in cases for run in instances_of(each, ["mine"])]
    ways = [{"detail": "Closed"}, {"detail": "Closed"} | other]
    results = [failed(run, **way) for run, way in zip(runs, ways, strict=True)]
    texts = [result.findings[0].mismatches[0].text for result in results]
    both = {"case": "rows", "step": [1, 2], "mismatch": texts, "error": ["Closed", "Refused"]}
    record_failures(path := known_file(tmp_path, *[both] * folded), cases, runs, outcome(*results))
    excuses = KnownFailures(parse_specs(["mine=run"]), [path])
    statuses = [excuses.judge(run, failed(run, **way)).status for run in runs for way in ways]
    assert statuses == ["known", "failed", "failed", "known"]


@pytest.mark.parametrize(
    "name",
    [
        "fastaun-known-failures.yaml",
        "eed8f73/fastaun-known-failures.yaml",
        "eed8f73/recorded-known-failures.yaml",
    ],
)
def test_a_released_file_still_excuses_fastaun(tmp_path, name):
    (spec := parse_spec("fastaun")).prepare(lambda _: None)
    agent = "fastaun=" + shlex.join([spec.launcher.command[0], str(ROOT / "agents/fastaun/agent.py")])
    rows = f"integer-in-a-result.p2p.2p53.order or integer-in-a-catch-up.p2p.2p53.order or {ROW}"
    done = readproof(tmp_path, "run", "--agent", agent, "-k", rows, "--known-failures", RELEASED / name)
    assert (done.code, [*done.statuses.values()]) == (0, ["known"] * 3), done.output
