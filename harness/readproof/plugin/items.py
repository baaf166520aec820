"""Each run of a case as a pytest item, which shows the result that the scheduler got for it."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import pytest

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.reports import allure
from readproof.reports.failures import failure_text
from readproof.runs.scheduling.job import Job
from readproof.runs.scheduling.worker import Attempt
from readproof.values import printable, show

_ALLURE_STATUSES = {Status.PASSED: "passed", Status.FAILED: "failed", Status.ERROR: "broken"}


class ConformanceWarning(UserWarning):
    """A `should` was broken, or the run shows less than it seems to."""


class CaseItem(pytest.Item):
    instance: CaseInstance
    job: Job
    attempt: Attempt | Callable[[], Attempt]
    """`readproof run` has the attempt already. In a project's own pytest, the item asks for it."""

    @classmethod
    def of(
        cls,
        session: pytest.Session,
        instance: CaseInstance,
        job: Job,
        attempt: Attempt | Callable[[], Attempt],
    ) -> Self:
        # Other plugins count on the form file::test.
        item = cls.from_parent(session, name=instance.id, nodeid="::".join(instance.id.rsplit("/", 1)))
        item.instance, item.job, item.attempt = instance, job, attempt
        return item

    def runtest(self) -> None:
        attempt = self.attempt() if callable(self.attempt) else self.attempt
        if self.job.allure:
            allure.identify(self.instance)
            allure.describe(attempt.result, Path(self.job.traces))
            _add_allure_steps(attempt)
        self._end_as(attempt.result)

    def _end_as(self, result: Result) -> None:
        if result.status.fails_the_run:
            pytest.fail(failure_text(result, self.job.agents).plain, pytrace=False)
        reason = printable(result.reason)
        has_verdict = not callable(self.attempt)  # Without one, only a test's outcome can tell of a gap.
        if result.status is Status.NOT_RUN and not has_verdict:
            pytest.fail(f"not run: {reason}", pytrace=False)
        if result.status.is_untried:
            pytest.skip(reason)
        if result.status is Status.KNOWN:
            pytest.xfail(reason)
        if result.status is Status.WARNED and not has_verdict:
            case = self.instance.case
            warnings.warn_explicit(f"{result.id}: {reason}", ConformanceWarning, str(case.path), result.line)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.instance.case.path, self.instance.case.line - 1, self.name


def _add_allure_steps(attempt: Attempt) -> None:
    """Gives the next result that Allure writes the steps and times of a case that has already run."""
    import allure_commons
    from allure_commons.model2 import TestStepResult

    commons: Any = allure_commons

    class Steps:
        @commons.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def report_result(self, result: Any) -> None:
            commons.plugin_manager.unregister(self)
            result.steps = [
                TestStepResult(
                    name=printable(f"{each.step.number}. {show(each.step.fields, 200)}"),
                    status=_ALLURE_STATUSES[each.status],
                    start=round(each.start * 1000),
                    stop=round(each.stop * 1000),
                )
                for each in attempt.steps
            ]
            result.stop = result.steps[-1].stop if result.steps else result.stop
            result.start = result.stop - attempt.result.duration_ms

    commons.plugin_manager.register(Steps())
