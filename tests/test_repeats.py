"""`--repeat`, and known failures that are flaky."""

import json

import pytest

from in_process import QUERY, load
from outcomes import failed, outcome, passed
from readproof.agents.specs import parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.engine.results import Rate
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.recording import record_failures
from readproof.runs.scheduling.repeats import joined
from readproof.runs.scheduling.worker import Attempt
from support import FAILING_STEP, PASSING_STEP, case, readproof, write, write_cases

ENTRY = {"case": "c", "step": 1, "mismatch": "wrong", "reason": "a race"}
FLAKY = ENTRY | {"flaky": True}


@pytest.fixture(scope="module")
def run():
    return instances_of(load(QUERY, QUERY), ["mine"])[0]


def repeated(folder, run, problems, *entries):
    """One repeat for each problem. With none it passes, and `late` is found at step 2."""
    path = write(folder / "known.yaml", json.dumps({"agents": {"mine": entries}}))
    known = KnownFailures(parse_specs(["mine=run"]), [path])
    results = [failed(run, each, step=1 + (each == "late")) if each else passed(run) for each in problems]
    return joined([Attempt(run, known.judge(run, each)) for each in results]).result


@pytest.mark.parametrize(
    ("problems", "entries", "status", "failures"),
    [
        (["", "", ""], [], "passed", 0),
        (["", "wrong", ""], [], "failed", 1),
        (["", "", ""], [FLAKY], "passed", 0),
        (["", "wrong", "wrong"], [FLAKY], "known", 2),
        (["wrong", "other", ""], [FLAKY], "failed", 2),
        (["", "wrong", ""], [ENTRY], "failed", 1),
        (["", "", ""], [ENTRY], "failed", 0),
        (["wrong", "late", "late"], [FLAKY, ENTRY | {"step": 2, "mismatch": "late"}], "known", 3),
    ],
)
def test_the_worst_repeat_is_reported_with_its_rate(tmp_path, run, problems, entries, status, failures):
    result = repeated(tmp_path, run, problems, *entries)
    assert (result.status, result.rate) == (status, Rate(failures, 3))


@pytest.mark.parametrize(
    ("problems", "entry"), [(["", "wrong"], ENTRY), (["", ""], FLAKY), (["wrong"], FLAKY)]
)
def test_recording_marks_an_entry_as_flaky_and_keeps_one_that_passed(tmp_path, run, problems, entry):
    result = repeated(tmp_path, run, problems, entry)
    (kept,) = record_failures(tmp_path / "known.yaml", [run.case], [run], outcome(result))
    assert (kept.is_flaky, kept.reason) == (True, "a race")


def test_a_run_stops_only_after_the_repeats_and_resumes_only_as_many(tmp_path):
    steps = {"good": PASSING_STEP, "bad": FAILING_STEP, "later": PASSING_STEP}
    cases = write_cases(tmp_path / "cases.yaml", *(case(name, step) for name, step in steps.items()))
    readproof(tmp_path, "run", cases, "--agent", "python", "-k", "good")
    done = readproof(tmp_path, "run", cases, "--agent", "python", "--repeat", 4, "--resume")
    rates = [each["rate"] for each in done.results.values()]
    assert rates == [{"failures": 0, "runs": 4}, {"failures": 4, "runs": 4}, None]
    assert (done.code, "failure rate 4 of 4 (100%): aun/sdk/bad[python]" in done.output) == (1, True)
