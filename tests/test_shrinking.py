"""The shrinker, on a made-up SDK whose failures are scripted."""

from contextlib import closing
from dataclasses import replace
from itertools import cycle

from readproof.catalogue.lineups import with_lineup
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.runs.known.causes import KnownCause
from readproof.search.case_files import case_from
from readproof.search.control import Control
from readproof.search.shrinking import Failure, shrink

DROP, ONLINE = ({"as": "phone", "do": action} for action in ("drop", "online"))
QUERY = {"as": "phone", "call": "message.read_state"}
SETTLE = {"settle": True}
FINDING = Finding("must", 1, 1, "phone", "sdk", "call", (Mismatch("", "wrong"),))


def shrunk(steps, fails):
    """`fails` gets the kinds of a case's steps."""

    def result(instance):
        passed = Result.of(instance, Status.PASSED)
        failed = replace(passed, status=Status.FAILED, findings=(FINDING,))
        return failed if fails([step.verb for step in instance.case.steps]) else passed

    source = {"id": "a", "title": "A", "phase": "e2e", "devices": {"phone": "alice"}, "steps": steps}
    first = result(with_lineup(case_from("aun", source), ("sdk",)))
    return shrink(Failure("aun", source, first), lambda instances, _: list(map(result, instances)), 1)


def test_only_the_steps_that_the_failure_needs_are_kept():
    found = shrunk([DROP, ONLINE, SETTLE, QUERY, DROP, ONLINE], lambda kinds: "call" in kinds)
    assert (found.source["steps"], found.repeats) == ([QUERY], 10)


def test_a_race_gets_the_wait_that_makes_it_fail_every_time():
    chance = cycle([True, False])

    def fails(kinds):
        order = " ".join(kinds)
        return kinds.count("call") == 2 and ("call settle call" in order or next(chance))

    found = shrunk([DROP, ONLINE, QUERY, QUERY], fails)
    assert (found.source["steps"], found.repeats) == ([QUERY, SETTLE, QUERY], 10)


def test_a_race_that_no_wait_steadies_states_its_rate():
    chance = cycle([True, False])
    found = shrunk([DROP, ONLINE, QUERY], lambda kinds: "call" in kinds and next(chance))
    assert (found.source["steps"], found.rate) == ([QUERY], "it failed again in 5 of 10 runs")


def test_a_rare_race_is_shrunk_too():
    chance = cycle([True, *[False] * 8])
    found = shrunk([*[DROP, ONLINE] * 10, QUERY], lambda kinds: "call" in kinds and next(chance))
    assert found.source["steps"] == [QUERY]


def test_a_cause_inside_a_hold_does_not_excuse_the_same_step_behind_it():
    hold, release = (
        {"as": "phone", "hold": {"event": "message.read_changed"}, "name": "slow"},
        {"release": "slow"},
    )
    found = shrunk([hold, QUERY, release, DROP, ONLINE], lambda kinds: {"hold", "call"} <= set(kinds))
    inside, behind = (
        case_from("aun", {**found.source, "steps": steps})
        for steps in ([hold, DROP, ONLINE, QUERY, release], [hold, DROP, ONLINE, release, QUERY])
    )
    cause = KnownCause.of(case_from("aun", found.source), found.result)
    assert (cause.explains(inside, found.result), cause.explains(behind, found.result)) == (True, False)


def test_a_step_stays_if_correct_software_fails_without_it():
    leave, silence = {"as": "phone", "do": "disconnect"}, {"as": "phone", "outage": "handshake", "at_most": 0}
    source = {"id": "a", "title": "A", "phase": "e2e", "devices": {"phone": "alice"}}
    with closing(Control()) as control:
        alone = control.run(with_lineup(case_from("aun", {**source, "steps": [silence]}), ("sdk",)), 1)
    assert "tried to connect more than 0 times" in alone.reason

    def never_stays_away(instances, _):
        return [
            alone if each.case.steps[-1].verb == "outage" else replace(alone, findings=())
            for each in instances
        ]

    found = shrink(Failure("aun", {**source, "steps": [QUERY, leave, silence]}, alone), never_stays_away, 1)
    assert found.source["steps"] == [leave, silence]
