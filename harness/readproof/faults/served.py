"""Trying a server's fault as a user's server would show it: in another process, with late events."""

import asyncio
import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

from readproof.agents.specs import PARTNER, parse_specs
from readproof.catalogue.model import Case, CaseInstance
from readproof.deployments.model import Deployment, Gateway
from readproof.deployments.reading import DEFAULT_DOMAINS, hook_names
from readproof.engine.results import Status
from readproof.faults.library import library
from readproof.faults.trials import (
    ENCRYPTING_AGENT,
    can_tell,
    is_kill,
    runs_of,
    try_graft,
    worker_pool,
    written_cases,
)
from readproof.faults.worker import GraftingWorker
from readproof.profiles import server_under_test
from readproof.profiles.aun.needs import hooks_of, why_reference_only
from readproof.profiles.aun.standalone import StandaloneServer, hook_command

EVENT_DELAY_MS = 1000
_TIMEOUT_SCALE = 0.4
_TRIALS_FOR_A_WORKER = 8
"""A trial mostly waits for events, so several share a core."""
_passing: set[str] = set()


@dataclass(frozen=True)
class ServedTrial:
    fault: str
    in_process: str = ""
    """A case that can run against a user's server, and kills it in the reference."""
    needs_hooks: bool = False
    killer: str = ""
    """The case that failed, and blamed the server."""


def try_served(faults: Sequence[str], workers: int, scale: float) -> Iterator[ServedTrial]:
    """A fault that falls to a case without hooks has to fall to one on the served reference too."""
    with (
        worker_pool(workers) as processes,
        ThreadPoolExecutor(workers * _TRIALS_FOR_A_WORKER) as threads,
    ):

        def try_one(fault: str) -> ServedTrial:
            return _try_on_server(processes.submit(_try_in_process, fault, scale).result(), scale)

        yield from threads.map(try_one, faults)


def _cases_for(fault: str, needs_hooks: bool) -> list[Case]:
    rows = (row for each in written_cases().values() for row in each if can_tell(library()[fault], row))
    return [row for row in rows if not why_reference_only(row) and bool(hooks_of(row)) == needs_hooks]


def _try_in_process(fault: str, scale: float) -> ServedTrial:
    for needs_hooks in (False, True):
        names = list(dict.fromkeys(row.base_id for row in _cases_for(fault, needs_hooks)))
        if killers := [trial.case for trial in try_graft(fault, names, True, scale) if trial.hit]:
            return ServedTrial(fault, killers[0], needs_hooks)
    return ServedTrial(fault)


def _try_on_server(trial: ServedTrial, scale: float) -> ServedTrial:
    if not trial.in_process:
        return trial
    cases = sorted(
        _cases_for(trial.fault, trial.needs_hooks), key=lambda row: row.base_id != trial.in_process
    )
    with _worker_on_server(trial.fault, scale) as worker:
        for instance in (instance for case in cases for instance in runs_of(case)):
            result = worker.run(instance, None, scale * _TIMEOUT_SCALE)
            if result.blames_server and is_kill(library()[trial.fault], result) and _passes(instance, scale):
                return replace(trial, killer=instance.case.base_id)
    return trial


def _passes(instance: CaseInstance, scale: float) -> bool:
    """Whether the run passes on a server that is as late, and has no fault."""
    if instance.id not in _passing:
        with _worker_on_server("", scale) as control:
            if control.run(instance, None, scale).status is Status.PASSED:
                _passing.add(instance.id)
    return instance.id in _passing


@contextmanager
def _worker_on_server(fault: str, scale: float) -> Iterator[GraftingWorker]:
    launchers = {spec.name: spec.launcher for spec in parse_specs([PARTNER, ENCRYPTING_AGENT])}
    with (
        _serving(fault) as deployment,
        closing(GraftingWorker(launchers, server_under_test(deployment, scale))) as worker,
    ):
        yield worker


@contextmanager
def _serving(fault: str) -> Iterator[Deployment]:
    # A fork server imports all this once, and not for each fault.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    multiprocessing.set_forkserver_preload([__name__])
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(fault, theirs))  # type: ignore[attr-defined]
    process.start()
    theirs.close()
    try:
        gateways, control_port = ours.recv()
        yield Deployment(
            name="served",
            gateways=tuple(Gateway(*each) for each in gateways.items()),
            hooks={name: (sys.executable, *hook_command(control_port, name)) for name in hook_names()},
        )
    finally:
        process.kill()
        process.join()


def _serve(fault: str, pipe: Connection) -> None:
    async def listen() -> None:
        server = StandaloneServer(DEFAULT_DOMAINS, None, EVENT_DELAY_MS)
        pipe.send((await server.start(0, None), await server.take_controls()))
        await asyncio.to_thread(pipe.poll, None)  # It returns when the other process has gone.

    with library()[fault].applied() if fault else nullcontext():
        asyncio.run(listen())
