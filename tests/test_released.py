"""What the first release wrote or read still opens whole."""

import json
import re
import shlex
import shutil
import sys

import jsonschema
import msgspec
import pytest
import yaml

from readproof.agents.manifest import read_manifest
from readproof.runs.known.file import read_known_file
from readproof.runs.outcome.journal import read_journal
from support import ROOT, readproof, write

RELEASED = ROOT / "tests" / "released"
RESULTS = json.loads((RELEASED / "run/results.json").read_bytes())
STATUSES = {result["id"]: result["status"] for result in RESULTS["results"]}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def holds(new, old):
    """Whether `new` has all of `old`. Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["run", "shard-1", "shard-2"])
def test_a_journal_is_read_with_every_field(name):
    first, *entries, last = map(json.loads, (RELEASED / name / "journal.jsonl").read_bytes().splitlines())
    journal = read_journal(RELEASED / name)
    assert holds(msgspec.to_builtins(journal.header), first["run"])
    assert holds(msgspec.to_builtins(list(journal.entries.values())), [each["entry"] for each in entries])
    assert holds(msgspec.to_builtins(journal.ending), last["ending"])


def test_shards_merge(folder):
    done = readproof(folder, "merge", "shard-1", "shard-2")
    assert (done.code, {name: each["status"] for name, each in done.results.items()}) == (1, STATUSES)


def test_a_run_resumes_with_its_cases_and_known_failures(folder):
    (folder / "run").rename(folder / "reports")
    flags = ["--agent", "python", "--known-failures", "known-failures.yaml", "--keep-going", "--resume"]
    done = readproof(folder, "run", "cases", *flags)
    assert (done.code, {name: each["status"] for name, each in done.results.items()}) == (1, STATUSES)
    assert "1  failed last time" in done.output
    assert "not run yet" not in done.output


def test_case_files_lint(folder):
    assert readproof(folder, "lint", "cases").code == 0


def test_results_fit_todays_schema():
    assert set(STATUSES.values()) == {"passed", "failed", "known", "unsupported"}
    jsonschema.validate(RESULTS, json.loads((ROOT / "fixtures/schemas/results.schema.json").read_bytes()))


@pytest.mark.parametrize("name", ["known-failures.yaml", "fastaun-known-failures.yaml"])
def test_known_failures_are_read_with_every_field(name):
    (written,) = yaml.safe_load((RELEASED / name).read_bytes())["agents"].values()
    read = [
        vars(entry) | {"step": step, "mismatch": mismatch, "device": device}
        for entry in read_known_file(RELEASED / name).entries
        for step in entry.steps
        for mismatch in entry.mismatches
        for device in entry.devices or [""]
    ]
    assert holds(read, written)


@pytest.mark.parametrize(
    ("name", "sources", "program"),
    [
        ("every-key", [], "{python}"),
        ("go", ["main.go", "go.mod", "go.sum"], "{build}/agent"),
        ("python", ["agent.py", "requirements.txt"], "{build}/venv/{bin}/python"),
    ],
)
def test_manifests_are_read(folder, name, sources, program):
    for source in sources:
        write(folder / "manifests" / name / source, "")
    path = folder / "manifests" / name / "agent.yaml"
    manifest, written = read_manifest(path), yaml.safe_load(path.read_bytes())
    assert (manifest.name, manifest.command[0]) == (written["name"], program)
    assert holds(manifest.build, written["build"])
    assert holds(manifest.sources, written["sources"])
    assert holds(manifest.outputs, written.get("outputs", []))


def test_a_generated_agent_talks_to_the_harness_and_fails_what_the_docs_say(folder):
    agent = "first=" + shlex.join([sys.executable, "agent/agent.py"])
    checked = readproof(folder, "check-agent", agent)
    assert checked.code == 0, checked.output
    section = (ROOT / "docs/upgrading.md").read_text().partition("## Agents from")[2].partition("\n## ")[0]
    documented = re.findall(r"`(.+?)`", "".join(re.findall(r"^\| `.*?\|", section, re.MULTILINE)))
    selection = ["--profile", "aun", "-k", " or ".join(["contract", *documented]), "--keep-going"]
    done = readproof(folder, "run", "--agent", agent, *selection, "--timeout-scale", "0.3")
    changed = {name for name, status in done.statuses.items() if status != "passed"}
    assert changed == {f"{name}[first]" for name in documented}
