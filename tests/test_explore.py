"""`readproof explore`, and the histories that are part of every complete run."""

import re
import shlex
from contextlib import closing
from typing import get_args

import pytest

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.explore.generating import generate
from readproof.explore.history import AUTOMATIC_WAYS, Move, Reconnect
from readproof.faults.library import library
from readproof.faults.worker import FAULTY, GraftingWorker
from serving import served
from support import ROOT, faulty, readproof

BUDGET_FILE = ROOT / "cases" / "aun" / "explored.yaml"
FAULTS = [
    "stale-event-is-delivered",
    "repeated-event-is-delivered",
    "event-registers-nothing",
    "second-reconnect-reruns-nothing",
    "later-items-register-nothing",
    "queries-outlive-the-identity",
    "owner-is-not-checked",
    "null-seq-becomes-zero",
    "targeted-message-is-shared",
    "membership-is-cached",
    "refused-token-is-kept",
]


def budget_command():
    return shlex.split(re.search("`readproof (.*) FILE`", BUDGET_FILE.read_text())[1])


def test_the_catalogue_holds_what_its_seed_generates(tmp_path):
    assert readproof(tmp_path, *budget_command(), "again.yaml").code == 0
    assert (tmp_path / "again.yaml").read_text() == BUDGET_FILE.read_text()


def test_the_catalogues_histories_have_every_move_and_every_way_of_being_away():
    _, _, seed, _, budget, _, without, _ = budget_command()
    moves = [move for n in range(int(budget)) for move in generate(int(seed), n + 1, [without])]
    assert set(map(type, moves)) == set(get_args(Move))
    assert {move.way for move in moves if isinstance(move, Reconnect)} > set(AUTOMATIC_WAYS)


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
        ("reconnects", "do: reconnect"),
        ("expiry", "expire: "),
        ("restarts", "do: restart"),
        ("unread", "unread: "),
    ],
)
def test_a_feature_can_be_left_out(tmp_path, feature, mark):
    def has_it(*flags):
        readproof(tmp_path, "explore", "--seed", 1, "--budget", 12, "--write", "all.yaml", *flags)
        return bool(re.search(mark, (tmp_path / "all.yaml").read_text()))

    assert (has_it(), has_it("--without", feature)) == (True, False)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_found_and_shrunk(tmp_path, fault):
    assert readproof(tmp_path, "explore", "--fault", fault, "--seed", 1, "--timeout-scale", 0.3).code == 1
    (case,) = load_cases([tmp_path / "reports/explored-1.yaml"])
    assert len(case.steps) <= 12
    with closing(GraftingWorker({})) as worker:
        statuses = [
            worker.run(with_lineup(case, (FAULTY,)), graft, 0.3).status for graft in (library()[fault], None)
        ]
    assert statuses == ["failed", "passed"]


def test_a_seed_reproduces_a_case_that_run_replays(tmp_path):
    agent = faulty("bad", "null-seq-becomes-zero")
    for out in ("first", "second"):
        readproof(tmp_path, "explore", "--agent", agent, "--seed", 7, "--out", out)
    first, second = (tmp_path / out / "explored-7.yaml" for out in ("first", "second"))
    assert first.read_text() == second.read_text()
    assert readproof(tmp_path, "run", first, "--agent", agent).code == 1


def test_nothing_is_found_in_the_samples(tmp_path):
    agents = [word for name in ("python", "typescript", "javascript", "go") for word in ("--agent", name)]
    done = readproof(tmp_path, "explore", *agents, "--seed", 2, "--budget", 20)
    assert (done.code, "no failure in 20 histories" in done.output) == (0, True), done.output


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
