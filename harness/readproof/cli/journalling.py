"""Carrying out a plan: each result goes to the journal and the terminal, and the reports follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from readproof.catalogue.model import CaseInstance
from readproof.cli.output import console
from readproof.engine.results import Result, Status
from readproof.files.writing import remove_file, writing
from readproof.reports import allure
from readproof.reports.terminal import Terminal
from readproof.reports.traces import write_viewer
from readproof.reports.writing import write_reports
from readproof.runs.outcome.journal import (
    Ending,
    Entry,
    Fingerprint,
    JournalWriter,
    archive_journal,
    now,
    read_journal,
)
from readproof.runs.outcome.verdict import Outcome, outcome_of
from readproof.runs.planning.plan import Plan
from readproof.runs.planning.resume import resume
from readproof.runs.scheduling.worker import Attempt
from readproof.runs.traces import remove_other_traces


class JournalledRun:
    def __init__(
        self, plan: Plan, out: Path, verbose: bool, is_resumed: bool = False, traces_all: bool = False
    ) -> None:
        """The caller holds the report folder."""
        self._fingerprints, self._files = dict(plan.fingerprints), plan.files
        self._before = read_journal(out) if is_resumed else None
        self._out, self._traces_all = out, traces_all
        self.logs = (out / "logs").absolute()
        self.resumption = resume(plan, self._before, traces_all)
        if not is_resumed:
            archive_journal(out)
        self._writer = JournalWriter(out, plan.header, self.resumption.reused, self.resumption.carried)
        with writing(out):
            allure.restore(out, {entry.result.id for entry in self.resumption.reused})
            self.logs.mkdir(exist_ok=True)
            for agent in () if is_resumed else plan.header.agents:
                remove_file(self.logs / f"{agent.name}.agent.log")
        write_viewer(out)  # The terminal links to it while the run goes on.
        self.terminal = Terminal(console(), plan.header, verbose, out)
        self.terminal.begin(self.resumption, is_resumed)

    def add(self, instances: list[CaseInstance], fingerprints: dict[str, Fingerprint]) -> list[CaseInstance]:
        """Plans a further stage of the run. Returns the instances that have no result to reuse."""
        header = self._writer.journal.header
        unrun = (Result.of(instance, Status.NOT_RUN) for instance in instances)
        self._writer.plan(
            tuple(replace(each, server=header.server.name if header.server else "") for each in unrun)
        )
        self._fingerprints |= fingerprints
        stage = resume(Plan(header, instances, fingerprints, self._files), self._before, self._traces_all)
        for entry in stage.reused:
            self._writer.add(entry)
        self.terminal.expect(stage.to_run)
        return stage.to_run

    def take(self, result: Result, loaded: Mapping[str, Sequence[str]] | None = None) -> None:
        self._writer.add(self._entry(result, loaded or {}))
        self.terminal.result(result)

    def result_of(self, instance_id: str) -> Result:
        """The result so far, which is `not_run` if there is none."""
        journal = self._writer.journal
        if entry := journal.entries.get(instance_id):
            return entry.result
        return next(each for each in journal.header.planned if each.id == instance_id)

    def hold(self, attempt: Attempt) -> None:
        """Saves a result that cannot be reported yet, so that `--resume` has it after a kill."""
        self._writer.keep(self._entry(attempt.result, attempt.loaded))

    def _entry(self, result: Result, loaded: Mapping[str, Sequence[str]]) -> Entry:
        files = {name: each.describe(loaded[name]) for name, each in self._files.items() if loaded.get(name)}
        return Entry(result, self._fingerprints[result.id], files)

    def carry_out(self, drive: Callable[[], Result | None], animated: bool = True) -> Outcome:
        """`drive` hands each result to `take`, and returns the failure that stopped it, if one did."""
        try:
            with self.terminal.progress(self.resumption.to_run, animated):
                stopped_by = drive()
            reason = f"stopped at the first failure, {stopped_by.id}" if stopped_by else ""
            self._writer.end(Ending(now(), reason=reason))
        except KeyboardInterrupt:
            self._writer.end(Ending(now(), interrupted=True, reason="interrupted"))
        outcome = outcome_of(self._writer.journal)
        write_reports(self._out, outcome)
        kept = self._writer.journal.earlier | self._writer.journal.entries
        remove_other_traces((entry.result for entry in kept.values()), self._out)
        self.terminal.end(outcome)
        return outcome
