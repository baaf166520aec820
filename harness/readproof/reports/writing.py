"""Writing a run's reports into its folder."""

from pathlib import Path

from readproof.files.writing import replace_file, writing
from readproof.reports import allure, html, junit, markdown, results_json
from readproof.reports.facts import run_facts
from readproof.runs.verdict import Outcome

REPORTS = {
    "results.json": results_json.render,
    "junit.xml": junit.render,
    "summary.md": markdown.render,
    "report.html": html.render,
}


def write_reports(folder: Path, outcome: Outcome) -> None:
    for name, render in REPORTS.items():
        replace_file(folder / name, render(outcome))
    with writing(folder / allure.FOLDER):
        allure.write_environment(folder, run_facts(outcome).items())


def remove_reports(folder: Path) -> None:
    """So that a run that is killed cannot leave the last run's `pass` for a gate to read."""
    with writing(folder):
        for name in REPORTS:
            (folder / name).unlink(missing_ok=True)
