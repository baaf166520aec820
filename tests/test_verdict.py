"""What a verdict covers, and how a red is told."""

import io
import json
from dataclasses import replace

import pytest
from rich.console import Console

from outcomes import agent, failed, journal_of, outcome, passed
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.engine.results import Result, Status
from readproof.errors import UsageError
from readproof.reports.terminal import Terminal
from readproof.reports.writing import REPORTS
from readproof.runs.outcome.basic_steps import _basic_steps
from readproof.runs.outcome.journal import JournalWriter, Shard, read_journal
from readproof.runs.outcome.merging import merge_shards
from readproof.runs.scheduling.scheduler import Obstacles
from support import readproof


def run_of(name, sdk="mine"):
    return instances_of(next(each for each in built_in_cases() if each.id == name), [sdk])[0]


def shown(told):
    """The text of the terminal and of each report."""
    terminal = Terminal(Console(file=(screen := io.StringIO()), width=200), told.header)
    for result in told.results:
        terminal.tell_if_new(result)
    terminal.end(told)
    return {"terminal": screen.getvalue()} | {
        name: render(told) for name, (render, _) in REPORTS.items() if name != "trace.html"
    }


def test_every_verdict_names_its_profiles_and_unsupported_runs():
    texts = shown(outcome(passed(run_of("one-call")), Result.of(run_of("one-event"), Status.UNSUPPORTED)))
    results = json.loads(texts.pop("results.json"))
    assert (results["profiles"], results["unsupported"]) == (["aun"], 1)
    assert [name for name, text in texts.items() if "profile aun; 1 of 2 runs unsupported" not in text] == []


def test_failures_with_one_cause_are_told_once_everywhere():
    errors = {"one-call": "Closed after 3 ms", "one-event": "Closed after 41 ms", "one-pull.p2p": "TypeError"}
    texts = shown(outcome(*(failed(run_of(name), detail=error) for name, error in errors.items())))
    assert [len(each["results"]) for each in json.loads(texts["results.json"])["causes"]] == [2, 1]
    assert "2 failed</span> mine: step 1, phone" in texts["report.html"]
    for name in ("terminal", "summary.md", "junit.xml"):
        assert "same cause as aun/contract/one-call[mine]" in texts[name]
        assert [error in texts[name] for error in errors.values()] == [True, False, True]


def test_two_agents_never_share_a_cause():
    assert len(outcome(*(failed(run_of("one-call", sdk), detail="Closed") for sdk in "ab")).causes.all) == 2


def test_a_failed_basic_step_blocks_only_the_cases_that_take_it():
    blockers = Obstacles([failed(run_of("one-event"), "the application got none", step=2)])
    assert "fails the basic case one-event" in blockers.reason_not_to_run(run_of("one-pull.p2p"))
    assert not blockers.reason_not_to_run(run_of("one-send.p2p"))
    assert not blockers.reason_not_to_run(run_of("one-pull.p2p", "other"))


@pytest.mark.parametrize("profile", ["aun", "arkret"])
def test_the_basic_cases_are_in_contract(profile):
    contract = {each.id for each in built_in_cases() if (each.profile, each.phase) == (profile, "contract")}
    assert set(_basic_steps(profile)) <= contract


@pytest.mark.parametrize("difference", [{"identity": "another"}, {"spec": "mine=another"}])
def test_merge_refuses_shards_of_different_agents(tmp_path, difference):
    for index, (name, sdk) in enumerate(
        [("one-call", agent()), ("one-event", replace(agent(), **difference))], 1
    ):
        journal = journal_of(passed(run_of(name)), agents=(sdk,), shard=Shard(index, 2))
        (folder := tmp_path / str(index)).mkdir()
        JournalWriter(folder, journal.header, list(journal.entries.values())).end(journal.ending)
    with pytest.raises(UsageError, match="agent mine differs"):
        merge_shards([tmp_path / "1", tmp_path / "2"], "")


def test_merge_refuses_a_shard_whose_latest_run_could_not_start(tmp_path):
    journal = journal_of(passed(run_of("one-call")), shard=Shard(1, 1))
    JournalWriter(tmp_path, journal.header, list(journal.entries.values())).end(journal.ending)
    assert merge_shards([tmp_path], "").entries
    assert readproof(tmp_path, "run", "gone.yaml", "--shard", "1/1", "--out", ".").code == 2
    with pytest.raises(UsageError, match="never finished"):
        merge_shards([tmp_path], "")
    assert read_journal(tmp_path).entries == journal.entries
