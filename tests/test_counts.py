"""The counts in the docs are those of the catalogue."""

import re

import pytest

from readproof.catalogue.model import EXPLORED_TAG
from readproof.faults.library import library
from readproof.faults.trials import written_cases
from support import ROOT, readproof

README = " ".join((ROOT / "README.md").read_text().split())
FAULTS_PAGE = (ROOT / "docs/faults.md").read_text()


@pytest.mark.parametrize("name", ["AUN", "Arkret"])
def test_coverage(tmp_path, name):
    profile = name.lower()
    output = readproof(tmp_path, "coverage", "--profile", profile).output
    sdk = re.search(r"SDKs: (\d+) of the (\d+)", output).groups()
    checked, binding, with_no_hook = re.search(
        r"servers: (\w+) of the (\d+) that bind them(?:, (\d+))?", output
    ).groups("0")
    cases = sum(rows[0].profile == profile for rows in written_cases().values())
    server = f"{checked.replace('none', '0')} of {binding}"
    assert f"| {name} | {cases} | {' of '.join(sdk)} | {server} | {with_no_hook} |" in FAULTS_PAGE
    assert f"{' of the '.join(sdk)} that bind an {name} SDK" in README
    assert checked == "none" or f"{checked} of the {binding} that bind an {name} server" in README


def test_faults(tmp_path):
    variations = sum(graft.is_legal for graft in library().values())
    covered = sum(map(int, re.findall(r"(\d+) covered", readproof(tmp_path, "coverage").output)))
    cases = sum(EXPLORED_TAG not in rows[0].tags for rows in written_cases().values())
    totals = [len(library()) - variations, cases, covered, variations]
    assert re.findall(r"\| 0 (?:of|from) (\d+)[ a-z]*\|$", FAULTS_PAGE, re.MULTILINE) == list(
        map(str, totals)
    )


def test_the_headline_is_the_last_batchs_score():
    caught = re.findall(r"\| (\d+) \(\d+%\) \|", FAULTS_PAGE)[-1]
    assert f"caught {caught} of 36 bugs" in README
    assert f"caught {caught} of 36 bugs" in FAULTS_PAGE
