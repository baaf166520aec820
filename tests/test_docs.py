"""The docs, word for word. `sh` blocks are run here; `shell` blocks are the long jobs that CI runs itself."""

import os
import re
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from readproof.agents.manifest import read_manifest
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.runs.known.file import read_known_file
from support import ROOT, readproof, write

PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(block) for block in found]


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "sh")))
def test_the_commands_work(tmp_path, page):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = ["bash", "-euc", "".join(blocks(page, "sh"))]
    done = subprocess.run(
        script, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_example_cases_pass_with_the_sample_and_with_fastaun(tmp_path):
    examples = [block for page in PAGES for block in blocks(page, "yaml") if block.startswith("profile:")]
    for number, example in enumerate(examples):
        write(tmp_path / f"examples/{number}.yaml", example)
    done = readproof(tmp_path, "run", "examples", "--agent", "python", "--agent", "fastaun")
    assert set(done.statuses.values()) == {"passed"}, done.output
    assert {"offline-device-catches-up[python]", "offline-device-catches-up[fastaun]"} <= done.statuses.keys()


def test_the_example_manifest_and_known_failure_are_valid(tmp_path):
    for source in ("agent/src/main.rs", "agent/Cargo.toml", "agent/Cargo.lock", "sdk/src/lib.rs"):
        write(tmp_path / source, "")
    assert read_manifest(
        write(tmp_path / "agent/agent.yaml", *blocks("agent-protocol.md", "yaml"))
    ).source_digest()
    (entry,) = read_known_file(write(tmp_path / "known.yaml", blocks("ci.md", "yaml")[0])).entries
    recorded = read_known_file(ROOT / "agents/fastaun/known-failures.yaml").entries
    assert replace(entry, reason="") in [replace(each, reason="") for each in recorded]


def test_the_first_agent_gets_through_hello(tmp_path):
    write(tmp_path / "first.py", *blocks("new-sdk.md", "python"))
    lines = readproof(tmp_path, "check-agent", f"mine={sys.executable} first.py").output.splitlines()
    assert lines[:2] == ["ok     hello: mine (my-sdk 0.1)", "wrong  aun: open, subscribe and close"]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_and_make_targets_exist(page):
    text = PAGES[page].read_text()
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for name in re.findall(r"(?:`|^)make ([\w-]+)", text, re.MULTILINE):
        assert f"\n{name}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("profile", ["aun", "arkret"])
def test_every_step_and_control_is_documented(profile):
    text, vocabulary = (
        PAGES["writing-cases.md"].read_text() + PAGES[f"{profile}.md"].read_text(),
        vocabulary_of(profile),
    )
    assert [name for name in (*vocabulary.steps, *vocabulary.controls) if f"`{name}" not in text] == []
