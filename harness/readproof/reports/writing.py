"""Writing a run's reports into its folder."""

from pathlib import Path

from readproof.files.writing import replace_file
from readproof.reports import results_json
from readproof.runs.verdict import Outcome

ALLURE_RESULTS = "allure-results"
REPORTS = {"results.json": results_json.render}


def write_reports(folder: Path, outcome: Outcome) -> None:
    for name, render in REPORTS.items():
        replace_file(folder / name, render(outcome))


def remove_reports(folder: Path, reused: set[str]) -> None:
    """So that a run that is killed cannot leave the last run's `pass` for a gate to read."""
    for name in REPORTS:
        (folder / name).unlink(missing_ok=True)
