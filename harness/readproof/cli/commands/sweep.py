"""`readproof sweep`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from readproof.catalogue.model import CaseInstance
from readproof.cli.journalling import JournalledRun
from readproof.cli.output import announce, say
from readproof.cli.run_options import RunOptions, with_run_options
from readproof.cli.running import open_runner, planned_run, show_how_to_go_on
from readproof.engine.results import Result, Status
from readproof.files.digests import digest
from readproof.resources import shown_path
from readproof.runs.known.file import record_causes
from readproof.runs.planning.plan import Plan
from readproof.runs.scheduling.runner import Runner
from readproof.runs.scheduling.worker import Attempt
from readproof.search.points import points_of
from readproof.search.sweeping import Findings, Tried, load_scenarios, needs_a_cause, pairs_of
from readproof.values import counted

_PAIRS_AT_ONCE = 100


@with_run_options
def sweep(
    chosen: RunOptions,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Cases to sweep. Default: the built-in scenarios."),
    ] = None,
    depth: Annotated[int, Option(min=1, max=2, help="With 2, also try pairs of moves.")] = 1,
    budget: Annotated[int, Option(min=1, metavar="N", help="How many pairs to try at depth 2.")] = 1000,
    seed: Annotated[int, Option(min=0, help="Chooses the pairs.")] = 1,
) -> None:
    """Let each frame of an SDK meet each thing that can go wrong, and shrink what fails to a case."""
    with chosen.selecting(paths) as selection:
        scenarios = load_scenarios(selection.paths)
        with planned_run(scenarios, selection, chosen, whole=load_scenarios(())) as (plan, agent_set):
            run = JournalledRun(plan, chosen.out, chosen.verbose, chosen.resume, chosen.trace == "all")
            with open_runner(run, agent_set, chosen, chosen.workers) as (runner, _):
                stages = _Stages(run, runner, plan, chosen)
                outcome = run.carry_out(lambda: stages.carry_out(budget * (depth > 1), seed))
        say(stages.summary())
        say(f"reports: {shown_path(chosen.out)}", "dim")
        if record_failures := chosen.record_failures:
            count = record_causes(record_failures, stages.findings.causes)
            say(f"recorded: {counted(count, 'cause')} in {shown_path(record_failures)}")
        show_how_to_go_on(outcome, chosen)
    raise typer.Exit(outcome.exit_code(chosen.complete))


@dataclass
class _Stages:
    """Records the scenarios, tries their points, and then pairs. After each stage its failures are shrunk."""

    run: JournalledRun
    runner: Runner
    plan: Plan
    options: RunOptions

    def __post_init__(self) -> None:
        self.findings = Findings(self.options.out / "found", self._try, announce)
        self._counts = Counter[Status]()
        self._planned = 0

    def carry_out(self, pairs: int, seed: int) -> Result | None:
        """Returns the failure that stopped the sweep, if one did."""
        if stopped_by := self._report(self.run.resumption.to_run):
            return stopped_by
        points = [
            point
            for scenario in self.plan.instances
            if (recording := self.run.result_of(scenario.id)).status is Status.PASSED
            for point in points_of(scenario, recording)
        ]
        stopped_by = self._add(points)
        self._planned = len(points)
        self._counts.update(self.run.result_of(each.id).status for each in points)
        passed = [each for each in points if self.run.result_of(each.id).status is Status.PASSED]
        for first in range(0, pairs if passed else 0, _PAIRS_AT_ONCE):
            shard = self.plan.header.shard
            name = f"pairs-{seed}-{shard.index if shard else 1}-{first}"
            stopped_by = stopped_by or self._add_pairs(passed, name, min(_PAIRS_AT_ONCE, pairs - first))
        return stopped_by

    def summary(self) -> str:
        unreached, left = self._counts[Status.UNSUPPORTED], self._counts[Status.NOT_RUN]
        tried = self._counts.total() - unreached - left
        causes = counted(len(self.findings.files), "new cause")
        place = f", in {shown_path(self.findings.folder)}" * bool(self.findings.causes)
        return f"points: {self._planned} planned, {tried} tried, {unreached} not reached; {causes}{place}"

    def _add_pairs(self, points: Sequence[CaseInstance], name: str, count: int) -> Result | None:
        """The pairs that pass are one result, so that neither the journal nor the memory grows with them."""
        batch = replace(points[0], case=replace(points[0].case, id=name, title=f"{count} pairs of moves"))
        fingerprint = self._fingerprint(points[0]) | {
            "the case": digest([count, [each.id for each in points]])
        }
        if not self.run.add([batch], {batch.id: fingerprint}):
            return None
        pairs = pairs_of(points, name, count, self._try)
        results = self._try(pairs, 1)
        self._planned += len(pairs)
        self._counts.update(each.status for each in results)
        failures = [
            (pair, result) for pair, result in zip(pairs, results, strict=True) if needs_a_cause(result)
        ]
        explained = self.findings.explain(failures)
        worst = min(explained, key=lambda each: not each.status.fails_the_run, default=None)
        tried = sum(each.status is not Status.UNSUPPORTED for each in results)
        self.run.take(
            replace(worst, id=batch.id) if worst else Result.of(batch, Status.PASSED, f"{tried} tried")
        )
        for other in (each for each in explained if each is not worst and each.trace):
            self.run.terminal.tell_if_new(other)
        return worst if worst and worst.status.fails_the_run and not self.options.keep_going else None

    def _add(self, points: list[CaseInstance]) -> Result | None:
        return self._report(self.run.add(points, {each.id: self._fingerprint(each) for each in points}))

    def _fingerprint(self, point: CaseInstance) -> dict[str, str]:
        scenario = next(
            each
            for each in self.plan.instances
            if (each.case.base_id, each.lineup) == (point.case.base_id, point.lineup)
        )
        return self.plan.fingerprints[scenario.id] | {"the case": digest(point.case.source)}

    def _report(self, instances: Sequence[CaseInstance]) -> Result | None:
        """Runs the instances. A failure is held back until it has its cause."""
        failures: list[Tried] = []

        def take(attempt: Attempt) -> None:
            if needs_a_cause(attempt.result):
                failures.append((attempt.instance, attempt.result))
                loaded[attempt.result.id] = attempt.loaded
            else:
                self.run.take(attempt.result, attempt.loaded)

        loaded: dict[str, dict[str, tuple[str, ...]]] = {}
        stopped_by = self.runner.run(instances, take, self.options.keep_going)
        for result in self.findings.explain(failures):
            self.run.take(result, loaded[result.id])
        return stopped_by

    def _try(self, instances: Sequence[CaseInstance], timeout_scale: float) -> list[Result]:
        results: dict[str, Result] = {}
        trials = [replace(each, trial_timeout_scale=timeout_scale) for each in instances]
        self.runner.run(trials, lambda attempt: results.update({attempt.instance.id: attempt.result}))
        return [results[each.id] for each in instances]


COMMAND = sweep
