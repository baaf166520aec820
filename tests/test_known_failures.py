import json

import pytest

from outcomes import CALL_FAILED, agent, failed, outcome, passed
from readproof.agents.specs import parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.file import read_known_file
from readproof.runs.known.recording import record_failures
from support import PASSING_STEP, case, query, write, write_cases

ENTRY = {"case": "rows", "step": 1, "mismatch": CALL_FAILED, "error": "Closed after *", "reason": "a bug"}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    rows = case("rows", query("$topic"), table={name: {"topic": name} for name in "abc"})
    pair = case("pair", PASSING_STEP, devices={"phone": "alice", "laptop": "alice"}, phase="cross-sdk")
    pair["matrix"] = {"devices": ["phone", "laptop"]}
    return load_cases([write_cases(tmp_path_factory.mktemp("known") / "cases.yaml", rows, pair)])


@pytest.fixture
def rows(cases):
    return [run for each in cases if each.base_id == "rows" for run in instances_of(each, ["mine"])]


def known(folder, *entries, under="mine"):
    path = write(folder / "known.yaml", json.dumps({"agents": {under: entries}}))
    return KnownFailures(parse_specs(["mine=run"]), [path])


@pytest.mark.parametrize(("error", "status"), [("Closed after 3 s", "known"), ("TypeError: no", "failed")])
def test_a_failed_call_is_excused_only_with_its_error(tmp_path, rows, error, status):
    excuses = known(tmp_path, ENTRY)
    assert [excuses.judge(run, failed(run, detail=error)).status for run in rows] == [status] * 3


@pytest.mark.parametrize("error", [{}, {"error": "*"}, {"error": ["Closed", "*: *"]}])
def test_an_entry_that_would_excuse_any_error_is_named(tmp_path, rows, error):
    entry = {key: value for key, value in ENTRY.items() if key != "error"} | error
    (remark,) = known(tmp_path, entry).vague(rows)
    assert "would excuse any error" in remark
    assert known(tmp_path, ENTRY).vague(rows) == []


def test_rows_limit_an_entry_and_each_must_still_fail(tmp_path, rows):
    excuses = known(tmp_path, ENTRY | {"rows": ["a", "b"]})
    results = [
        failed(rows[0], detail="Closed after 1"),
        passed(rows[1]),
        failed(rows[2], detail="Closed after 1"),
    ]
    assert [each.status for each in map(excuses.judge, rows, results)] == ["known", "failed", "failed"]


def test_an_sdk_that_cannot_connect_earns_no_pass(tmp_path, rows):
    excuses = known(tmp_path, ENTRY | {"step": 0})
    judged = outcome(*(excuses.judge(run, failed(run, detail="Closed after 1", step=0)) for run in rows))
    assert ({each.status for each in judged.results}, judged.verdict) == ({"known"}, "partial")
    assert judged.exit_code(complete=True) == 1


@pytest.mark.parametrize(
    ("change", "under", "complaint"),
    [
        ({}, "mien", "did you mean 'mine'"),
        ({"rows": ["d"]}, "mine", "the row 'd'"),
        ({"device": "fone"}, "mine", "the device 'fone'"),
        ({"lineup": ["go", "python"]}, "mine", "a lineup without mine"),
    ],
)
def test_a_name_that_matches_nothing_is_a_mistake(tmp_path, cases, change, under, complaint):
    (mistake,) = known(tmp_path, ENTRY | change, under=under).mistakes(cases)
    assert complaint in mistake


def test_an_agents_name_is_read_in_any_case_and_a_stranger_is_noted(tmp_path, cases, rows):
    assert known(tmp_path, ENTRY, under="Mine").for_instance(rows[0])
    shared = known(tmp_path, ENTRY, under="another-sdk")
    assert (shared.mistakes(cases), len(shared.notes(cases))) == ([], 1)


def test_one_recorded_entry_covers_rows_and_one_covers_matrix_runs(tmp_path, cases, rows):
    pairs = instances_of(next(each for each in cases if each.matrix), ["mine", "go", "python"])
    results = [
        failed(run, detail=f"Closed after {number} ms") if run.agents["phone"] == "mine" else passed(run)
        for number, run in enumerate(rows + pairs)
    ]
    agents = (agent(), agent("go", sample=True), agent("python", sample=True))
    record_failures(path := tmp_path / "known.yaml", cases, rows + pairs, outcome(*results, agents=agents))
    assert [(each.case, each.errors) for each in read_known_file(path).entries] == [
        ("rows", ("Closed after * ms",)),
        ("pair", ("Closed after * ms",)),
    ]
    statuses = [
        each.status
        for each in map(KnownFailures(parse_specs(["mine=run"]), [path]).judge, rows + pairs, results)
    ]
    assert (statuses.count("known"), statuses.count("passed")) == (5, 4)


def test_recording_drops_a_fixed_row_adds_the_error_and_keeps_the_reason(tmp_path, cases, rows):
    known(tmp_path, {key: value for key, value in ENTRY.items() if key != "error"})
    results = [failed(rows[0], detail="Closed"), failed(rows[1], detail="Closed"), passed(rows[2])]
    (entry,) = record_failures(tmp_path / "known.yaml", cases, rows, outcome(*results))
    assert (entry.rows, entry.errors, entry.reason) == (("a", "b"), ("Closed",), "a bug")
