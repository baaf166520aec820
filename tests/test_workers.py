"""The workers of `-n`, when something happens while one of them is starting or ending."""

import asyncio
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

from in_process import load
from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import with_lineup
from readproof.plugin.background import BackgroundSession
from readproof.runs.scheduling.job import Job
from support import is_running, scripted_agent

INSTANCE = with_lineup(load("{as: phone, call: message.read_state}"), ("scripted",))


class Meddled(BackgroundSession):
    """Calls `act` after xdist has started a process, and before that process has its input."""

    def __init__(self, folder, act):
        super().__init__(Job(agents=(), specs=(parse_spec(str(scripted_agent(folder))).text,)), 2)
        self.act, self.pids = act, []

    @pytest.hookimpl(specname="pytest_configure_node", optionalhook=True, trylast=True)
    def pytest_meddle(self, node):
        self.pids.append(node.gateway._rinfo().pid)
        self.act(self)


async def statuses(session):
    attempts = await asyncio.gather(*(worker.attempt(0, INSTANCE) for worker in session.workers))
    return [attempt.result.status for attempt in attempts]


def test_a_case_for_a_worker_that_is_starting_is_not_lost(tmp_path):
    asked = []

    def ask(session):
        asked.append(loop.create_task(session.workers[len(asked)].attempt(0, INSTANCE)))
        loop.run_until_complete(asyncio.sleep(0))

    with closing(asyncio.new_event_loop()) as loop, Meddled(tmp_path, ask):
        assert [loop.run_until_complete(each).result.status for each in asked] == ["passed", "passed"]


def test_a_worker_that_is_starting_when_the_run_ends_exits(tmp_path):
    with Meddled(tmp_path, BackgroundSession._disconnect) as session:
        assert asyncio.run(statuses(session)) == ["error", "error"]
    assert not any(map(is_running, session.pids))


@pytest.mark.parametrize("victim", [0, 1])
def test_a_worker_that_dies_while_starting_is_replaced(tmp_path, victim):
    def freeze(session):
        if len(session.pids) == victim + 1:
            os.kill(session.pids[victim], signal.SIGSTOP)

    with Meddled(tmp_path, freeze) as session:
        os.kill(session.pids[victim], signal.SIGKILL)
        assert asyncio.run(statuses(session)) == ["passed", "passed"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_for_the_whole_run_does_not_end_a_worker_that_is_starting(tmp_path, name):
    def send(session):
        if len(session.pids) == 1:
            os.kill(session.pids[0], getattr(signal, name))

    with Meddled(tmp_path, send) as session:
        assert asyncio.run(statuses(session)) == ["passed", "passed"]
        assert len(session.pids) == 2
        # What a worker starts, such as a server's hook, would inherit a blocked signal.
        assert f"SigBlk:\t{0:016}" in Path(f"/proc/{session.pids[0]}/status").read_text()


def test_a_second_interrupt_does_not_keep_the_workers_from_exiting(tmp_path):
    async def interrupt_twice(worker):
        task = asyncio.create_task(worker.attempt(0, INSTANCE))
        for _ in range(2):
            await asyncio.sleep(0)
            task.cancel()
        await asyncio.wait([task])

    with Meddled(tmp_path, lambda _: None) as session:
        asyncio.run(statuses(session))
        os.kill(session.pids[0], signal.SIGSTOP)  # So that it cannot answer between the two.
        asyncio.run(interrupt_twice(session.workers[0]))
        os.kill(session.pids[0], signal.SIGCONT)
    assert not any(map(is_running, session.pids))
