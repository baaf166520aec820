"""The counts in the docs are those of the catalogue."""

import re
import subprocess
import sys

from support import ROOT

README = " ".join((ROOT / "README.md").read_text().split())
FAULTS_PAGE = (ROOT / "docs/faults.md").read_text()


def test_the_tables_are_what_the_script_writes():
    assert (
        subprocess.run([sys.executable, ROOT / "scripts/tables.py", "--check"], check=False).returncode == 0
    )


def test_the_headline_is_the_last_batchs_score():
    caught = re.findall(r"\| (\d+) \(\d+%\) \|", FAULTS_PAGE)[0]
    assert f"caught {caught} of 36 bugs" in README
    assert f"caught {caught} of 36 bugs" in FAULTS_PAGE
