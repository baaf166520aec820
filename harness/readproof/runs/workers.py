"""What a pytest process needs to run cases, and how the CLI hands that to xdist's workers."""

import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from readproof.agents.specs import AgentSpec
from readproof.agents.started import StartedAgents
from readproof.catalogue.model import CaseInstance
from readproof.deployments.model import Deployment
from readproof.engine.case_runner import StepWatcher, unwatched
from readproof.engine.results import Result, Status
from readproof.profiles import server_under_test, start_profile
from readproof.runs.agent_set import AgentInfo
from readproof.runs.basic_steps import Blocker, Blockers
from readproof.runs.causes import is_noteworthy
from readproof.runs.environment import LOOPBACK, AgentEnvironment
from readproof.runs.known import KnownFailures
from readproof.runs.server_lock import using_server
from readproof.runs.worker import Settings, Worker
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
    deployment: Deployment | None = None
    server_flags: tuple[str, ...] = ()
    """What named the deployment on the command line."""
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
        started: StartedAgents | None = None,
    ) -> None:
        self._started = started
        self.job = job
        self._specs = specs
        self._known = KnownFailures(specs.values(), [*map(Path, job.known_failures)], job.deployment)
        self._server = server_under_test(job.deployment, job.timeout_scale) if job.deployment else None
        self._blockers = Blockers(job.blockers, Path(job.phase_barrier) if job.phase_barrier else None)
        self._on_failure = on_failure
        self._worker: Worker | None = None

    def run(self, instance: CaseInstance, watch: StepWatcher = unwatched) -> Result:
        if reason := self._blockers.reason_not_to_run(instance):
            result = Result.of(instance, Status.NOT_RUN, reason)
        else:
            with self._turn_on_server(instance):
                result = self.worker().run(instance, watch)
        if self._server:
            flags = self.job.server_flags if is_noteworthy(result) else ()
            result = replace(result, server=self._server.name, server_flags=flags)
        self._blockers.note(result)
        return result

    def expect(self, instances: Sequence[CaseInstance]) -> None:
        """Start the agents side by side, and let the worker start cases early."""
        names = {name for instance in instances for name in instance.sdks}
        self.worker().start_agents(names)
        self.worker().expect(instances, min((self._specs[name].processes for name in names), default=1))

    def _turn_on_server(self, instance: CaseInstance) -> AbstractContextManager[None]:
        if self._server and self.job.phase_barrier:
            return using_server(Path(self.job.phase_barrier), self._server.is_disturbed_by(instance.case))
        return nullcontext()

    def worker(self) -> Worker:
        self._worker = self._worker or self._start()
        return self._worker

    def _start(self) -> Worker:
        images = {agent.name: agent.image for agent in self.job.agents}
        launchers, hosting = self.job.environment.for_worker(self._specs, images)
        settings = Settings(
            hosting=hosting,
            server=self._server,
            timeout_scale=self.job.timeout_scale,
            logs=Path(self.job.logs) if self.job.logs else None,
            keep_evidence=bool(self.job.allure),
            excuse=self._known.judge,
            on_failure=self._on_failure,
            announce=_announce,
        )
        return Worker(launchers, partial(start_profile, server=self._server), settings, self._started)

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def _announce(line: str) -> None:
    """Only stderr reaches the terminal from xdist's workers. The line replaces the progress bar there."""
    sys.stderr.write(("\r\x1b[K" if sys.stderr.isatty() else "") + f"{printable(line)}\n")
