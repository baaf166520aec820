"""Reading the results of a finished run from its report folder, whichever release wrote it."""

import json
from dataclasses import dataclass
from pathlib import Path

import msgspec

from readproof.engine.results import Result
from readproof.errors import UsageError
from readproof.resources import shown_path
from readproof.runs.outcome.journal import FORMAT, JOURNAL, read_journal
from readproof.runs.outcome.verdict import outcome_of
from readproof.runs.parties.agent_set import AgentInfo

RESULTS = "results.json"


@dataclass(frozen=True)
class FinishedRun:
    folder: Path
    agents: tuple[AgentInfo, ...]
    results: tuple[Result, ...]


def read_run(path: Path) -> FinishedRun:
    """`path` is a report folder, or its results.json."""
    try:
        names = {each.name for each in path.iterdir()} if path.is_dir() else set()
        # A journal that stands among other files may be that of the run before one which could not start.
        if names == {JOURNAL} and (journal := read_journal(path)) and journal.ending:
            return FinishedRun(path, journal.header.agents, outcome_of(journal).results)
        if path.is_dir() and RESULTS not in names:
            hint = "its last run did not finish" if JOURNAL in names else "give the --out folder of a run"
            raise UsageError(f"{shown_path(path)} has no {RESULTS}", hint)
        return _from_results(path / RESULTS if names else path)
    except OSError as error:
        raise UsageError(f"cannot read {shown_path(path)}: {error.strerror}") from None


def _from_results(path: Path) -> FinishedRun:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            cause = (
                f"{shown_path(path)} has format {document['format']}, which is newer than this release reads"
            )
            raise UsageError(cause, "upgrade readproof")
        run = {**document["run"], "results": document["results"], "folder": path.parent}
        finished = msgspec.convert(run, FinishedRun)
        if not all(
            each.lineup and all(found.mismatches for found in each.findings) for each in finished.results
        ):
            raise ValueError("a result is incomplete")
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise UsageError(f"{shown_path(path)} is damaged, or no {RESULTS} of readproof's: {cause}") from None
    return finished
