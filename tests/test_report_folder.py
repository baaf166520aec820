"""A run leaves no old verdict behind, and loses or leaks nothing of the user's."""

import json
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from outcomes import outcome
from readproof.errors import BrokenError, UsageError
from readproof.reports.writing import REPORTS, report_folder, write_reports
from support import COMMAND, FAILING_STEP, PASSING_STEP, ROOT, case, readproof, write, write_cases

FOREIGN = [
    "history/history.json",
    "categories.json",
    "a-result.json",
    "a-attachment.txt",
    "environment.properties",
]
SECRET = "s3cr3t-0f-the-user"


def test_a_run_that_cannot_start_replaces_the_last_verdict(tmp_path):
    write_reports(tmp_path, outcome())
    with pytest.raises(BrokenError), report_folder(tmp_path):
        raise BrokenError("agent mine could not be started")
    assert [name for name in REPORTS if (tmp_path / name).exists()] == ["summary.md"]
    assert "error\n\n- agent mine could not be started" in (tmp_path / "summary.md").read_text("utf-8")


@pytest.mark.parametrize("name", REPORTS)
def test_another_tools_report_is_never_replaced(tmp_path, name):
    write(tmp_path / name, "mine")
    with pytest.raises(UsageError, match="was not written by readproof"), report_folder(tmp_path):
        pass
    assert (tmp_path / name).read_text("utf-8") == "mine"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Two runs into a shared Allure folder. The first has its output closed, as by `| head`."""
    folder = tmp_path_factory.mktemp("folder")
    for name in FOREIGN:
        write(folder / "reports/allure-results" / name, "{}")
    path = write_cases(
        folder / "cases.yaml", case("warns", {**FAILING_STEP, "level": "should"}, PASSING_STEP)
    )
    command = shlex.join([sys.executable, str(ROOT / "agents/python/agent.py"), "--token", SECRET])
    arguments = ["run", path, "--agent", f"mine={command}", "--agent", "python", "--allure"]
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([*COMMAND, *arguments], cwd=folder, stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert (closed.returncode, (folder / "reports/results.json").exists()) == (0, True)
    return readproof(folder, *arguments)


def test_only_our_own_allure_results_are_replaced_and_each_agent_has_its_history(done):
    folder = done.folder / "reports/allure-results"
    assert [(folder / name).read_text("utf-8") for name in FOREIGN] == ["{}"] * len(FOREIGN)
    ours = [each for path in folder.glob("*-result.json") if (each := json.loads(path.read_bytes()))]
    assert len(ours) == len({each["historyId"] for each in ours}) == 2


def test_a_warned_case_prints_no_python_warning(done):
    assert set(done.statuses.values()) == {"warned"}
    assert ("WARNED" in done.output, "Warning" in done.output) == (True, False)


def test_a_secret_in_an_agents_command_reaches_no_output(done):
    files = [path for path in (done.folder / "reports").rglob("*") if path.is_file()]
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == []
    assert SECRET not in done.output


@pytest.mark.parametrize(
    ("run", "published"), [("exit 2", "error (exit code 2"), ("echo new >out/summary.md", "new")]
)
def test_the_action_passes_every_flag_and_publishes_no_old_summary(tmp_path, run, published):
    """Stand-ins play uv, Python and readproof."""
    for name, script in {"python": "", "readproof": f'echo "$@"; {run}'}.items():
        write(tmp_path / "readproof/bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    write(tmp_path / "out/summary.md", "## readproof: pass")
    variables = {"UV": "true", "AGENT": "a", "OUT": "out", "FLAGS": "--keep-going\n--complete\n"}
    variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "job.md"}
    variables["SERVER"] = "ws://localhost:1/aun\r\n\nws://localhost:2/aun\n"
    script = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][-1]["run"]
    output = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
    ).stdout
    assert output.endswith(b"--keep-going --complete\n")
    assert b"--agent a --server ws://localhost:1/aun --server ws://localhost:2/aun --out" in output
    summary = (tmp_path / "job.md").read_text("utf-8")
    assert (published in summary, "pass" in summary) == (True, False)
