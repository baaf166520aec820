import json
import resource
import shutil
import subprocess

import pytest

from readproof.runs.outcome.journal import claim_folder
from support import (
    COMMAND,
    case,
    query,
    readproof,
    scripted_agent,
    start_armed,
    take_topics,
    write,
    write_cases,
)


def catalogue(folder, **topics):
    """Cases a and b are in the sdk phase, c and d in e2e. Each queries a topic of its own name."""
    cases = [
        case(name, query(topics.get(name, name)), phase="sdk" if name < "c" else "e2e") for name in "abcd"
    ]
    return ["run", write_cases(folder / "cases.yaml", *cases).name, "--agent", scripted_agent(folder).name]


def reused(done):
    return [name.rpartition("/")[2] for name, result in done.results.items() if result["reused"]]


@pytest.mark.parametrize(("signal", "code"), [("sigkill", -9), ("sigint", 130), ("sigterm", 130)])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_that_is_stopped_resumes_without_repeating_a_finished_case(tmp_path, signal, code, workers):
    arguments = [*catalogue(tmp_path, d=f"do:{signal}"), "-n", workers, "--timeout-scale", "0.3"]
    assert start_armed(tmp_path, *arguments).returncode == code
    lines = map(json.loads, (tmp_path / "reports/journal.jsonl").read_text().splitlines())
    finished = {
        line["entry"]["result"]["case"]
        for line in lines
        if line.get("entry", {}).get("result", {}).get("status") == "passed"
    }
    assert {"a", "b"} <= finished
    take_topics(tmp_path)
    done = readproof(tmp_path, *arguments, "--resume")
    assert list(done.statuses.values()) == ["passed"] * 4
    assert finished.isdisjoint(take_topics(tmp_path))


def test_a_torn_last_line_loses_one_result(tmp_path):
    readproof(tmp_path, *(arguments := catalogue(tmp_path)))
    journal = tmp_path / "reports/journal.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1])[:-20])
    take_topics(tmp_path)
    assert readproof(tmp_path, *arguments, "--resume").code == 0
    assert take_topics(tmp_path) == ["d"]


def test_editing_a_case_or_an_agent_reruns_exactly_what_depends_on_it(tmp_path):
    other = scripted_agent(tmp_path, "other")
    readproof(tmp_path, *catalogue(tmp_path), "--agent", other)
    done = readproof(tmp_path, *(arguments := catalogue(tmp_path, b="changed")), "--agent", other, "--resume")
    assert set(done.statuses) - set(reused(done)) == {"b[scripted]", "b[other]"}
    assert "2  the case changed" in done.output
    write(other / "notes.txt", "fixed")
    done = readproof(tmp_path, *arguments, "--agent", other, "--resume")
    assert reused(done) == [f"{name}[scripted]" for name in "abcd"]
    assert "4  agent other changed" in done.output


def test_a_journal_resumes_in_another_folder(tmp_path):
    readproof(tmp_path / "first", *(arguments := catalogue(tmp_path / "first")))
    shutil.copytree(tmp_path / "first", tmp_path / "second", copy_function=shutil.copyfile)
    assert len(reused(readproof(tmp_path / "second", *arguments, "--resume"))) == 4


def test_a_failure_stops_the_run_and_is_tried_first_in_its_phase(tmp_path):
    done = readproof(tmp_path, *catalogue(tmp_path, b="do:refuse"))
    assert list(done.statuses.values()) == ["passed", "failed", "not_run", "not_run"]
    assert "continue: readproof run cases.yaml --agent scripted --resume" in done.output
    take_topics(tmp_path)
    readproof(tmp_path, *catalogue(tmp_path, a="a2"), "--resume")
    assert take_topics(tmp_path) == ["b", "a2", "c", "d"]


def test_with_workers_a_phase_ends_before_the_next_begins(tmp_path):
    assert readproof(tmp_path, *catalogue(tmp_path), "-n", "2").code == 0
    assert sorted(take_topics(tmp_path)[:2]) == ["a", "b"]


def test_with_workers_no_later_phase_begins_after_a_failure(tmp_path):
    done = readproof(tmp_path, *catalogue(tmp_path, b="do:refuse"), "-n", "2")
    assert list(done.statuses.values())[1:] == ["failed", "not_run", "not_run"]


def test_a_version_alone_permits_no_reuse(tmp_path):
    arguments = catalogue(tmp_path)
    manifest = tmp_path / "scripted/agent.yaml"
    manifest.write_text(manifest.read_text().replace(', "sources": ["notes.txt"]', ""))
    readproof(tmp_path, *arguments)
    done = readproof(tmp_path, *arguments, "--resume")
    assert (reused(done), "lists its `sources`" in done.output) == ([], True)


@pytest.mark.parametrize("start", ["e2e", "c"])
def test_from_skips_what_comes_before(tmp_path, start):
    done = readproof(tmp_path, *catalogue(tmp_path), "--from", start)
    assert list(done.statuses.values()) == ["not_run", "not_run", "passed", "passed"]
    assert done.report["verdict"] == "partial"


def test_a_folder_in_use_is_refused_and_a_fresh_run_keeps_the_last_journal(tmp_path):
    readproof(tmp_path, *(arguments := catalogue(tmp_path)))
    first = (tmp_path / "reports/journal.jsonl").read_bytes()
    with claim_folder(tmp_path / "reports"):
        done = readproof(tmp_path, *arguments)
    assert (done.code, "another run is using" in done.output) == (2, True)
    readproof(tmp_path, *arguments)
    assert [path.read_bytes() for path in (tmp_path / "reports/history").iterdir()] == [first]


def test_a_folder_that_cannot_be_written_is_exit_3(tmp_path):
    done = readproof(tmp_path, *catalogue(tmp_path), "--out", write(tmp_path / "a file", "") / "reports")
    assert (done.code, "cannot write" in done.output) == (3, True)


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_full_disk_is_exit_3_and_damages_no_earlier_result(tmp_path, flags):
    """A limit on the size of files stands in for the disk."""
    readproof(tmp_path, *(arguments := catalogue(tmp_path)))
    full = subprocess.run(
        [*COMMAND, *arguments, *flags],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (full.returncode, "cannot write" in full.stderr) == (3, True), full.stderr
    assert len(reused(readproof(tmp_path, *arguments, "--resume"))) == 4


def test_workers_leave_the_temporary_folders_of_the_users_pytest_alone(tmp_path):
    cases = write_cases(tmp_path / "cases.yaml", case("asks", query("a")))
    (root := tmp_path / "temporary").mkdir()
    flags = ("--agent", "python", "-n", "2")
    done = readproof(tmp_path, "run", cases, *flags, env={"PYTEST_DEBUG_TEMPROOT": str(root)})
    assert (done.code, list(root.iterdir())) == (0, []), done.output
