"""The pytest session of `readproof run`, in which xdist starts the workers and allure-pytest writes results.

It runs in a thread, decides nothing, and is touched by no setting of the user's.
"""

import os
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self
from unittest import mock

import msgspec
import pytest

from readproof.errors import BrokenError
from readproof.plugin import remote
from readproof.plugin.items import CaseItem
from readproof.runs.scheduling.job import Job
from readproof.runs.scheduling.worker import Attempt
from readproof.system import block_interrupts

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
_MOST_DEATHS = 8
_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


class BackgroundSession:
    def __init__(self, job: Job, workers: int) -> None:
        self.workers = [remote.RemoteWorker() for _ in range(workers if workers > 1 else 0)]
        self._job = job
        self._vacant = self.workers[::-1]
        self._by_node: dict[object, remote.RemoteWorker] = {}
        self._deaths = 0
        self._started = Future[None]()
        self._to_report = SimpleQueue[tuple[Attempt, Future[None]] | None]()
        self._thread = threading.Thread(target=self._main, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self._started.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._to_report.put(None)
        self._disconnect()
        self._thread.join()

    def report(self, attempt: Attempt) -> None:
        """Passes a finished case through pytest, for allure-pytest to see."""
        self._to_report.put((attempt, reported := Future[None]()))
        try:
            reported.result()
        except OSError as error:
            raise BrokenError(f"cannot write to {self._job.allure}: {error.strerror}") from None

    def _main(self) -> None:
        block_interrupts(True)  # A worker inherits this, and undoes it once it has its own handlers.
        ending: object = None
        try:
            with tempfile.TemporaryDirectory(prefix="readproof-") as folder:
                Path(folder, "pytest.ini").write_text("[pytest]\n")
                with mock.patch.dict(os.environ, _ENVIRONMENT):
                    ending = pytest.main(self._arguments(Path(folder)), [self])
        except Exception as error:
            ending = error
        if not self._started.done():
            self._started.set_exception(BrokenError(f"pytest ended with {ending!r}"))

    def _arguments(self, folder: Path) -> list[str]:
        arguments = [str(folder), "-c", str(folder / "pytest.ini"), "--noconftest", "--assert=plain"]
        arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
        if self.workers:
            arguments += ["-pxdist.plugin", f"-p{remote.__name__}", f"-n{len(self.workers)}"]
            # By default xdist would delete the older temporary folders of the user's own pytest.
            arguments += [f"--basetemp={folder / 'temporary'}", f"--max-worker-restart={_MOST_DEATHS}"]
        if self._job.allure:
            arguments += ["-pallure_pytest.plugin", f"--alluredir={self._job.allure}", "--allure-no-capture"]
        return arguments

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Gives the job to a process that xdist has started, at first or in place of one that died."""
        node.workerinput[remote.INPUT] = (msgspec.json.encode(self._job), node.gateway.newchannel())
        self._by_node[node] = self._vacant.pop()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodeready(self, node: Any) -> None:
        # Not sooner: execnet drops what is sent on a channel that the process has not yet received.
        self._by_node[node].connect(node.workerinput[remote.INPUT][1])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._deaths += bool(error)
        self._vacant.append(self._by_node[node])
        self._by_node[node].disconnect(for_good=not error or self._deaths > _MOST_DEATHS)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Reports cases until the run is over. allure-pytest works only in the session's own thread."""
        with ThreadPoolExecutor() as threads:
            if xdist := session.config.pluginmanager.getplugin("dsession"):
                # With no tests, its loop only replaces workers that die, and ends once all have exited.
                threads.submit(xdist.pytest_runtestloop).add_done_callback(self._disconnect)
            self._started.set_result(None)
            for attempt, reported in iter(self._to_report.get, None):
                try:
                    item = CaseItem.of(session, attempt.instance, self._job, attempt)
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
                    reported.set_result(None)
                except Exception as error:
                    reported.set_exception(error)
        return True

    def _disconnect(self, _: object = None) -> None:
        for worker in self.workers:
            worker.disconnect(for_good=True)
