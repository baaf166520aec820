"""What a pytest process needs to run cases, and how the CLI hands that to xdist's workers."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.specs import AgentSpec
from readproof.catalogue.model import CaseInstance
from readproof.engine.case_runner import StepWatcher, unwatched
from readproof.engine.results import Result, Status
from readproof.engine.worker import Settings, Worker
from readproof.profiles import start_profile
from readproof.runs.agent_set import AgentInfo
from readproof.runs.basic_steps import Blocker, Blockers
from readproof.runs.environment import LOOPBACK, AgentEnvironment
from readproof.runs.known import KnownFailures
from readproof.values import printable


@dataclass(frozen=True, kw_only=True)
class Job:
    """Plain data, so that it can be written to a file."""

    agents: tuple[AgentInfo, ...]
    specs: tuple[str, ...] = ()
    """What --agent was given. Unlike `agents`, these may hold secrets."""
    paths: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    timeout_scale: float = 1.0
    logs: str = ""
    allure: str = ""
    """The folder for Allure results, if they are wanted."""
    environment: AgentEnvironment = LOOPBACK
    blockers: tuple[Blocker, ...] = ()
    """The failed basic steps among the reused results."""
    has_verdict: bool = False
    """False in a project's own pytest, where only each test's outcome can tell of a gap."""
    instance_ids: tuple[str, ...] = ()
    phase_barrier: str = ""
    """The folder in which workers wait for each phase to begin."""


class WorkerFactory:
    def __init__(
        self,
        job: Job,
        specs: Mapping[str, AgentSpec],
        on_failure: Callable[[Result], Awaitable[None]] | None = None,
    ) -> None:
        self.job = job
        self._specs = specs
        self._known = KnownFailures(specs.values(), [Path(path) for path in job.known_failures])
        self._blockers = Blockers(job.blockers, Path(job.phase_barrier) if job.phase_barrier else None)
        self._on_failure = on_failure
        self._worker: Worker | None = None

    def run(self, instance: CaseInstance, watch: StepWatcher = unwatched) -> Result:
        if reason := self._blockers.reason_not_to_run(instance):
            return Result.of(instance, Status.NOT_RUN, reason)
        result = self.worker().run(instance, watch)
        self._blockers.note(result)
        return result

    def worker(self) -> Worker:
        self._worker = self._worker or self._start()
        return self._worker

    def _start(self) -> Worker:
        images = {agent.name: agent.image for agent in self.job.agents}
        launchers, hosting = self.job.environment.for_worker(self._specs, images)
        settings = Settings(
            hosting=hosting,
            timeout_scale=self.job.timeout_scale,
            logs=Path(self.job.logs) if self.job.logs else None,
            keep_evidence=bool(self.job.allure),
            excuse=self._known.judge,
            on_failure=self._on_failure,
            announce=_announce,
        )
        return Worker(launchers, start_profile, settings)

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def _announce(line: str) -> None:
    """Only stderr reaches the terminal from xdist's workers. The line replaces the progress bar there."""
    sys.stderr.write(("\r\x1b[K" if sys.stderr.isatty() else "") + f"{printable(line)}\n")
