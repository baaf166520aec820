"""A run without -n keeps several processes of an agent busy, if its manifest allows that."""

import json

import pytest

from readproof.cli.options import worker_count
from readproof.errors import UsageError
from support import FAILING_STEP, case, query, readproof, scripted_agent, take_topics, write, write_cases


def run(folder, cases, **manifest):
    """Returns the run, and how many processes it started."""
    path = scripted_agent(folder) / "agent.yaml"
    written = json.loads(path.read_text())
    written["command"] = [
        "sh",
        "-c",
        'echo >> ../starts; echo waking >&2; exec "$@"',
        "sh",
        *written["command"],
    ]
    write(path, json.dumps(written | manifest))
    done = readproof(folder, "run", write_cases(folder / "cases.yaml", *cases), "--agent", path.parent, "-v")
    return done, len((folder / "starts").read_text())


def queries(phase, count=40):
    return [case(f"{phase}-{number:02}", query(f"{phase}{number}"), phase=phase) for number in range(count)]


def test_an_agent_has_one_process_unless_it_allows_more(tmp_path):
    done, processes = run(tmp_path, queries("sdk"))
    assert (done.code, processes) == (0, 1)
    assert "waking" in (tmp_path / "reports/logs/scripted.agent.log").read_text()


def test_each_case_runs_once_and_is_reported_in_order(tmp_path):
    done, processes = run(tmp_path, queries("sdk"), processes=2)
    assert (done.code, processes) == (0, 2)
    assert sorted(take_topics(tmp_path)) == sorted(f"sdk{number}" for number in range(40))
    shown = [done.output.index(name) for name in sorted(done.results)]
    assert shown == sorted(shown)


def test_a_failure_stops_the_run_before_the_next_phase(tmp_path):
    cases = [*queries("sdk", 5), case("bad", FAILING_STEP), *queries("e2e")]
    done, _ = run(tmp_path, cases, processes=2)
    assert list(done.statuses.values()) == ["passed"] * 5 + ["failed"] + ["not_run"] * 40
    assert not [topic for topic in take_topics(tmp_path) if topic.startswith("e2e")]


def test_the_count_of_workers():
    assert [worker_count(text) for text in ("0", "1", "3")] == [1, 1, 3]
    assert worker_count("Auto") >= worker_count("auto", is_single=True) == 1
    for text in ("many", "-1", "65", ""):
        with pytest.raises(UsageError, match="auto or a number"):
            worker_count(text)
