"""What a pytest process needs to run cases, and how the CLI hands that to xdist's workers."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.specs import AgentSpec
from readproof.catalogue.model import Run
from readproof.engine.playing import StepWatcher, unwatched
from readproof.engine.results import Result
from readproof.engine.worker import Settings, Worker
from readproof.profiles import start_site
from readproof.runs.known import KnownFailures
from readproof.runs.roster import AgentInfo
from readproof.runs.venue import LOOPBACK, Venue


@dataclass(frozen=True, kw_only=True)
class Job:
    """Plain data, so that it can be written to a file."""

    agents: tuple[AgentInfo, ...]
    paths: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    timeout_scale: float = 1.0
    logs: str = ""
    allure: str = ""
    """The folder for Allure results, if they are wanted."""
    venue: Venue = LOOPBACK
    run_ids: tuple[str, ...] = ()
    turnstiles: str = ""
    """The folder in which workers wait for each phase to begin."""


class Bench:
    def __init__(
        self,
        job: Job,
        specs: Mapping[str, AgentSpec],
        on_failure: Callable[[Result], Awaitable[None]] | None = None,
    ) -> None:
        self.job = job
        self._specs = specs
        self._known = KnownFailures(specs.values(), [Path(path) for path in job.known_failures])
        self._on_failure = on_failure
        self._worker: Worker | None = None

    def run(self, run: Run, watch: StepWatcher = unwatched) -> Result:
        return self.worker().run(run, watch)

    def worker(self) -> Worker:
        self._worker = self._worker or self._start()
        return self._worker

    def _start(self) -> Worker:
        images = {agent.name: agent.image for agent in self.job.agents}
        launchers, hosting = self.job.venue.for_worker(self._specs, images)
        settings = Settings(
            hosting=hosting,
            timeout_scale=self.job.timeout_scale,
            logs=Path(self.job.logs) if self.job.logs else None,
            keep_evidence=bool(self.job.allure),
            excuse=self._known.judge,
            on_failure=self._on_failure,
        )
        return Worker(launchers, start_site, settings)

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()
