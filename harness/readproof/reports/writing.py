"""Writing a run's reports into its folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from readproof.errors import ReadproofError, UsageError
from readproof.files.writing import remove_file, replace_file, writing
from readproof.reports import allure, html, junit, markdown, results_json, traces, workload
from readproof.reports.facts import run_facts
from readproof.resources import shown_path
from readproof.runs.outcome.journal import claim_folder
from readproof.runs.outcome.verdict import Outcome

_SUMMARY = "summary.md"
REPORTS = {
    "results.json": (results_json.render, rb'\{\s*"format": ?\d+,\s*"verdict"'),
    "junit.xml": (junit.render, rb'<testsuites name="readproof"'),
    _SUMMARY: (markdown.render, rb"## readproof: "),
    "report.html": (html.render, rb"<title>readproof: "),
    traces.VIEWER: (traces.render, rb"<title>readproof: "),
}
"""How each report is made, and the words near its start that show that readproof wrote it."""
_FILES = REPORTS | {workload.FILE: (workload.render, rb"<title>readproof: ")}
"""These also have the plot, which only a run with a workload writes."""


@contextmanager
def report_folder(folder: Path) -> Iterator[None]:
    """Holds the folder, and removes the last reports, so that a run that never ends leaves no `pass`."""
    with claim_folder(folder):
        with writing(folder):
            foreign = [folder / name for name in _FILES if not _may_replace(folder, name)]
            for name in _FILES:
                if folder / name not in foreign:
                    remove_file(folder / name)
            allure.set_aside(folder)
        try:
            if foreign:
                cause = f"{shown_path(foreign[0])} was not written by readproof, and a run would replace it"
                raise UsageError(cause, "move it, or name another folder with --out")
            yield
        except ReadproofError as error:
            if not (folder / _SUMMARY).exists():
                with suppress(ReadproofError):
                    replace_file(folder / _SUMMARY, markdown.render_error(error))
            raise


def write_reports(folder: Path, outcome: Outcome) -> None:
    for name, (render, _) in _FILES.items():
        if text := render(outcome):
            replace_file(folder / name, text)
    with writing(folder / allure.FOLDER):
        allure.finish(folder, run_facts(outcome).items(), outcome.causes)


def _may_replace(folder: Path, name: str) -> bool:
    if not (folder / name).exists():
        return True
    with (folder / name).open("rb") as file:
        start = file.read(1000)
    return not start or bool(re.search(_FILES[name][1], start))
