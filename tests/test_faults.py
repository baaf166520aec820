"""The judge of `readproof faults`. CI also runs the whole command."""

import pytest

from readproof.catalogue.loading import load_cases
from readproof.faults import trials
from readproof.faults.campaign import Campaign
from readproof.faults.library import library, refuse_copies
from readproof.faults.trials import Trial, cases_for, try_graft
from support import ROOT, readproof


def test_a_station_that_merges_by_hlc_alone_is_caught(tmp_path):
    done = readproof(tmp_path, "faults", "-k", "station-merges-by-hlc-alone", "-n", "1", "--exhaustive")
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


def test_a_fault_and_a_case_of_one_name_keep_their_own_near_misses():
    tried = [Trial("twin", "x", "", "under the fault"), Trial("y", "twin", "", "in the case")]
    campaign = Campaign([], ["aun"], True, tried)
    assert campaign.near_misses(fault="twin") == ["under the fault"]
    assert campaign.near_misses(case="twin") == ["in the case"]


def test_a_crash_is_no_kill(monkeypatch):
    fault = library()["last-device-to-report-wins"]
    assert try_graft(fault.name, ["furthest-report-wins"], True, 1)[0].hit
    monkeypatch.setattr(fault, "wrappers", [(fault.wrappers[0][0], lambda *_: 1 / 0)])
    assert not try_graft(fault.name, ["furthest-report-wins"], True, 1)[0].hit


def batch(tmp_path, *lines):
    (tmp_path / "batch").mkdir()
    imports = [
        "from aun_client.read_state import ReadState",
        "from grafting import always, graft, result",
        "from readproof.runs.scheduling.worker import Worker",
        "from readproof.profiles.aun.reference.ledger import Ledger, describe",
    ]
    (tmp_path / "batch/bugs.py").write_text("\n".join([*imports, *lines]))
    return "batch"


def test_no_two_built_in_faults_are_identical():
    refuse_copies(list(library().values()))


def test_a_case_that_fails_without_the_fault_kills_nothing(monkeypatch):
    monkeypatch.setattr(trials, "_passes", {})
    with library()["last-device-to-report-wins"].applied():
        (trial,) = try_graft("last-device-to-report-wins", ["furthest-report-wins"], True, 1)
    assert (trial.hit, "without the fault either" in trial.near_miss) == ("", True)


def test_a_blind_fault_falls_to_a_case_that_claims_another_requirement(tmp_path):
    folder = batch(
        tmp_path,
        'graft("AUN-CACHE-01", "all-are-mine", ReadState.is_mine, lambda *_: 1)',
        'graft("aun", "no-order", describe, result(lambda state, *_: {**state, "last_read_order": 7}))',
    )
    done = readproof(tmp_path, "faults", folder, "-n", "1")
    assert done.code == 0, done.output
    assert "batch: 1 of 1 in aun clients, 1 of 1 in aun references" in done.output


def test_a_blind_fault_meets_every_case_of_its_profile_and_the_likely_ones_first(monkeypatch, tmp_path):
    fault = library()["last-device-to-report-wins"]
    claiming = cases_for(fault)
    monkeypatch.setattr(fault, "batch", tmp_path)
    assert set(cases_for(fault)[: len(claiming)]) == set(claiming)
    assert set(cases_for(fault)) == {case.base_id for case in load_cases() if case.profile == "aun"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "not a folder with faults"),
        ("graft(", "SyntaxError"),
        ('graft("aun", "x", ReadState.is_yours, always(1))', "bugs.py:5: AttributeError"),
        ('graft("AUN-CACHE-99", "x", ReadState.is_mine, always(1))', "neither a requirement nor a profile"),
        ('graft("arkret", "x", ReadState.is_mine, always(1))', "outside arkret_client"),
        ('graft("aun", "x", Worker.run, always(1))', "outside readproof.profiles.aun.reference"),
        ('[graft("aun", "x", Ledger.keys, always(n)) for n in (1, 2)]', "batch/x is declared twice"),
        (
            'graft("aun", "x", Ledger.keys, lambda a, *b: [])\n'
            'graft("aun", "y", Ledger.keys, lambda c, *d: [])',
            "batch/y is identical to batch/x",
        ),
    ],
)
def test_a_bad_batch_is_refused_with_its_cause(tmp_path, line, message):
    done = readproof(tmp_path, "faults", batch(tmp_path, line), "--check")
    assert (done.code, message in " ".join(done.output.split())) == (2, True), done.output


def test_shards_split_the_faults_between_them(tmp_path):
    def count(*flags):
        return int(readproof(tmp_path, "faults", "--check", "-k", "AUN-CACHE", *flags).output.split()[1])

    first, second = count("--shard", "1/2"), count("--shard", "2/2", "-n", "auto")
    assert (first + second, first - second in (0, 1)) == (count(), True)


def test_a_client_that_a_fault_left_reconnecting_spoils_no_later_case():
    for _ in range(3):
        (trial,) = try_graft("disconnect-is-taken-for-a-loss", ["disconnect-ends-the-reconnects"], True, 1)
        assert trial.hit
    (trial,) = try_graft("pauses-between-attempts-are-even", ["reconnects-are-no-storm"], True, 1)
    assert not trial.hit


def test_a_kept_blind_batch_can_be_scored_by_its_folder(tmp_path):
    done = readproof(tmp_path, "faults", ROOT / "fixtures/faults/blind/sixth", "--check")
    assert (done.code, "all 36 load" in done.output) == (0, True), done.output
