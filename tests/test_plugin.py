import json
import subprocess
import sys

import pytest

from support import FAILING_STEP, PASSING_STEP, case, readproof, write, write_cases


def pytest_in(folder, *arguments):
    write(folder / "test_own.py", "def test_own():\n    assert 1 + 1 == 2\n")
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_the_plugin_is_inert_until_a_project_names_an_agent(tmp_path):
    write_cases(tmp_path / "cases.yaml", case("one", PASSING_STEP))
    assert "1 passed" in pytest_in(tmp_path)


def test_a_project_runs_cases_from_its_own_pytest(tmp_path):
    write_cases(tmp_path / "cases.yaml", case("one", PASSING_STEP, tags=["quick"]), case("two", FAILING_STEP))
    write(tmp_path / "pytest.ini", "[pytest]\nreadproof_agent = python\nreadproof_cases = cases.yaml\n")
    output = pytest_in(tmp_path, "-n", "2")
    assert "1 failed, 2 passed" in output
    assert "rerun  readproof run cases.yaml" in output
    assert "1 passed, 2 deselected" in pytest_in(tmp_path, "-m", "quick")


def test_one_of_the_projects_own_tests_runs_alone(tmp_path):
    write(tmp_path / "pytest.ini", "[pytest]\nreadproof_agent = python\n")
    listed = pytest_in(tmp_path, "--collect-only", "test_own.py::test_own").splitlines()
    assert [line for line in listed if "::" in line] == ["test_own.py::test_own"]


def test_a_known_failure_for_no_case_is_refused(tmp_path):
    write_cases(tmp_path / "cases.yaml", case("one", PASSING_STEP))
    write(tmp_path / "known.yaml", "agents: {python: [{case: gone, step: 1, mismatch: x, reason: y}]}")
    flags = [
        "--readproof-agent=python",
        "--readproof-cases=cases.yaml",
        "--readproof-known-failures=known.yaml",
    ]
    assert "'gone', which exists nowhere" in pytest_in(tmp_path, *flags)


def test_cases_without_an_agent_are_refused(tmp_path):
    assert "needs an agent" in pytest_in(tmp_path, "--readproof-cases=cases.yaml")


MARK_NAMES = ["skip", "xfail", "skipif", "parametrize", "usefixtures", "filterwarnings", "xdist_group"]


def cases_tagged_like_marks(folder):
    tagged = (case(f"bad-{number}", FAILING_STEP, tags=[tag]) for number, tag in enumerate(MARK_NAMES))
    return write_cases(folder / "cases.yaml", *tagged, case("later", PASSING_STEP, phase="e2e"))


@pytest.mark.parametrize("flags", [["-n", "2"], ["--allure"], ["-n", "2", "--allure"]])
def test_a_tag_that_pytest_knows_as_a_mark_changes_no_result(tmp_path, flags):
    done = readproof(
        tmp_path, "run", cases_tagged_like_marks(tmp_path), "--agent=python", "--keep-going", *flags
    )
    assert list(done.statuses.values()) == ["failed"] * len(MARK_NAMES) + ["passed"]
    written = (
        json.loads(path.read_bytes()) for path in tmp_path.glob("reports/allure-results/*-result.json")
    )
    expected = list(done.statuses.values()) if "--allure" in flags else []
    assert sorted(result["status"] for result in written) == expected


def test_such_a_tag_only_selects_in_a_projects_own_pytest(tmp_path):
    cases_tagged_like_marks(tmp_path)
    write(tmp_path / "pytest.ini", "[pytest]\nreadproof_agent = python\nreadproof_cases = cases.yaml\n")
    assert f"{len(MARK_NAMES)} failed, 2 passed in" in pytest_in(tmp_path, "--strict-markers")
    listed = pytest_in(tmp_path, "--collect-only", "-m", "skip or xfail")
    assert "2/9 tests collected (7 deselected)" in listed


def test_help_starts_no_agent(tmp_path):
    write(tmp_path / "pytest.ini", "[pytest]\nreadproof_agent = missing\n")
    output = pytest_in(tmp_path, "--help")
    assert ("--readproof-agent" in output, "Traceback (most" in output) == (True, False)


def test_the_timeout_scale_comes_from_the_environment(tmp_path, monkeypatch):
    write_cases(tmp_path / "cases.yaml", case("waits", {"as": "phone", "event": "message.read_changed"}))
    flags = ["--readproof-agent=python", "--readproof-cases=cases.yaml"]
    monkeypatch.setenv("READPROOF_TIMEOUT_SCALE", "0.2")
    assert "has waited 5 s" not in (output := pytest_in(tmp_path, *flags))
    assert "1 failed" in output
    monkeypatch.setenv("READPROOF_TIMEOUT_SCALE", "soon")
    assert "must be a number" in pytest_in(tmp_path, *flags)
