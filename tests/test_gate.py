"""The ways in which a gate might be fooled."""

import json

import pytest

from readproof.agents.specs import parse_spec
from readproof.catalogue.coverage import coverage_of
from readproof.catalogue.loading import load_cases
from readproof.runs.known.excusing import KnownFailures
from support import FAILING_STEP, PASSING_STEP, ROOT, case, faulty, readproof, write, write_cases

MISMATCH = 'scope: expected "group" (string), got "p2p" (string)'
ENTRY = {"case": "one", "step": 1, "mismatch": MISMATCH, "reason": "a test"}


def run(folder, step, *entries, agent="python", flags=()):
    path = write_cases(folder / "cases.yaml", case("one", step), case("two", PASSING_STEP))
    known = write(folder / "known.yaml", json.dumps({"agents": {agent: entries}}))
    return readproof(
        folder, "run", path, "--agent", "python", "--known-failures", known, "--keep-going", *flags
    )


def test_a_known_failure_is_excused(tmp_path):
    done = run(tmp_path, FAILING_STEP, ENTRY)
    assert (done.code, done.statuses["one[python]"]) == (0, "known")


@pytest.mark.parametrize(
    ("step", "entry", "agent", "cause"),
    [
        (PASSING_STEP, ENTRY, "python", "no longer fails as recorded"),
        ({**PASSING_STEP, "expect": {"scope": "x"}}, ENTRY, "python", "this is not the known failure"),
        (
            {**PASSING_STEP, "expect": {"scope": "group", "states": 1}},
            ENTRY,
            "python",
            "this is not the known failure",
        ),
        (FAILING_STEP, {**ENTRY, "step": 2}, "python", "this is not the known failure"),
        (FAILING_STEP, ENTRY, "go", "1 failed"),
        (PASSING_STEP, {**ENTRY, "case": "gone"}, "python", "exists nowhere"),
    ],
)
def test_an_entry_excuses_nothing_else(tmp_path, step, entry, agent, cause):
    done = run(tmp_path, step, entry, agent=agent)
    assert (done.code, done.report["verdict"], cause in done.output) == (1, "fail", True), done.output
    assert "<failure" in (tmp_path / "reports/junit.xml").read_text()


def test_an_entry_for_an_unselected_case_is_ignored(tmp_path):
    assert run(tmp_path, PASSING_STEP, ENTRY, flags=["-k", "two"]).code == 0


def test_a_reused_result_does_not_outlive_its_excuse(tmp_path):
    run(tmp_path, FAILING_STEP, ENTRY)
    assert run(tmp_path, FAILING_STEP, flags=["--resume"]).statuses["one[python]"] == "failed"


def test_recorded_failures_excuse_the_matrix_runs_that_they_spoil(tmp_path):
    arguments = [
        "run",
        "--agent",
        faulty("bad", "writer-escapes-topics"),
        "--agent",
        "python",
        "--agent",
        "go",
        "-k",
        "shared-aid-matrix.p2p",
    ]
    assert readproof(tmp_path, *arguments, "--record-failures", "known.yaml").code == 1
    done = readproof(tmp_path, *arguments, "--known-failures", "known.yaml")
    assert done.code == 0, done.output
    assert {name for name, status in done.statuses.items() if status == "known"} == {
        "shared-aid-matrix.p2p[bad+python]",
        "shared-aid-matrix.p2p[bad+go]",
    }


def test_a_narrow_run_is_partial_and_fails_under_complete(tmp_path):
    arguments = ["run", "--agent", "python", "-k", "one-call"]
    done = readproof(tmp_path, *arguments)
    assert (done.code, done.report["verdict"]) == (0, "partial")
    assert readproof(tmp_path, *arguments, "--complete").code == 1


def test_an_agent_that_lacks_the_profile_earns_nothing_and_the_users_own_is_named(tmp_path):
    script = "import agent, asyncio; agent.HELLO['profiles'] = ['aun']; asyncio.run(agent.main())"
    manifest = {"name": "mine", "command": ["{python}", "-c", script]}
    manifest["env"] = {"PYTHONPATH": str(ROOT / "agents/python")}
    mine = write(tmp_path / "agent.yaml", json.dumps(manifest))
    agents = ["--agent", "python", "--agent", "go", "--agent", mine]
    done = readproof(tmp_path, "run", *agents, "--profile", "arkret", "--phase", "contract")
    assert "verdict: partial for python (sample)\n" in done.output
    assert [each for each in done.report["reasons"] if "not tested" in each] == [
        "mine was not tested: it has no profile but aun"
    ]


@pytest.mark.parametrize(
    "flags",
    [["-k", "no-such-case"], ["-m", "no_such_tag"], ["-k", "a and"], ["--phase", "unit"], ["--shard", "4/3"]],
)
def test_a_selection_that_matches_nothing_is_exit_2(tmp_path, flags):
    assert readproof(tmp_path, "run", "--agent", "python", *flags).code == 2


def test_a_requirement_is_not_covered_by_cases_that_a_trait_avoids(tmp_path):
    optional = case("optional", PASSING_STEP, covers=["AUN-SYNC-02"], requires=["auto_reconnect"])
    cases = load_cases([write_cases(tmp_path / "cases.yaml", optional)])
    assert {each.state for each in coverage_of("aun", cases) if each.cases} == {"missing"}


SHARDED = ("run", "--agent", "python", "--phase", "contract", "--profile", "arkret")


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for index in (1, 2, 3):
        readproof(folder, *SHARDED, "--shard", f"{index}/3", "--out", index, "--allure")
    readproof(folder, "run", "--agent", "python", "-k", "one-", "--shard", "3/3", "--out", "other")
    return folder


def test_three_merged_shards_equal_one_run(tmp_path, shards):
    whole, merged = readproof(tmp_path, *SHARDED), readproof(shards, "merge", 1, 2, 3)
    assert (merged.code, merged.statuses) == (0, whole.statuses)
    assert ("this is shard" in merged.output, "leaves out" in merged.output) == (False, True)
    parts = [json.loads((shards / name / "results.json").read_bytes()) for name in "123"]
    assert {part["verdict"] for part in parts} == {"partial"}
    assert max(sizes := [len(part["results"]) for part in parts]) - min(sizes) <= 1
    assert len(list((shards / "reports/allure-results").glob("*-result.json"))) == len(whole.statuses)


@pytest.mark.parametrize(
    ("folders", "cause"),
    [("12", "shard 3 of 3 is missing"), ("1223", "given twice"), (["1", "2", "other"], "different runs")],
)
def test_merge_refuses_what_is_not_one_whole_run(shards, folders, cause):
    done = readproof(shards, "merge", *folders, "--out", "refused")
    assert (done.code, cause in done.output) == (2, True)


def test_fastauns_known_failures_all_name_built_in_cases():
    assert KnownFailures([parse_spec("fastaun")], []).mistakes(load_cases()) == []
