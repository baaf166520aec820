"""Adding the runs to a project's own pytest session, which asks for their results one at a time."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial

import pytest

from readproof.agents.specs import AgentSpec
from readproof.catalogue.model import PHASES, CaseInstance
from readproof.plugin.items import CaseItem
from readproof.runs.outcome.basic_steps import NOT_BASIC, basic_rank
from readproof.runs.scheduling.job import Job, start_worker
from readproof.runs.scheduling.runner import Runner
from readproof.runs.scheduling.worker import Attempt


class CaseSupplier:
    def __init__(self, instances: Sequence[CaseInstance], job: Job, specs: dict[str, AgentSpec]) -> None:
        self._instances = instances
        self._job = job
        self._specs = specs
        self._basic: list[CaseInstance] = []
        """The selected basic cases that have not run in this process."""
        self._attempts: dict[str, Attempt] = {}
        self._stack = ExitStack()

    def pytest_configure(self, config: pytest.Config) -> None:
        for tag in sorted({*PHASES, *(tag for instance in self._instances for tag in instance.case.labels)}):
            config.addinivalue_line("markers", f"{tag}: a tag of readproof cases")

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            for each in self._instances:
                report.result.append(CaseItem.of(collector, each, self._job, partial(self._attempt, each)))
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """Makes tags marks while `-m` selects, and no longer: pytest would act on one such as `skip`."""
        cases = [item for item in items if isinstance(item, CaseItem)]
        tags = {tag: getattr(pytest.mark, tag) for item in cases for tag in item.instance.case.labels}
        for item in cases:
            for tag in item.instance.case.labels:
                item.add_marker(tags[tag])
        yield
        ours = {id(tag.mark) for tag in tags.values()}
        for item in cases:
            item.own_markers[:] = [mark for mark in item.own_markers if id(mark) not in ours]
        selected = (item.instance for item in items if isinstance(item, CaseItem))
        self._basic = [instance for instance in selected if basic_rank(instance) != NOT_BASIC]

    @cached_property
    def _runner(self) -> Runner:
        worker = self._stack.enter_context(closing(start_worker(self._job, self._specs)))
        return Runner(self._job, self._specs, [worker], worker.loop, overlaps=False)

    def _attempt(self, instance: CaseInstance) -> Attempt:
        """Runs the basic cases first, so that they block the same in any order and in any xdist worker."""
        basic, self._basic = self._basic, []
        if basic:
            self._runner.run(basic, self._keep)
        if instance.id not in self._attempts:
            self._runner.run([instance], self._keep)
        return self._attempts.pop(instance.id)

    def _keep(self, attempt: Attempt) -> None:
        self._attempts[attempt.instance.id] = attempt

    def pytest_sessionfinish(self) -> None:
        self._stack.close()
