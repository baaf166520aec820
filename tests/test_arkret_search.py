"""Arkret's sweep and its random histories."""

from contextlib import closing

import pytest

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.faults.library import library
from readproof.faults.worker import FAULTY, GraftingWorker
from readproof.search.exploring import Histories
from support import faulty, readproof, write

STAGE = """
profile: arkret
cases:
  - id: mine
    title: Mine
    phase: sdk
    users: {bob: {}}
    devices: {phone: alice}
    steps:
      - {control: realm, params: {members: [bob, alice]}, save: team}
      - {control: strand, params: {in: $team}, save: news}
      - {control: post, params: {in: $news, by: bob}, save: item}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: hello}
      - {settle: true}
"""
VIEW = "      - {as: phone, call: read.view, params: {event_id: $hello.event_id}}\n"


def statuses_with_and_without(fault, case):
    with closing(GraftingWorker({})) as worker:
        return [
            worker.run(with_lineup(case, (FAULTY,)), graft, 1).status for graft in (library()[fault], None)
        ]


def test_the_sweep_finds_a_bug_inside_a_debounce_window(tmp_path):
    fault = "debounce-follows-strand"
    done = readproof(
        tmp_path, "sweep", write(tmp_path / "mine.yaml", STAGE + VIEW), "--agent", faulty("bad", fault)
    )
    noted = [name for name, status in done.statuses.items() if status != "passed"]
    assert noted == ["mine.6.then.enter-elsewhere[bad]"], done.output
    (case,) = load_cases([tmp_path / "reports" / "found"])
    assert len(case.steps) <= 8
    assert statuses_with_and_without(fault, case) == ["warned", "passed"]


def test_reading_on_does_not_make_up_for_a_cursor_that_was_lost(tmp_path):
    later = "      - {control: advance_clock, params: {ms: 610000}}\n"
    away = "      - {as: phone, do: disconnect}\n      - {as: phone, do: connect}\n"
    post = "      - {control: post, params: {in: $chat, by: bob}, save: more}\n"
    text = STAGE + VIEW + away + later + post + VIEW.replace("hello", "more") + later
    (case,) = load_cases([write(tmp_path / "mine.yaml", text)])
    assert statuses_with_and_without("catch-up-empties-the-outbox", case) == ["warned", "passed"]


def test_a_write_may_outlast_a_restart(tmp_path):
    steps = [
        "{as: phone, hold: {request: account_data.resource.replace}, name: slow}",
        "{as: phone, call: preferences.set, params: {send: false}, pending: setting}",
        *("{fired: slow}", "{as: phone, do: restart}", "{release: slow}", "{await: setting}"),
    ]
    cases = write(tmp_path / "mine.yaml", STAGE + "".join(f"      - {each}\n" for each in steps))
    done = readproof(tmp_path, "run", cases, "--agent", "typescript")
    assert list(done.statuses.values()) == ["passed"], done.output


@pytest.mark.parametrize("fault", ["reply-moves-the-strands-cursor", "own-messages-count"])
def test_a_seeded_fault_is_found_and_shrunk(tmp_path, fault):
    assert readproof(tmp_path, "explore", "--fault", fault, "--seed", 1).code == 1
    (case,) = load_cases([tmp_path / "reports/explored-1.yaml"])
    assert len(case.steps) <= 12
    assert statuses_with_and_without(fault, case) == ["failed", "passed"]


def test_nothing_is_found_in_the_samples(tmp_path):
    agents = ["--agent", "python", "--agent", "typescript"]
    done = readproof(tmp_path, "explore", "--profile", "arkret", *agents, "--seed", 2, "--budget", 6)
    assert (done.code, "no failure in 6 histories" in done.output) == (0, True), done.output


@pytest.mark.parametrize(
    ("feature", "mark"),
    [
        ("circles", "control: circle"),
        ("threads", "replies_to"),
        ("policy", "submit: "),
        ("errors", "rewrite: "),
        ("memberships", "control: remove"),
        ("reconnects", "do: drop"),
        ("restarts", "do: restart"),
    ],
)
def test_a_feature_can_be_left_out(feature, mark):
    assert [mark in Histories("arkret", 1, each).text(8) for each in ([], [feature])] == [True, False]


def test_the_model_judges_a_client_that_polls_after_it_has_resumed(tmp_path):
    steps = [
        "{as: phone, do: disconnect}",
        "{as: laptop, advance: $hello}",
        "{as: phone, do: connect}",
        "{as: phone, frame: {request: account.stream.subscribe, where: {params: {catchup: 'false'}}}}",
        "{as: phone, call: read.state, params: $chat.cursor}",
    ]
    text = STAGE.replace("{phone: alice}", "{phone: alice, laptop: {user: alice, agent: wire}}")
    cases = write(tmp_path / "mine.yaml", text + "".join(f"      - {each}\n" for each in steps))
    polling = "polls-by-the-real-clock"
    agents = [faulty("good", polling), faulty("bad", polling, "cursor-updates-are-ignored")]
    done = readproof(tmp_path, "run", cases, "--keep-going", *(f"--agent={each}" for each in agents))
    assert done.statuses["mine[good]"] == "passed", done.output
    assert "has not the cursor that wins" in done.results["arkret/sdk/mine[bad]"]["reason"]
