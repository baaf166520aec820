"""Each run of a case as a pytest item."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest

from readproof.catalogue.model import PHASES, Run
from readproof.engine.playing import unwatched
from readproof.engine.results import Result, Status
from readproof.reports import allure
from readproof.reports.failures import failure_text
from readproof.runs.bench import Bench
from readproof.runs.turnstiles import may_run

RESULT_PROPERTY = "readproof_result"


class ConformanceWarning(UserWarning):
    """A `should` was broken."""


class CaseItem(pytest.Item):
    def __init__(self, *, run: Run, bench: Bench | None, **node: Any) -> None:
        super().__init__(**node)
        self.run = run
        self.result: Result | None = None
        self._bench = bench
        for tag in tags_of(run):
            self.add_marker(tag)

    def runtest(self) -> None:
        assert self._bench
        if (turnstiles := self._bench.job.turnstiles) and not may_run(Path(turnstiles), self.run.case.phase):
            pytest.skip("the run was stopped")
        wants_allure = bool(self._bench.job.allure)
        self.result = result = self._bench.run(self.run, allure.watch_step if wants_allure else unwatched)
        if wants_allure:
            allure.describe(result)
        if result.status.fails_the_run or result.status is Status.NOT_RUN:
            pytest.fail(failure_text(result, self._bench.job.agents).plain, pytrace=False)
        if result.status is Status.UNSUPPORTED:
            pytest.skip(result.reason)
        if result.status is Status.KNOWN:
            pytest.xfail(result.reason)
        if result.status is Status.WARNED:
            warnings.warn(ConformanceWarning(f"{result.id}: {result.reason}"), stacklevel=1)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.run.case.path, self.run.case.line - 1, self.name


def node_id(run: Run) -> str:
    """In the form file::test, which other plugins count on."""
    return "::".join(run.id.rsplit("/", 1))


def tags_of(run: Run) -> list[str]:
    """What `-m` selects on."""
    return [*run.case.tags, run.case.profile, run.case.phase]


class CaseSupplier:
    """Adds the runs to a session's items, before `-k` and `-m` are applied."""

    def __init__(self, runs: Sequence[Run], bench: Bench | None) -> None:
        self._runs = runs
        self._bench = bench

    def pytest_configure(self, config: pytest.Config) -> None:
        for tag in sorted({*PHASES, *(tag for run in self._runs for tag in tags_of(run))}):
            config.addinivalue_line("markers", f"{tag}: a tag of readproof cases")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        for run in self._runs:
            item = CaseItem.from_parent(session, name=run.id, nodeid=node_id(run), run=run, bench=self._bench)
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
        if self._bench:
            self._bench.close()
