"""A new profile adds three folders, and changes nothing else."""

import shlex
import shutil
import sys

import pytest

from support import ROOT, case, readproof, write_cases

TINY = ROOT / "tests" / "tiny_profile"


def agent(name, error):
    return f"--agent={name}={shlex.join([sys.executable, str(TINY / 'agent.py'), str(error)])}"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The environment that runs a copy of the harness, with the profile added."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("harness", "fixtures"):
        shutil.copytree(ROOT / folder, copy / folder)
    # The other profiles' cases would only take time to read.
    shutil.copytree(ROOT / "cases", copy / "cases", ignore=lambda _, names: [*filter(_is_case_file, names)])
    shutil.copytree(ROOT / "agents" / "python", copy / "agents" / "python")
    shutil.copytree(TINY, copy, dirs_exist_ok=True)
    return {"PYTHONPATH": str(copy / "harness")}


def _is_case_file(name):
    return name.endswith(".yaml") and name != "requirements.yaml"


def test_its_cases_pass_a_right_sdk_and_fail_a_wrong_one(tmp_path, checkout):
    agents = agent("right", 0), agent("wrong", 1)
    done = readproof(tmp_path, "run", "--profile", "tiny", *agents, "--keep-going", env=checkout)
    assert done.statuses == {"count-is-passed-on[right]": "passed", "count-is-passed-on[wrong]": "failed"}
    assert "expected 2 (integer), got 3" in done.output


def test_its_steps_and_names_are_linted(tmp_path, checkout):
    mistakes = {
        "unknown key 'witnes'": {"bump": 1, "witnes": "alice"},
        "undefined user 'alcie'": {"bump": 1, "witness": "alcie"},
        "unknown method 'counter.gte'": {"no_frame": {"request": "counter.gte"}},
        "'count' is never": {"no_frame": {"response": "counter.get", "where": {"result": {"count": "2"}}}},
        "unknown key 'send'": {"send": {"to": "alice"}},
    }
    cases = [case(f"c{index}", {"as": "phone", **step}) for index, step in enumerate(mistakes.values())]
    write_cases(tmp_path / "mine.yaml", *cases, profile="tiny")
    output = readproof(tmp_path, "lint", "mine.yaml", env=checkout).output
    assert [said for said in mistakes if said not in output] == []


def test_check_agent_needs_no_checks(tmp_path, checkout):
    done = readproof(tmp_path, "check-agent", agent("right", 0).removeprefix("--agent="), env=checkout)
    assert done.code == 0, done.output


def test_serve_starts_no_other_profiles_server(tmp_path, checkout):
    done = readproof(tmp_path, "serve", "--profile", "tiny", env=checkout)
    assert (done.code, done.output) == (2, "error: the profile tiny has no server that runs alone\n")
