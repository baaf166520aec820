"""The legal variations of the server, and what keeps the harness from blaming one."""

import asyncio

import pytest

from readproof.engine.results import Status
from readproof.engine.server import ServerError
from readproof.errors import UsageError
from readproof.faults import server_variations
from readproof.faults.library import library
from readproof.faults.server_variations import try_variation, variations_named
from readproof.faults.trials import runs_of, worker, written_cases
from readproof.profiles.aun.rate_limits import patiently
from serving import served
from support import case, faulty, readproof, write, write_cases

UNSIGNING = """
from aun_client.login import Identity
from grafting import graft

graft("aun", "unsigned", Identity.signed, lambda _, self, method, params: params)
"""


def names(*given):
    return [each.name for each in variations_named(given)]


def first_run(name):
    return runs_of(written_cases()[name][0])[0]


def test_all_leaves_out_rivals_and_what_goes_against_advice():
    assert {"signed-changes", "orders-in-seconds"} <= set(names("all"))
    assert not {"all", "orders-in-nanoseconds", "reporter-gets-no-event"} & set(names("all"))


def test_a_named_variation_takes_its_rivals_place_in_all():
    changed = set(names("all")) ^ set(names("ALL", " orders-in-nanoseconds,reporter-gets-no-event"))
    assert changed == {"orders-in-seconds", "orders-in-nanoseconds", "reporter-gets-no-event"}


def test_rivals_are_refused():
    with pytest.raises(UsageError, match="do not fit together"):
        names("orders-tie-for-16-ms", "orders-in-nanoseconds")


@pytest.mark.parametrize("name", ["signed-change", "slow-dispatch", ""])
def test_an_unknown_name_is_refused_with_the_known_ones(name):
    with pytest.raises(UsageError) as refusal:
        names(name)
    assert all(each in refusal.value.hint for each in [*names("all"), "orders-in-nanoseconds"])


@pytest.mark.parametrize(
    ("variation", "name"),
    [
        ("signed-changes", "access-follows-membership"),
        ("signed-changes", "group-abroad-is-read-through-home"),
        ("rate-limits", "success-waits-for-storage"),
        ("target-needs-a-prekey", "target-is-never-widened"),
        ("ten-devices-at-most", "twelve-devices-take-turns"),
        ("notice-is-message-received", "hint-names-no-sender"),
        ("orders-in-seconds", "answer-follows-each-advance"),
        ("orders-tie-for-16-ms", "id-plays-no-part"),
        ("orders-in-nanoseconds", "event-overtakes-the-answer"),
        ("query-leaves-out-a-lost-domain", "partitions-spare-the-home-groups"),
    ],
)
def test_a_correct_server_passes(variation, name):
    result = worker().run(first_run(name), library()[variation], 3)
    assert result.status is Status.PASSED, result.reason


def test_a_warning_is_a_false_alarm_unless_the_variation_goes_against_advice(monkeypatch):
    monkeypatch.setattr(server_variations, "_runs", lambda *_: [first_run("lone-entry-is-repeated")])
    name = "lone-state-is-not-repeated"
    assert try_variation(name, 0, 1, False, 3) == []
    monkeypatch.setattr(library()[name], "warns_of", "")
    assert [alarm.case for alarm in try_variation(name, 0, 1, False, 3)] == ["lone-entry-is-repeated"]


def test_only_a_refusal_for_the_rate_is_asked_again():
    limited, failed = (
        {"error": {"code": -32603, "message": text}} for text in ("频率限制超限", "no such AID")
    )
    answers = [limited, ServerError("x", "answered the WebSocket upgrade with HTTP 429"), failed, {}]

    async def ask():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    assert asyncio.run(patiently(ask)) == failed


def test_a_served_server_with_every_variation_passes(tmp_path):
    cases = (
        "(furthest-report-wins or id-plays-no-part or anonymous-calls or targeted-report-is-private) and p2p"
    )
    with served(tmp_path, "--variation", "all") as server:
        done = readproof(tmp_path, "run", "-m", "server", "-k", cases, "--timeout-scale", "3", *server.urls)
    assert (done.code, "6 passed" in done.output) == (0, True), done.output


def test_an_sdk_that_does_not_sign_is_blamed_and_the_server_is_not(tmp_path):
    cases = write_cases(
        tmp_path / "cases.yaml",
        case("adds", {"as": "phone", "group": "team", "members": ["bob"]}, users={"bob": {}}),
    )
    unsigning = write(tmp_path / "unsigning/bugs.py", UNSIGNING).parent / "unsigned"
    with served(tmp_path, "--variation", "signed-changes") as server:
        done = readproof(tmp_path, "run", cases, "--agent", faulty("old", str(unsigning)), *server.urls)
    assert [(each["status"], each["blamed"]) for each in done.results.values()] == [("failed", "old")]
