"""`NAME@VERSION`, and the known failures that hold for some versions."""

import json

import pytest

from in_process import QUERY, load
from outcomes import agent, failed, outcome, passed
from readproof.agents.specs import parse_spec, parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.errors import UsageError
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.file import read_known_file
from readproof.runs.known.recording import record_failures
from readproof.runs.known.versions import includes
from support import PASSING_STEP, ROOT, case, readproof, write, write_cases

ENTRY = {"case": "c", "step": 1, "mismatch": "wrong", "reason": "a bug"}


def manifest(folder, **keys):
    written = {"name": "mine", "command": ["run", "sdk=={version}"], **keys}
    return str(write(folder / "agent.yaml", json.dumps(written)).parent)


def test_the_version_fills_the_manifest_and_each_has_its_own_build(tmp_path):
    folder = manifest(tmp_path, version="1.0", env={"SDK": "{version}"}, image="sdk:{version}")
    default, other = parse_specs([folder, f"{folder}@2.0-RC.1"])
    assert (default.name, default.launcher.command[1]) == ("mine", "sdk==1.0")
    assert (other.name, other.launcher.command[1]) == ("mine@2.0-RC.1", "sdk==2.0-RC.1")
    assert (other.manifest.env, other.manifest.image) == ({"SDK": "2.0-RC.1"}, "sdk:2.0-RC.1")
    assert default.manifest.build_folder != other.manifest.build_folder
    assert default.fingerprint() != other.fingerprint()
    assert parse_spec("FastAUN@0.5.19").manifest.build[-1][-1] == "fastaun==0.5.19"


def test_an_at_sign_in_a_folder_and_a_shells_variable_mean_what_they_did(tmp_path):
    folder = manifest(tmp_path / "sdk@2", command=["sh", "-c", "run ${version}"])
    assert (parse_spec(folder).name, parse_spec(folder).launcher.command[2]) == ("mine", "run ${version}")
    assert parse_spec("mine=npx sdk@2").launcher.command == ["npx", "sdk@2"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("python@2", "its manifest has no {version}"),
        ("FOLDER", "needs a version"),
        ("fastaun@", "is no version"),
        ("fastaun@../1", "is no version"),
        ("FOLDER@1 --pre", "is no version"),
    ],
)
def test_a_version_is_never_ignored_or_guessed(tmp_path, spec, cause):
    with pytest.raises(UsageError, match=cause):
        parse_spec(spec.replace("FOLDER", manifest(tmp_path)))


@pytest.mark.parametrize(
    ("ranges", "inside", "outside"),
    [
        (["0.5.2", "main"], "0.5.2 v0.5.2 main", "0.5.21 0.5"),
        (["0.5.*"], "0.5.9", "0.50.1"),
        ([">=0.5.9, <0.6"], "0.5.9 0.5.21 0.5.9rc1", "0.5.8 0.6.0 main"),
        ([">1, != 3"], "1.0.1 2", "1.0 3 4be21c0"),
    ],
)
def test_ranges(ranges, inside, outside):
    assert [each for each in f"{inside} {outside}".split() if includes(ranges, each)] == inside.split()


def known_file(folder, *entries):
    return write(folder / "known.yaml", json.dumps({"agents": {"mine": entries}}))


def judged(path, name):
    """The statuses of a run that fails, and of one that passes."""
    (run,) = instances_of(load(QUERY), [name])
    spec = manifest(path.parent, version="1") + name.removeprefix("mine")
    known = KnownFailures(parse_specs([spec]), [path], agents=[agent(name)])
    assert known.mistakes([run.case]) == []
    return [known.judge(run, each).status for each in (failed(run, "wrong"), passed(run))]


def test_an_entry_holds_for_its_versions_alone(tmp_path):
    path = known_file(tmp_path, ENTRY | {"versions": ["1", ">=3"]})
    assert judged(path, "mine@3") == judged(path, "mine") == ["known", "failed"]  # Its `hello` says 1.
    assert judged(path, "mine@2") == ["failed", "passed"]


@pytest.mark.parametrize("versions", [1.1, "", "~1", ">=main", ">=1,", ">=1 <2", []])
def test_a_range_that_cannot_be_read_is_refused(tmp_path, versions):
    with pytest.raises(UsageError, match=r"known\.yaml:1"):
        read_known_file(known_file(tmp_path, ENTRY | {"versions": versions}))


def test_recording_one_version_leaves_the_others_as_they_were(tmp_path):
    path, names = known_file(tmp_path, ENTRY), ["mine@1", "mine@2", "mine@3"]
    runs = instances_of(load(QUERY), names)
    results = [passed(runs[0]), failed(runs[1], "other"), failed(runs[2], "other")]
    for _ in range(2):
        record_failures(path, [runs[0].case], runs, outcome(*results, agents=tuple(map(agent, names))))
        assert [(each.agent, each.versions, each.mismatches) for each in read_known_file(path).entries] == [
            ("mine", ("!=1, !=2, !=3",), ("wrong",)),
            ("mine", ("2", "3"), ("other",)),
        ]


def test_two_versions_in_one_run(tmp_path):
    folder = manifest(
        tmp_path / "mine", command=["{python}", f"{ROOT}/agents/python/agent.py"], env={"V": "{version}"}
    )
    cases = write_cases(tmp_path / "cases.yaml", case("c", PASSING_STEP | {"expect": {"scope": "group"}}))
    path = known_file(
        tmp_path,
        ENTRY | {"mismatch": 'scope: expected "group" (string), got "p2p" (string)', "versions": "2"},
    )
    flags = ["--agent", f"{folder}@1", "--agent", f"{folder}@2", "--known-failures", path, "--keep-going"]
    done = readproof(tmp_path, "run", cases, *flags, "-k", "mine@1 or mine@2")
    assert done.statuses == {"c[mine@1]": "failed", "c[mine@2]": "known"}, done.output
    assert f"--agent {folder}@1 -k c" in done.output
