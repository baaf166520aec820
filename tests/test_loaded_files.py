"""`--resume` notices an edit to any file that an agent says it has loaded."""

import json
import os
import shutil

import pytest

from outcomes import journal_of, passed
from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.runs.outcome.journal import Entry, JournalWriter, read_journal
from readproof.runs.parties.loaded_files import LoadedFiles
from support import PASSING_STEP, case, readproof, scripted_agent, write, write_cases

LAZY_IMPORTS = {
    "python": ("aun_adapter.py", "    async def call(", "        import lazy", "lazy.py"),
    "typescript": ("aun_adapter.ts", "  async call(", 'await import("../sdk/lazy.cjs");', "lazy.cjs"),
    "javascript": ("adapter.js", "  call(", 'await import("./linked/lazy.mjs");', "lazy.mjs"),
}


def agent_with_a_lazy_import(folder, language):
    """Its first call loads a file from `sdk`, beside its own folder. Returns that file."""
    adapter, method, statement, name = LAZY_IMPORTS[language]
    readproof(folder, "new-agent", "--language", language, "agent")
    lines = (folder / "agent" / adapter).read_text().splitlines()
    at = next(number for number, line in enumerate(lines) if line.startswith(method))
    lines[at] = lines[at].replace("  call(", "  async call(") + f"\n{statement}"
    (folder / "agent" / adapter).write_text("\n".join(lines))
    if language == "python":  # This spares building a virtual environment.
        manifest = {"name": "agent", "sources": ["*.py"], "command": ["{python}", "agent.py"]}
        write(folder / "agent/agent.yaml", json.dumps(manifest | {"env": {"PYTHONPATH": "../sdk"}}))
    if language == "javascript":
        (folder / "agent/linked").symlink_to("../sdk")
    return write(folder / "sdk" / name, "1")


@pytest.mark.parametrize("language", LAZY_IMPORTS)
def test_an_edit_to_an_sdk_beside_the_agents_folder_makes_results_stale(tmp_path, language):
    def resumed(folder):
        done = readproof(folder, "run", "cases.yaml", "--agent", "agent", "--resume")
        assert done.code == 0, done.output
        return [result["reused"] for result in done.results.values()], done.output

    write_cases(tmp_path / "first/cases.yaml", case("asks", PASSING_STEP))
    lazy = agent_with_a_lazy_import(tmp_path / "first", language)
    resumed(tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "second", symlinks=True)
    assert resumed(tmp_path / "second")[0] == [True]
    write(tmp_path / "second/sdk" / lazy.name, "2")
    reused, output = resumed(tmp_path / "second")
    assert (reused, f"{lazy.name} changed, which agent agent loads" in output) == ([False], True)


def test_a_file_that_is_gone_or_was_saved_during_the_run_vouches_for_nothing(tmp_path):
    manifest = parse_spec(str(scripted_agent(tmp_path))).manifest
    old, saved = write(tmp_path / "old.py", "1"), write(tmp_path / "saved.py", "1")
    files = LoadedFiles(manifest)
    os.utime(saved, (files._since + 1e-6,) * 2)
    changed = [
        LoadedFiles(manifest).first_changed(files.describe([str(path)]))
        for path in (old, saved, tmp_path / "gone.py")
    ]
    assert changed == ["", "../saved.py", "../gone.py"]


def test_the_journal_writes_a_list_of_files_once_and_can_plan_further_runs(tmp_path):
    first, second = (passed(instances_of(each, ["mine"])[0]) for each in built_in_cases()[:2])
    entries = [Entry(result, {}, {"mine": {"sdk.py": "hash"}}) for result in (first, second)]
    writer = JournalWriter(tmp_path, journal_of(first).header, entries[:1])
    writer.plan((second,))
    writer.add(entries[1])
    journal = read_journal(tmp_path)
    assert (list(journal.entries.values()), journal.header.planned) == (entries, (first, second))
    assert (tmp_path / "journal.jsonl").read_text().count("sdk.py") == 1
