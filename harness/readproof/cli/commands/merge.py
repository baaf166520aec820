"""`readproof merge`."""

from pathlib import Path
from typing import Annotated

import typer

from readproof.cli import options
from readproof.cli.output import console
from readproof.cli.running import typed_command
from readproof.files.writing import writing
from readproof.reports import allure
from readproof.reports.terminal import Terminal
from readproof.reports.writing import report_folder, write_reports
from readproof.runs.outcome.journal import JournalWriter, archive_journal
from readproof.runs.outcome.merging import merge_shards
from readproof.runs.outcome.verdict import outcome_of
from readproof.runs.traces import copy_traces, remove_other_traces


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out folder of each shard.")],
    out: options.Out = Path("reports"),
    complete: options.Complete = False,
) -> None:
    """Join the shards of a run into one verdict and one set of reports."""
    with report_folder(out):
        journal = merge_shards(folders, typed_command())
        outcome = outcome_of(journal)
        archive_journal(out)
        writer = JournalWriter(out, journal.header, list(journal.entries.values()))
        if journal.ending:
            writer.end(journal.ending)
        with writing(out):
            is_a_shard = out.resolve() in (folder.resolve() for folder in folders)
            allure.restore(out, journal.entries if is_a_shard else ())
            allure.copy_results(folders, out)
            copy_traces(outcome.results, folders, out)
            remove_other_traces(outcome.results, out)
        write_reports(out, outcome)
    terminal = Terminal(console(), journal.header, folder=out)
    for result in outcome.results:
        terminal.tell_if_new(result)
    terminal.end(outcome)
    raise typer.Exit(outcome.exit_code(complete))


COMMAND = merge
