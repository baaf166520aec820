"""Cases overlap for any agent, and that changes no result."""

import json
import os
from contextlib import closing

import pytest

from in_process import load
from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import with_lineup
from readproof.cli.options import worker_count
from readproof.errors import UsageError
from readproof.plugin.background import BackgroundSession
from readproof.runs.scheduling.job import Job, start_worker
from readproof.runs.scheduling.runner import Runner
from support import FAILING_STEP, case, query, readproof, scripted_agent, take_topics, write, write_cases


def run(folder, cases, *flags, prelude="", **manifest):
    """Returns the run, and how many processes it started. Each first runs `prelude` in a shell."""
    path = scripted_agent(folder) / "agent.yaml"
    written = json.loads(path.read_text())
    del written["processes"]
    script = f'echo >> ../starts; echo waking >&2; {prelude or ":"}; exec "$@"'
    written["command"] = ["sh", "-c", script, "sh", *written["command"]]
    write(path, json.dumps(written | manifest))
    cases = write_cases(folder / "cases.yaml", *cases)
    done = readproof(folder, "run", cases, "--agent", path.parent, "-v", *flags)
    return done, len((folder / "starts").read_text())


def queries(phase, count=40, topic=""):
    return [case(f"{phase}-{n:02}", query(topic or f"{phase}{n}"), phase=phase) for n in range(count)]


def test_an_agent_that_says_so_keeps_to_one_process(tmp_path):
    done, processes = run(tmp_path, queries("sdk"), processes=1)
    assert (done.code, processes) == (0, 1)
    assert "waking" in (tmp_path / "reports/logs/scripted.agent.log").read_text()


def test_any_other_overlaps_and_each_case_runs_once_and_is_reported_in_order(tmp_path):
    done, processes = run(tmp_path, queries("sdk"))
    assert (done.code, processes > 1) == (0, True)
    assert sorted(take_topics(tmp_path)) == sorted(f"sdk{number}" for number in range(40))
    shown = [done.output.index(name) for name in sorted(done.results)]
    assert shown == sorted(shown)


def test_a_failure_stops_the_run_before_the_next_phase(tmp_path):
    cases = [*queries("sdk", 5), case("bad", FAILING_STEP), *queries("e2e")]
    done, _ = run(tmp_path, cases)
    assert list(done.statuses.values()) == ["passed"] * 5 + ["failed"] + ["not_run"] * 40
    assert not [topic for topic in take_topics(tmp_path) if topic.startswith("e2e")]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_an_agent_that_cannot_start_twice_passes(tmp_path, workers):
    done, _ = run(tmp_path, queries("sdk"), "-n", workers, prelude="exec 9>../lock; flock -n 9 || exit 1")
    assert set(done.statuses.values()) == {"passed"}, done.output
    assert "agent scripted goes on with 1 process" in done.output


def test_an_agent_whose_processes_share_a_file_passes(tmp_path):
    done, _ = run(tmp_path, queries("sdk", topic="do:need-the-lock"), "--keep-going")
    assert set(done.statuses.values()) == {"passed"}, done.output
    assert "passes alone, and fails beside another one" in done.output


def test_a_failure_that_comes_only_once_stands_with_its_own_log(tmp_path):
    cases = queries("sdk", topic="do:nothing")
    cases[20] = case("once", query("do:refuse-once"))
    done, _ = run(tmp_path, cases, "--keep-going")
    (failure,) = (result for result in done.results.values() if result["status"] != "passed")
    assert (failure["case"], failure["status"]) == ("once", "failed")
    assert "before do:refuse-once" in failure["stderr"]["scripted"]
    assert "do:nothing" not in failure["stderr"]["scripted"]


def test_a_worker_that_dies_costs_one_case_and_is_replaced(tmp_path):
    cases = [case("kills", query("do:kill-the-worker")), *queries("e2e", 2)]
    done, _ = run(tmp_path, cases, "-n", "2", "--keep-going")
    assert list(done.statuses.values()) == ["error", "passed", "passed"]
    assert "the worker broke" in done.output


@pytest.mark.parametrize("workers", [1, 2])
def test_a_runner_takes_cases_that_are_in_no_file_time_after_time(tmp_path, workers):
    spec = parse_spec(str(scripted_agent(tmp_path)))
    job, specs = Job(agents=(), specs=(spec.text,)), {spec.name: spec}
    steps = [json.dumps(query("do:log-pid")), json.dumps(FAILING_STEP)]
    with BackgroundSession(job, workers) as session, closing(start_worker(job, specs)) as worker:
        runner, statuses = Runner(job, specs, session.workers or [worker], worker.loop), []
        for count in (1, 2, 1):
            instance = with_lineup(load(*steps[:count]), (spec.name,))
            runner.run([instance], lambda attempt: statuses.append(attempt.result.status))
    assert statuses == ["passed", "failed", "passed"]
    ((_, parent),) = {tuple(line.split()) for line in (tmp_path / "pids.log").read_text().splitlines()}
    assert (int(parent) == os.getpid()) == (workers == 1)


def test_the_count_of_workers():
    assert [worker_count(text) for text in ("0", "1", "3")] == [1, 1, 3]
    assert worker_count("Auto") >= worker_count("auto", is_single=True) == 1
    for text in ("many", "-1", "65", ""):
        with pytest.raises(UsageError, match="auto or a number"):
            worker_count(text)
