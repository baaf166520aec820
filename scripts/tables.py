"""Writes the docs' tables of counts from the catalogue and the faults. With --check, only compares."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from readproof.catalogue.model import EXPLORED_TAG
from readproof.faults.library import library
from readproof.faults.trials import written_cases

ROOT = Path(__file__).resolve().parents[1]
COVERAGE = re.compile(
    r"(\w+): \d+ requirements: (\d+) covered.*\n  SDKs: (\d+) of the (\d+).*\n"
    r"  servers: (\w+) of the (\d+) that bind them(?:, (\d+))?"
)
NAMES = {"aun": "AUN", "arkret": "Arkret"}


def rows() -> Iterator[tuple[str, str]]:
    """Each row's first cell, and the cells with which it ends."""
    output = subprocess.check_output([sys.executable, "-m", "readproof", "coverage"], text=True)
    cases, requirements = [each[0] for each in written_cases().values()], 0
    for profile, covered, sdk, of_sdk, server, of_server, with_no_hook in COVERAGE.findall(output):
        count = sum(case.profile == profile for case in cases)
        for_server = f"{server.replace('none', '0')} of {of_server}"
        yield NAMES[profile], f"{count} | {sdk} of {of_sdk} | {for_server} | {with_no_hook or 0}"
        requirements += int(covered)
    variations = sum(graft.is_legal for graft in library().values())
    yield "Survivor", f"{len(library()) - variations} faults"
    yield "Idle case", f"{sum(EXPLORED_TAG not in case.tags for case in cases)} cases"
    yield "Unseeded requirement", f"{requirements} requirements"
    yield "False alarm", f"{variations} variations"


if __name__ == "__main__":
    page = ROOT / "docs/faults.md"
    text = old = page.read_text()
    for first, cells in rows():
        line = re.findall(rf"^\| {first} \|.*", text, re.MULTILINE)[0]
        kept = line.split(" | ")[: -cells.count("|") - 1]
        text = text.replace(line, " | ".join([*kept, f"{cells} |"]))
    if "--check" in sys.argv and text != old:
        sys.exit("docs/faults.md has old counts; run scripts/tables.py")
    if text != old:
        page.write_text(text)
