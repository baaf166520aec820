import shutil

import pytest

from support import PASSING_STEP, ROOT, case, is_running, query, readproof, scripted_agent, write, write_cases

CAUSES = {
    "exit": "exited with code 7",
    "hang": "stopped answering",
    "stop-reading": "stopped answering",
    "flood-stdout": "flooded its stdout",
    "flood-stderr": "stopped answering",
    "garbage": 'wrote a line that is not JSON: "INFO connected"',
    "invalid-utf-8": "wrote invalid UTF-8",
    "endless-line": "wrote a line of more than 16 MiB",
    "answer-twice": "twice",
    "unknown-id": "answered request 99999, which was never sent",
    "leave-a-child": "exited with code 7",
}


def run(folder, *cases):
    path = write_cases(folder / "cases.yaml", *cases)
    return readproof(
        folder, "run", path, "--agent", scripted_agent(folder), "--keep-going", "--timeout-scale", "0.5"
    )


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    pairs = (
        [case(act, query(f"do:{act}"), PASSING_STEP), case(f"after-{act}", PASSING_STEP)] for act in CAUSES
    )
    return run(tmp_path_factory.mktemp("broken"), *(each for pair in pairs for each in pair))


@pytest.mark.parametrize("act", CAUSES)
def test_the_case_is_an_error_with_the_cause_and_the_agent_is_restarted(done, act):
    result = done.results[f"aun/sdk/{act}[scripted]"]
    assert (result["status"], result["blamed"]) == ("error", "scripted")
    assert CAUSES[act] in result["reason"]
    assert ("noise" if act == "flood-stderr" else f"last words before do:{act}") in result["stderr"][
        "scripted"
    ]
    assert done.statuses[f"after-{act}[scripted]"] == "passed"


def test_it_is_exit_3_the_logs_are_bounded_and_no_child_is_left(done):
    assert done.code == 3
    assert (done.folder / "reports/logs/scripted.agent.log").stat().st_size < 20 * 2**20
    assert not is_running(int((done.folder / "child.pid").read_text()))


def test_an_agent_that_keeps_breaking_is_given_up_on(tmp_path):
    done = run(
        tmp_path, case("fine", PASSING_STEP), *(case(f"c{number}", query("do:exit")) for number in range(4))
    )
    assert list(done.statuses.values()) == ["passed", "error", "error", "error", "not_run"]
    assert "gave up on agent scripted" in done.output


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("x=no-such-program", "could not be started"),
        ("x=sh -c 'echo no module named sdk >&2; exit 1'", "no module named sdk"),
        (
            """x=sh -c 'read line; echo "{\\"id\\": 1, \\"result\\": {\\"protocol\\": 2}}"; read line'""",
            "answered hello wrongly",
        ),
    ],
)
def test_an_agent_that_does_not_start_is_exit_3(tmp_path, spec, cause):
    done = readproof(tmp_path, "run", "--agent", spec)
    assert (done.code, cause in done.output) == (3, True), done.output


def test_a_page_that_cannot_load_shows_its_error_and_no_browser_noise(tmp_path):
    shutil.copytree(ROOT / "agents/javascript", tmp_path / "page")
    write(tmp_path / "page/agent.js", 'import "./gone.js";')
    done = readproof(tmp_path, "agents", "--agent", "page")
    assert (done.code, "cannot load /gone.js" in done.output, "dbus" in done.output) == (3, True, False)
