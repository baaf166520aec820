"""Each run of a case as a pytest item."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest

from readproof.catalogue.model import PHASES, CaseInstance
from readproof.engine.case_runner import unwatched
from readproof.engine.results import Result, Status
from readproof.reports import allure
from readproof.reports.failures import failure_text
from readproof.runs.phase_barrier import may_run
from readproof.runs.workers import WorkerFactory
from readproof.values import printable

RESULT_PROPERTY = "readproof_result"


class ConformanceWarning(UserWarning):
    """A `should` was broken, or the run shows less than it seems to."""


class CaseItem(pytest.Item):
    def __init__(self, *, instance: CaseInstance, factory: WorkerFactory, **node: Any) -> None:
        super().__init__(**node)
        self.instance = instance
        self.result: Result | None = None
        self._factory = factory
        for tag in instance.case.labels:
            self.add_marker(tag)

    def runtest(self) -> None:
        job = self._factory.job
        if job.allure:
            allure.identify(self.instance)
        if job.phase_barrier and not may_run(Path(job.phase_barrier), self.instance.case.phase):
            pytest.skip("the run was stopped")
        self.result = result = self._factory.run(
            self.instance, allure.watch_step if job.allure else unwatched
        )
        if job.allure:
            allure.describe(result)
        if result.status.fails_the_run:
            pytest.fail(failure_text(result, job.agents).plain, pytrace=False)
        reason = printable(result.reason)
        if result.status is Status.NOT_RUN and not job.has_verdict:
            pytest.fail(f"not run: {reason}", pytrace=False)
        if result.status in (Status.UNSUPPORTED, Status.NOT_RUN):
            pytest.skip(reason)
        if result.status is Status.KNOWN:
            pytest.xfail(reason)
        if result.status is Status.WARNED and not job.has_verdict:
            case = self.instance.case
            warnings.warn_explicit(f"{result.id}: {reason}", ConformanceWarning, str(case.path), result.line)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.instance.case.path, self.instance.case.line - 1, self.name


def node_id(instance: CaseInstance) -> str:
    """Other plugins count on the form file::test."""
    return "::".join(instance.id.rsplit("/", 1))


class CaseSupplier:
    """Adds the runs to a session's items, before `-k` and `-m` are applied."""

    def __init__(self, instances: Sequence[CaseInstance], factory: WorkerFactory) -> None:
        self._instances = instances
        self._factory = factory

    def pytest_configure(self, config: pytest.Config) -> None:
        for tag in sorted({*PHASES, *(tag for instance in self._instances for tag in instance.case.labels)}):
            config.addinivalue_line("markers", f"{tag}: a tag of readproof cases")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        for instance in self._instances:
            item = CaseItem.from_parent(
                session, name=instance.id, nodeid=node_id(instance), instance=instance, factory=self._factory
            )
            items.append(item)
            session.ihook.pytest_itemcollected(item=item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = yield
        if isinstance(item, CaseItem) and item.result and call.when == "call":
            # An extra attribute travels from an xdist worker with its report.
            setattr(report, RESULT_PROPERTY, msgspec.to_builtins(item.result))
            item.result = None
        return report

    def pytest_sessionfinish(self) -> None:
        self._factory.close()
