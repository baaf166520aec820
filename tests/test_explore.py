"""`readproof explore`, and the histories that are part of every complete run."""

import re
import shlex
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.faults.library import library
from readproof.faults.worker import FAULTY, GraftingWorker
from readproof.files.yaml_reader import MAX_FILE_BYTES
from readproof.search.exploring import MAX_WRITTEN, Histories
from serving import served
from support import ROOT, faulty, readproof, write

BUDGET_FILE = ROOT / "cases" / "aun" / "explored.yaml"
FAULTS = [
    "stale-event-is-delivered",
    "second-reconnect-reruns-nothing",
    "null-seq-becomes-zero",
    "membership-is-cached",
]


def budget_command():
    return shlex.split(re.search("`readproof (.*) FILE`", BUDGET_FILE.read_text())[1])


def test_the_catalogue_holds_what_its_seed_generates(tmp_path):
    assert readproof(tmp_path, *budget_command(), "again.yaml").code == 0
    assert (tmp_path / "again.yaml").read_text() == BUDGET_FILE.read_text()


def test_the_catalogues_histories_have_every_move_and_no_expectation():
    text = BUDGET_FILE.read_text()
    moves = ["drop:", "duplicate:", "hold:", "inject:", "subscribe:", "outage:", "expire:", "repeat:"]
    moves += ["do: restart", "do: switch", "do: disconnect", "group.kick"]
    assert [move for move in moves if move not in text] == []
    assert "expect:" not in text


def test_a_file_that_somebody_wrote_is_not_replaced(tmp_path):
    own = write(tmp_path / "mine.yaml", "# a week of work\nprofile: aun\ncases: []\n")
    done = readproof(tmp_path, "explore", "--budget", 1, "--write", own)
    assert (done.code, own.read_text().startswith("# a week of work")) == (2, True)
    assert "which readproof did not write" in done.output


def test_a_file_that_it_wrote_is_replaced(tmp_path):
    for seed in (1, 2):
        assert readproof(tmp_path, "explore", "--seed", seed, "--budget", 1, "--write", "a.yaml").code == 0
    assert [case.id for case in load_cases([tmp_path / "a.yaml"])] == ["explored-2-01"]


def test_no_more_histories_are_written_than_a_case_file_may_hold(tmp_path):
    done = readproof(tmp_path, "explore", "--budget", 1100, "--write", "a.yaml")
    assert (done.code, (tmp_path / "a.yaml").exists()) == (2, False)
    assert len(Histories("aun", 1, []).text(MAX_WRITTEN // 10)) * 10 < MAX_FILE_BYTES * 0.6


@pytest.mark.parametrize("timed_out", [False, True])
def test_only_a_timeout_is_tried_again(timed_out):
    calls = []

    def fails_once(instances, _):
        calls.append(instances)
        finding = Finding("must", 1, 1, "phone", "sdk", "call", (Mismatch("", "wrong"),), timed_out=timed_out)
        passed = [Result.of(each, Status.PASSED) for each in instances]
        return passed if calls[1:] else [replace(passed[0], status=Status.FAILED, findings=(finding,))]

    _, found = Histories("aun", 1, []).explore(1, ["sdk"], fails_once)
    assert found is None if timed_out else found.rate == "it failed again in 0 of 10 runs"


def test_they_are_results_of_a_run_that_resumes(tmp_path):
    run = ["run", "--agent", "python", "-m", "explored and e2e"]
    first, second = readproof(tmp_path, *run).results, readproof(tmp_path, *run, "--resume").results
    assert {result["status"] for result in first.values()} == {"passed"}
    assert {name for name, result in second.items() if result["reused"]} == set(first)


@pytest.mark.parametrize(
    ("feature", "mark"),
    [
        ("large-integers", r" order: \d{16}"),
        ("orders", r" order: "),
        ("federation", "domain: two"),
        ("groups", "group: "),
        ("switches", "do: switch"),
        ("reconnects", "outage: "),
        ("expiry", "expire: "),
        ("restarts", "do: restart"),
        ("unread", " topic: "),
    ],
)
def test_a_feature_can_be_left_out(feature, mark):
    def has_it(*without):
        return bool(re.search(mark, Histories("aun", 1, without).text(12)))

    assert (has_it(), has_it(feature)) == (True, False)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_found_and_shrunk(tmp_path, fault):
    assert readproof(tmp_path, "explore", "--fault", fault, "--seed", 1).code == 1
    (case,) = load_cases([tmp_path / "reports/explored-1.yaml"])
    assert len(case.steps) <= 12
    with closing(GraftingWorker({})) as worker:
        run = partial(worker.run, with_lineup(case, (FAULTY,)))
        # A found case promises to fail 9 times in 10, and not every time.
        assert any(run(library()[fault], 0.3).status == "failed" for _ in range(5))
        assert run(None, 1).status == "passed"


def test_a_seed_reproduces_a_case_that_run_replays(tmp_path):
    agent = faulty("bad", "null-seq-becomes-zero")
    for out in ("first", "second"):
        readproof(tmp_path, "explore", "--agent", agent, "--seed", 7, "--out", out)
    first, second = (tmp_path / out / "explored-7.yaml" for out in ("first", "second"))
    assert first.read_text() == second.read_text()
    assert readproof(tmp_path, "run", first, "--agent", agent).code == 1


def test_nothing_is_found_in_the_samples(tmp_path):
    agents = [word for name in ("python", "typescript", "javascript", "go") for word in ("--agent", name)]
    done = readproof(tmp_path, "explore", *agents, "--seed", 2, "--budget", 8)
    assert (done.code, "no failure in 8 histories" in done.output) == (0, True), done.output


@pytest.mark.parametrize("domains", [1, 2])
def test_a_server_is_explored_with_only_its_urls(tmp_path, domains):
    with served(tmp_path, "--event-delay", 20) as server:
        done = readproof(tmp_path, "explore", *server.urls[: 2 * domains], "--seed", 1, "--budget", 3)
    assert (done.code, "no failure in 3 histories" in done.output) == (0, True), done.output


def test_a_servers_fault_becomes_a_case_that_blames_the_server(tmp_path):
    with served(tmp_path, "--fault", "targeted-message-is-shared") as server:
        flags = [*server.urls, "--quiet-ms", 20]
        assert readproof(tmp_path, "explore", *flags, "--seed", 1).code == 1
        (result,) = readproof(tmp_path, "run", "reports/explored-1.yaml", *flags).results.values()
    assert (result["status"], result["blamed"]) == ("failed", "one.test")
