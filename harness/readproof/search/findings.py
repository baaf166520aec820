"""Writing a shrunk failure as a case file."""

from dataclasses import replace
from pathlib import Path

from readproof.catalogue.loading import read_case_file
from readproof.engine.results import Result
from readproof.files.writing import write_own_file
from readproof.resources import shown_path
from readproof.search.case_files import file_text, is_generated
from readproof.search.shrinking import Failure


def write_found(failure: Failure, path: Path, command: str) -> Result:
    """Writes the case, and returns its result as a run of that file would give it."""
    text = file_text(
        command, failure.profile, [failure.source], failure.rate and f"{failure.rate.capitalize()}."
    )
    write_own_file("--out", path, text, is_generated)
    (case,) = read_case_file(path)
    lines = {step.number: step.line for step in case.all_steps()}
    result = failure.result
    findings = tuple(replace(each, line=lines.get(each.step, case.line)) for each in result.findings)
    worst = replace(result, findings=findings).worst_finding
    return replace(
        result,
        id=f"{case.full_id}[{'+'.join(result.lineup)}]",
        case=case.id,
        title=case.title,
        file=shown_path(path),
        line=worst.line if worst else case.line,
        findings=findings,
    )
