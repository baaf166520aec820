"""The judge of `readproof faults`, and `explore`. CI also runs the whole command."""

from contextlib import closing

import pytest

from readproof.catalogue.lineups import seated
from readproof.catalogue.loading import load_cases
from readproof.faults.campaign import Campaign
from readproof.faults.library import FAULTY, GraftingWorker, library
from readproof.faults.trials import Trial, try_graft
from support import faulty, readproof

EXPLORED = [
    "stale-event-is-delivered",
    "repeated-event-is-delivered",
    "second-reconnect-reruns-nothing",
    "event-registers-nothing",
    "later-items-register-nothing",
    "queries-outlive-the-identity",
    "owner-is-not-checked",
    "null-seq-becomes-zero",
    "targeted-message-is-shared",
    "membership-is-cached",
]


def test_a_station_that_merges_by_hlc_alone_is_caught(tmp_path):
    done = readproof(tmp_path, "faults", "-k", "station-merges-by-hlc-alone", "-n", "1")
    assert done.code == 0
    assert "station-merges-in-any-order" in done.output


def test_a_survivor_an_idle_case_a_gap_and_a_false_alarm_each_fail_the_campaign():
    fault, variation = library()["ttl-is-unchecked"], library()["slow-dispatch"]
    kill = Trial(fault.name, "expired-receipt-is-not-shown", "it failed")
    assert Campaign([fault], ["arkret"], False, [kill]).is_clean
    assert Campaign([fault], ["arkret"], False, []).survivors == [fault]
    assert not Campaign(
        [fault, variation], ["arkret"], False, [kill, Trial(variation.name, "x", "it failed")]
    ).is_clean
    whole = Campaign([fault], ["arkret"], True, [kill])
    assert "sequence-rises" in whole.idle_cases
    assert kill.case not in whole.idle_cases
    assert "AK-RECEIPT-06" in whole.unseeded


def test_a_crash_is_no_kill(monkeypatch):
    fault = library()["last-device-to-report-wins"]
    assert try_graft(fault.name, ["furthest-report-wins"], True, 1)[0].hit
    monkeypatch.setattr(fault, "wrappers", [(fault.wrappers[0][0], lambda *_: 1 / 0)])
    assert not try_graft(fault.name, ["furthest-report-wins"], True, 1)[0].hit


@pytest.mark.parametrize("fault", EXPLORED)
def test_explore_finds_a_seeded_fault_and_shrinks_it(tmp_path, fault):
    assert readproof(tmp_path, "explore", "--fault", fault, "--seed", "1", "--budget", "500").code == 1
    (case,) = load_cases([tmp_path / "reports/explored-1.yaml"])
    assert len(case.steps) <= 12
    with closing(GraftingWorker({})) as worker:
        statuses = [
            worker.run(seated(case, (FAULTY,)), graft, 0.3).status for graft in (library()[fault], None)
        ]
    assert statuses == ["failed", "passed"]


def test_a_seed_reproduces_a_case_that_run_replays(tmp_path):
    agent = faulty("bad", "null-seq-becomes-zero")
    for out in ("first", "second"):
        readproof(tmp_path, "explore", "--agent", agent, "--seed", "7", "--out", out)
    assert (tmp_path / "first/explored-7.yaml").read_text() == (
        tmp_path / "second/explored-7.yaml"
    ).read_text()
    assert readproof(tmp_path, "run", "first/explored-7.yaml", "--agent", agent).code == 1


def test_explore_finds_nothing_in_the_samples(tmp_path):
    agents = [word for name in ("python", "typescript", "javascript", "go") for word in ("--agent", name)]
    done = readproof(tmp_path, "explore", *agents, "--seed", "2", "--budget", "80")
    assert (done.code, "no failure in" in done.output) == (0, True), done.output
