import subprocess
import sys

from support import FAILING_STEP, PASSING_STEP, case, write, write_cases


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
