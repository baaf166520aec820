"""A result is reused, and shards are merged, only for the very same agent."""

import json
import sys

import pytest

from readproof.agents.protocol import AgentError
from readproof.agents.specs import parse_spec, refuse_ambiguity
from readproof.errors import UsageError
from support import write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("READPROOF_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name in ("agent/src/main.txt", "agent/Cargo.lock", "sdk/lib.txt"):
        write(tmp_path / name, "first")


def manifest(project, **keys):
    written = {"name": "mine", "command": ["agent"], "sources": ["src"], **keys}
    return write(project / "agent/agent.yaml", json.dumps(written))


def copying(source, target):
    return [["{python}", "-Sc", "import shutil, sys; shutil.copyfile(*sys.argv[1:])", source, target]]


def fingerprint(text="agent"):
    spec = parse_spec(text)
    spec.prepare(lambda _: None)
    return spec.fingerprint()


@pytest.mark.parametrize("changed", ["../sdk/lib.txt", "Cargo.lock"])
@pytest.mark.parametrize("target", ["{build}/made", "made"])
def test_a_change_outside_sources_is_built_and_counts(tmp_path, changed, target):
    manifest(tmp_path, build=copying(changed, target))
    first, again = fingerprint(), fingerprint()
    write(tmp_path / "agent" / changed, "second")
    assert first == again != fingerprint()


@pytest.mark.parametrize("source", ["src", "src/**/*.txt", "./", "."])
def test_an_sdk_behind_a_link_counts_and_a_cycle_ends(tmp_path, source):
    (tmp_path / "agent/src/sdk").symlink_to(tmp_path / "sdk")
    (tmp_path / "sdk/back").symlink_to(tmp_path / "agent/src")
    manifest(tmp_path, sources=[source])
    first, again = fingerprint(), fingerprint()
    write(tmp_path / "sdk/lib.txt", "second")
    assert first == again != fingerprint()


def test_only_the_named_variables_count(tmp_path, monkeypatch):
    manifest(tmp_path, env_inputs=["SDK_BRANCH"])
    first = fingerprint()
    monkeypatch.setenv("UNNAMED", "1")
    again = fingerprint()
    monkeypatch.setenv("SDK_BRANCH", "next")
    assert first == again != fingerprint()


def test_the_commands_own_script_counts(tmp_path):
    manifest(tmp_path, command=["{python}", "../sdk/lib.txt"])
    first = fingerprint()
    write(tmp_path / "sdk/lib.txt", "second")
    assert first != fingerprint()


def test_an_output_that_matches_nothing_is_refused(tmp_path):
    manifest(tmp_path, build=copying("Cargo.lock", "{build}/made"), outputs=["maid"])
    with pytest.raises(AgentError, match="'maid' matches no file"):
        fingerprint()


@pytest.mark.parametrize(
    "command",
    [
        "echo building && make",
        ["echo", "building", "&&", "make"],
        "make | tee",
        "echo a > b",
        "echo a ; make",
    ],
)
def test_a_shell_operator_is_refused_rather_than_passed_as_an_argument(tmp_path, command):
    manifest(tmp_path, build=[command])
    with pytest.raises(UsageError, match="no shell"):
        fingerprint()


def test_commands_with_other_arguments_or_scripts_are_other_agents(tmp_path):
    command = f"mine='{sys.executable}' sdk/lib.txt"
    first, again, other = fingerprint(command), fingerprint(command), fingerprint(f"{command} --old")
    write(tmp_path / "sdk/lib.txt", "second")
    assert first == again
    assert len({first, other, fingerprint(command)}) == 3


def test_a_folder_with_a_built_ins_name_must_be_told_apart(tmp_path):
    refuse_ambiguity("python")
    manifest(tmp_path).parent.rename("python")
    with pytest.raises(UsageError, match="ambiguous"):
        refuse_ambiguity("Python")
    for text, name in (("./python", "mine"), ("builtin:python", "python")):
        refuse_ambiguity(text)
        assert parse_spec(text).name == name
