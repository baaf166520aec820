"""`readproof sweep`: its points, its findings, and what it shares with `run`."""

from unittest.mock import ANY

import pytest

from readproof.catalogue.loading import load_cases
from readproof.runs.traces import read_trace
from serving import served
from support import PASSING_STEP, case, faulty, readproof, write_cases

DEVICES = {"phone": "alice", "sender": {"user": "bob", "agent": "wire"}}
SEND = {"as": "sender", "send": {"to": "alice"}}
HEARD = {"as": "phone", "event": "message.received"}
RACY = faulty("racy", "notice-during-a-pull-is-ignored")


def sweep(folder, *flags):
    cases = write_cases(folder / "mine.yaml", case("mine", SEND, HEARD, devices=DEVICES))
    return readproof(folder, "sweep", cases, "--timeout-scale", 0.2, *flags)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("found"), "--agent", RACY, "--record-failures", "known.yaml")


def test_the_case_passes_undisturbed_and_the_sweep_fails_it(found):
    assert (found.code, found.statuses["mine[racy]"]) == (1, "passed")
    assert found.statuses["mine.1.message-v2-pull-response.message[racy]"] == "failed"
    points = len(found.statuses) - 1
    assert f"points: {points} planned, {points} tried, 0 not reached" in found.output


def test_each_cause_is_told_once_and_is_a_short_case_that_fails_again(found):
    files = sorted((found.folder / "reports" / "found").iterdir())
    causes = {each["cause"] for each in found.results.values() if each["status"] in ("failed", "warned")}
    assert causes == {file.stem for file in files}
    histories = (found.folder / "reports" / "traces").iterdir()
    assert {read_trace(path).result.case for path in histories} == causes
    assert (
        found.output.count("\n  rerun ")
        == len(files)
        < sum(bool(each["cause"]) for each in found.results.values())
    )
    assert all(len(each.steps) <= 15 for each in load_cases(files))
    flags = ["--keep-going", "--timeout-scale", 0.2, "--out", "again"]
    assert readproof(found.folder, "run", *files, "--agent", RACY, *flags).code == 1
    assert readproof(found.folder, "run", *files, "--agent", "python", *flags).code == 0


def test_a_known_cause_excuses_all_its_points_and_no_other_bug(found, tmp_path):
    known = found.folder / "known.yaml"
    assert "case:" not in known.read_text()
    done = sweep(tmp_path, "--agent", RACY, "--known-failures", known)
    expected = {name: "passed" if each == "passed" else "known" for name, each in found.statuses.items()}
    # Here nothing is held, so chance decides whether the next notice comes during this SDK's retry.
    racing = {"mine.1.message-v2-ack-response.passing-error[racy]": ANY}
    assert (done.code, done.statuses) == (0, expected | racing), done.output
    other = faulty("racy", "failed-ack-rewinds-the-cursor")
    assert sweep(tmp_path, "--agent", other, "--known-failures", known).code == 1


def test_a_sweep_resumes_and_tries_pairs_within_its_budget(tmp_path):
    first = sweep(tmp_path, "--agent", "python", "-n", 2)
    points = set(first.results)
    assert (first.code, set(first.statuses.values())) == (0, {"passed"}), first.output
    second = sweep(tmp_path, "--agent", "python", "--resume", "--depth", 2, "--budget", 6)
    assert {name for name, result in second.results.items() if result["reused"]} == points
    assert (second.code, len(second.results)) == (0, len(points) + 1)
    assert f"points: {len(points) - 1 + 6} planned" in second.output


def test_an_sdk_may_keep_a_call_until_it_is_back(tmp_path):
    cases = write_cases(tmp_path / "asks.yaml", case("asks", PASSING_STEP))
    keeps = faulty("keeps", "calls-wait-for-the-next-connection")
    done = readproof(tmp_path, "sweep", cases, "--agent", keeps, "--timeout-scale", 0.2)
    for move in ("drop", "disconnect", "server-restarts"):
        assert done.statuses[f"asks.1.message-read_state-response.{move}[keeps]"] == "passed", done.output


def test_shards_merge_into_one_sweep(tmp_path):
    flags = ["--agent", "python", "--profile", "aun", "-k", "sibling-reads"]
    for shard in (1, 2):
        assert readproof(tmp_path, "sweep", *flags, "--shard", f"{shard}/2", "--out", shard).code == 0
    merged = readproof(tmp_path, "merge", 1, 2).statuses
    assert {name.split(".")[1].partition("[")[0] for name in merged} == {"p2p", "group"}
    assert (set(merged.values()), len(merged) > 2) == ({"passed"}, True)


def test_a_users_server_is_swept(tmp_path):
    with served(tmp_path, "--event-delay", 10) as server:
        done = readproof(tmp_path, "sweep", *server.urls, "--agent", "python", "-k", "sibling-reads.p2p")
    assert (done.code, set(done.statuses.values())) == (0, {"passed"}), done.output


def test_a_case_with_no_sdk_is_refused(tmp_path):
    cases = write_cases(
        tmp_path / "raw.yaml", case("raw", SEND, devices={"phone": "alice", "sender": "bob"}, agent="wire")
    )
    done = readproof(tmp_path, "sweep", cases, "--agent", "python")
    assert (done.code, "no case has an SDK" in done.output) == (2, True)


def test_an_sdk_of_one_profile_is_not_held_to_the_others_scenarios(tmp_path):
    done = readproof(tmp_path, "sweep", "--agent", "go", "-k", "payload.p2p.unicode")
    assert (done.code, "was skipped" in done.output) == (0, False), done.output
