"""Carrying out a plan: each result goes to the journal and the terminal, and the reports follow."""

from collections.abc import Callable
from pathlib import Path

from readproof.cli.output import console
from readproof.engine.results import Result
from readproof.files.writing import remove_file, writing
from readproof.reports import allure
from readproof.reports.terminal import Terminal
from readproof.reports.writing import write_reports
from readproof.runs.journal import Ending, Entry, JournalWriter, archive_journal, now, read_journal
from readproof.runs.plan import Plan
from readproof.runs.resume import Resumption, resume
from readproof.runs.scheduling.worker import Attempt
from readproof.runs.verdict import Outcome, outcome_of


class JournalledRun:
    def __init__(self, plan: Plan, out: Path, verbose: bool, is_resumed: bool = False) -> None:
        """The caller holds the report folder."""
        self._plan = plan
        self._out = out
        self.logs = (out / "logs").absolute()
        if is_resumed:
            self.resumption = resume(plan.instances, plan.fingerprints, read_journal(out))
        else:
            self.resumption = Resumption(plan.instances)
            archive_journal(out)
        self._writer = JournalWriter(out, plan.header, self.resumption.reused, self.resumption.carried)
        with writing(out):
            allure.restore(out, {entry.result.id for entry in self.resumption.reused})
            self.logs.mkdir(exist_ok=True)
            for agent in () if is_resumed else plan.header.agents:
                remove_file(self.logs / f"{agent.name}.agent.log")
        self.terminal = Terminal(console(), plan.header, verbose)
        self.terminal.begin(self.resumption, is_resumed)

    def take(self, result: Result) -> None:
        self._writer.add(Entry(result, self._plan.fingerprints[result.id]))
        self.terminal.result(result)

    def hold(self, attempt: Attempt) -> None:
        """Saves a result that cannot be reported yet, so that `--resume` has it after a kill."""
        self._writer.keep(Entry(attempt.result, self._plan.fingerprints[attempt.result.id]))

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
        self.terminal.end(outcome)
        return outcome
