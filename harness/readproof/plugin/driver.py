"""How the CLI drives pytest for `-n` and `--allure`: in a session that no setting of the user's touches."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unittest import mock

import msgspec
import pytest

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.errors import BrokenError, ReadproofError
from readproof.plugin.items import RESULT_PROPERTY, CaseSupplier, node_id
from readproof.runs.phase_barrier import PhaseBarrier
from readproof.runs.stopping import StopRule
from readproof.runs.workers import WorkerFactory

_UNUSED_PLUGINS = (
    "terminal",
    "capture",
    "cacheprovider",
    "logging",
    "faulthandler",
    "unraisableexception",
    "threadexception",
    "junitxml",
    "doctest",
    "warnings",
    "subtests",
)
_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


class Driver:
    """Runs cases in order, and hands over each result as it finishes."""

    def __init__(
        self, factory: WorkerFactory, on_result: Callable[[Result], None], rule: StopRule, workers: int
    ) -> None:
        self._factory = factory
        self._on_result = on_result
        self._rule = rule
        self._workers = workers
        self._instances: dict[str, CaseInstance] = {}
        self._error: BaseException | None = None
        self._phase_barrier: PhaseBarrier | None = None

    def run(self, instances: Sequence[CaseInstance]) -> None:
        """Raises `KeyboardInterrupt` if the user did."""
        self._instances = {node_id(instance): instance for instance in instances}
        with _scratch() as folder:
            if self._workers > 1:
                self._run_in_workers(folder, instances)
            elif instances:
                self._session(folder, [], [CaseSupplier(instances, self._factory)])

    def _run_in_workers(self, folder: Path, instances: Sequence[CaseInstance]) -> None:
        self._phase_barrier = PhaseBarrier(folder, (instance.case.phase for instance in instances))
        briefing = replace(
            self._factory.job,
            instance_ids=tuple(instance.id for instance in instances),
            phase_barrier=str(folder),
        )
        (job := folder / "job.json").write_bytes(msgspec.json.encode(briefing))
        arguments = ["-p", "xdist.plugin", "-p", "readproof.plugin", f"--readproof-job={job}"]
        arguments += [f"-n{min(self._workers, len(instances))}", "--dist=load", "--maxschedchunk=1"]
        # By default xdist would delete the older temporary folders of the user's own pytest.
        arguments += [f"--basetemp={folder / 'temporary'}"]
        self._session(folder, arguments if self._rule.keep_going else [*arguments, "-x"], [])

    def _session(self, folder: Path, arguments: list[str], plugins: list[object]) -> None:
        if results := self._factory.job.allure:
            arguments = [
                *arguments,
                "-p",
                "allure_pytest.plugin",
                f"--alluredir={results}",
                "--allure-no-capture",
            ]
        code = _main(folder, arguments, [*plugins, self])
        if self._error:
            raise self._error
        if code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not self._rule.stopped_by:
            raise BrokenError(f"pytest ended with {code!r}")

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._pytest = session

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if written := getattr(report, RESULT_PROPERTY, None):
            self._take(msgspec.convert(written, Result))
        elif report.failed:
            reason = f"the worker broke: {report.longreprtext.strip().splitlines()[-1]}"
            self._take(Result.of(self._instances[report.nodeid], Status.ERROR, reason))

    def _take(self, result: Result) -> None:
        try:
            self._on_result(result)
        except ReadproofError as error:
            self._error = error
            self._pytest.shouldstop = error.cause
        if self._rule.stops_after(result):
            self._pytest.shouldstop = "stopped at the first failure"
        if self._phase_barrier and (self._rule.stopped_by or self._error):
            self._phase_barrier.stop()
        elif self._phase_barrier:
            self._phase_barrier.count(result.phase)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self._error = excinfo.value
        if self._phase_barrier:
            self._phase_barrier.stop()

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._error = BrokenError(f"pytest broke: {excinfo.exconly()}")
        return True


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="readproof-") as name:
        (Path(name) / "pytest.ini").write_text("[pytest]\n")
        yield Path(name)


def _main(folder: Path, arguments: list[str], plugins: list[object]) -> int:
    isolation = [str(folder), "-c", str(folder / "pytest.ini"), "--noconftest", "--assert=plain"]
    with mock.patch.dict(os.environ, _ENVIRONMENT):
        return pytest.main([*isolation, *(f"-pno:{name}" for name in _UNUSED_PLUGINS), *arguments], plugins)
