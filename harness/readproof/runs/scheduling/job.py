"""What a process needs to know in order to run cases, and the worker that it makes of that."""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from readproof.agents.specs import AgentSpec
from readproof.agents.started import StartedAgents
from readproof.deployments.model import Deployment
from readproof.engine.results import Result
from readproof.profiles import server_under_test, start_profile
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.parties.agent_set import AgentInfo
from readproof.runs.parties.environment import LOOPBACK, AgentEnvironment
from readproof.runs.scheduling.worker import Settings, Worker
from readproof.values import printable


@dataclass(frozen=True, kw_only=True)
class Job:
    """Plain data, so that it can be sent to other processes."""

    agents: tuple[AgentInfo, ...]
    specs: tuple[str, ...] = ()
    """What --agent was given. Unlike `agents`, these may hold secrets."""
    known_failures: tuple[str, ...] = ()
    timeout_scale: float = 1.0
    logs: str = ""
    traces: str = ""
    """The report folder, if histories are to be saved."""
    traces_all: bool = False
    sdk_log: bool = False
    allure: str = ""
    """The folder for Allure results, if they are wanted."""
    environment: AgentEnvironment = LOOPBACK
    deployment: Deployment | None = None
    server_flags: tuple[str, ...] = ()
    """What named the deployment on the command line."""

    @property
    def run_flags(self) -> tuple[str, ...]:
        """The flags that make another run wait and log as this one does."""
        scale = ("--timeout-scale", f"{self.timeout_scale:g}") if self.timeout_scale != 1 else ()
        return (*scale, *["--sdk-log"] * self.sdk_log)


def start_worker(
    job: Job,
    specs: dict[str, AgentSpec],
    on_failure: Callable[[Result], Awaitable[None]] | None = None,
    started: StartedAgents | None = None,
) -> Worker:
    server = server_under_test(job.deployment, job.timeout_scale) if job.deployment else None
    known = KnownFailures(specs.values(), [*map(Path, job.known_failures)], job.deployment, job.agents)
    launchers, hosting = job.environment.for_worker(specs, {agent.name: agent.image for agent in job.agents})
    settings = Settings(
        hosting=hosting,
        server=server,
        timeout_scale=job.timeout_scale,
        logs=Path(job.logs) if job.logs else None,
        traces=Path(job.traces) if job.traces else None,
        traces_all=job.traces_all,
        sdk_log=job.sdk_log,
        keep_evidence=bool(job.allure),
        excuse=known.judge,
        on_failure=on_failure,
        announce=announce,
    )
    return Worker(launchers, partial(start_profile, server=server), settings, started)


def announce(line: str) -> None:
    """Writes a line over the progress bar. Only stderr reaches the terminal from xdist's workers."""
    sys.stderr.write(("\r\x1b[K" if sys.stderr.isatty() else "") + f"{printable(line)}\n")
