"""The scheduler, with made-up results and no agent."""

import asyncio
import itertools
import random
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outcomes import failed, passed
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import PHASES
from readproof.engine.results import Result, Status
from readproof.engine.server import Isolation
from readproof.runs.outcome.basic_steps import NOT_BASIC, basic_rank
from readproof.runs.scheduling import width
from readproof.runs.scheduling.job import Job
from readproof.runs.scheduling.runner import Runner
from readproof.runs.scheduling.scheduler import Obstacles, Scheduler
from readproof.runs.scheduling.worker import Attempt


@cache
def catalogue():
    """The basic cases and a few of each phase, for two agents."""
    runs = [
        run for case in built_in_cases() if case.profile == "aun" for run in instances_of(case, ["a", "b"])
    ]
    others = [[run for run in runs if run.case.phase == phase][-6:] for phase in PHASES]
    return [run for run in runs if basic_rank(run) != NOT_BASIC] + [run for each in others for run in each]


def made_up(instance, seed):
    kind = random.Random(f"{seed}{instance.id}").choices("pfe", [8, 1, seed % 8])[0]
    if kind == "p" or not instance.sdks:
        return passed(instance)
    if kind == "f":
        return replace(failed(instance, "wrong", step=2), blamed=instance.sdks[0])
    return replace(Result.of(instance, Status.ERROR, "crashed"), blamed=instance.sdks[0])


def isolation_of(instance):
    return Isolation(max(len(instance.id) % 12 - 7, 0))


def simulate(instances, seed, keep_going, at_once=1, timing=None):
    """Cases end in the order that `timing` draws. Returns what was reported."""
    scheduler, running, reported = Scheduler(instances, Obstacles(), keep_going, isolation_of), [], []
    listening = set()
    while True:
        reported += [(result.id, result.status, result.reason) for _, result in scheduler.settle()]
        if scheduler.is_over:
            return reported
        while len(running) - len(listening) < at_once and (turn := scheduler.next_turn()) is not None:
            scheduler.start()
            running.append(turn)
            together = [scheduler.order[each] for each in running if each not in listening]
            assert len({each.case.phase for each in together}) == 1
            assert len(together) == 1 or not any(map(isolation_of, together))
            if isolation_of(scheduler.order[turn]) >= Isolation.CUTTING:
                assert all(isolation_of(scheduler.order[each]) >= Isolation.LASTING for each in listening)
        running.remove(turn := timing.choice(running) if timing else running[0])
        chance = timing.random() if timing and turn not in listening else 1
        if chance < 0.1:
            scheduler.put_back(turn)
        elif chance < 0.5:
            scheduler.listen(turn)
            listening.add(turn)
            running.append(turn)
        else:
            listening.discard(turn)
            scheduler.finish(turn, made_up(scheduler.order[turn], seed))


@given(st.integers(0, 10**6), st.integers(2, 16), st.booleans())
def test_the_results_do_not_depend_on_how_many_cases_overlap_or_on_which_ends_first(
    seed, at_once, keep_going
):
    timing = random.Random(seed)
    selection = [each for each in catalogue() if timing.random() < 0.8]
    one_by_one = simulate(selection, seed, keep_going)
    assert simulate(selection, seed, keep_going, at_once, timing) == one_by_one
    if keep_going:
        assert sorted(name for name, *_ in one_by_one) == sorted(each.id for each in selection)
    else:
        assert not any(status.fails_the_run for _, status, _ in one_by_one[:-1])


class MadeUpWorker:
    """Each case takes a drawn number of turns of the event loop."""

    def __init__(self, seed, timing):
        self.seed, self.timing, self.busy = seed, timing, set()

    async def attempt(self, number, instance):
        assert number not in self.busy
        self.busy.add(number)
        for _ in range(self.timing.randrange(12)):
            await asyncio.sleep(0)
        self.busy.remove(number)
        return Attempt(instance, made_up(instance, self.seed))

    async def end_agents(self, names):
        assert not self.busy


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans())
def test_the_results_do_not_depend_on_the_number_of_workers(seed, keep_going):
    def reported(workers, overlaps):
        hosts, taken = [MadeUpWorker(seed, random.Random(seed + each)) for each in range(workers)], []
        with asyncio.Runner() as loop:
            runner = Runner(Job(agents=()), {}, hosts, loop, overlaps=overlaps)
            runner.run(catalogue(), lambda attempt: taken.append(attempt.result), keep_going)
        return taken

    assert reported(1, overlaps=False) == reported(1, overlaps=True) == reported(5, overlaps=True)


