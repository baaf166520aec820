"""`readproof merge`."""

from pathlib import Path
from typing import Annotated

import typer

from readproof.cli import options


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out folder of each shard.")],
    out: options.Out = Path("reports"),
    complete: options.Complete = False,
) -> None:
    """Join the shards of a run into one verdict and one set of reports."""
    from readproof.cli.output import console
    from readproof.cli.running import typed_command
    from readproof.files.writing import writing
    from readproof.reports import allure
    from readproof.reports.terminal import Terminal
    from readproof.reports.writing import write_reports
    from readproof.runs.journal import JournalWriter, archive_journal, claim_folder
    from readproof.runs.merging import merge_shards
    from readproof.runs.verdict import outcome_of

    journal = merge_shards(folders, typed_command())
    outcome = outcome_of(journal)
    with claim_folder(out):
        archive_journal(out)
        writer = JournalWriter(out, journal.header, list(journal.entries.values()))
        if journal.ending:
            writer.end(journal.ending)
        with writing(out):
            allure.copy_results(folders, out)
        write_reports(out, outcome)
    terminal = Terminal(console(), journal.header)
    for result in outcome.results:
        if result.status.fails_the_run:
            terminal.failure(result)
    terminal.end(outcome)
    raise typer.Exit(outcome.exit_code(complete))


COMMANDS = {"merge": merge}