@pytest.mark.parametrize(
    ("fails", "status"),
    [
        (lambda count, running: count % 10 == 1, Status.FAILED),
        (lambda count, running: count == 1, Status.FAILED),
        (lambda count, running: running > 1, Status.PASSED),
        (lambda count, running: running > 5, Status.PASSED),
    ],
    ids=["now-and-then", "once", "shares-a-file", "starves-in-a-crowd"],
)
def test_a_failure_is_dropped_only_if_overlap_causes_it(fails, status):
    counter, running, taken = itertools.count(), set(), []
    instance = instances_of(catalogue()[0].case, ["a"])[0]

    class Worker:
        async def attempt(self, number, instance):
            running.add(self)
            await asyncio.sleep(0)
            is_bad = fails(next(counter), len(running))
            await asyncio.sleep(0)
            running.remove(self)
            return Attempt(instance, failed(instance) if is_bad else passed(instance))

        async def end_agents(self, names):
            pass

    with asyncio.Runner() as loop:
        runner = Runner(Job(agents=()), {}, [Worker() for _ in range(6)], loop)
        runner.run([instance] * 6, lambda attempt: taken.append(attempt.result.status))
    assert taken[:2] == [Status.PASSED, status]


def test_a_result_behind_a_slow_case_is_saved_while_it_waits():
    slow, quick = catalogue()[:2]
    saved, taken = asyncio.Event(), []

    class Worker:
        async def attempt(self, number, instance):
            if instance is slow:
                await asyncio.wait_for(saved.wait(), 60)
            return Attempt(instance, passed(instance))

    with asyncio.Runner() as loop:
        runner = Runner(Job(agents=()), {}, [Worker(), Worker()], loop)
        runner.run([slow, quick], lambda attempt: taken.append(attempt.instance), hold=lambda _: saved.set())
    assert taken == [slow, quick]


def test_a_case_that_listens_frees_its_lane_and_only_its_final_result_is_seen():
    first, second = catalogue()[0], catalogue()[-1]
    has_gone_on, seen = asyncio.Event(), []

    class Worker:
        async def attempt(self, number, instance):
            if instance is second:
                has_gone_on.set()
            return Attempt(instance, passed(instance), listener="ticket" * (instance is first))

        async def hear_out(self, attempt):
            await asyncio.wait_for(has_gone_on.wait(), 60)
            return Attempt(first, failed(first))

    with asyncio.Runner() as loop:
        runner = Runner(Job(agents=()), {}, [Worker()], loop, overlaps=False)
        runner.run([first, second], seen.append, hold=seen.append)
    assert [each.result.status for each in seen if each.instance is first] == [Status.FAILED]


def test_the_made_up_results_reach_each_reason_not_to_run():
    reasons = " ".join(reason for seed in range(8) for *_, reason in simulate(catalogue(), seed, True))
    assert "fails the basic case" in reasons
    assert "gave up on agent" in reasons


def test_a_basic_case_goes_first_however_the_cases_are_shuffled():
    order = Scheduler(catalogue()[::-1], Obstacles(), keep_going=True).order
    assert [each.case.id for each in order[:4:2]] == ["challenge-arrives", "login-earns-a-token"]


@pytest.mark.parametrize(("idle", "waits", "cases"), [(2, True, 8), (2, False, 1), (0, True, 3)])
def test_more_cases_overlap_only_while_a_core_is_idle(monkeypatch, idle, waits, cases):
    clock, idle_cores = iter(range(1000)), [idle]
    monkeypatch.setattr(width, "usable_cores", lambda: 2)
    monkeypatch.setattr(width, "time", SimpleNamespace(monotonic=clock.__next__, process_time=lambda: 0))
    monkeypatch.setattr(width.CpuMeter, "idle_cores", lambda _: idle_cores[0])
    made = width.Width(workers=1)
    for _ in range(20):
        made.adjust(waits)
    assert made.cases == cases
    idle_cores[0] = 0
    for _ in range(20):
        made.adjust(waits)
    assert made.cases == min(cases, 3)
