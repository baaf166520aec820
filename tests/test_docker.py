"""These need a Docker engine, and the images of `make images`. CI runs them with `-m docker`."""

import json
import os
import signal
import subprocess

import docker
import pytest

from readproof.agents.manifest import read_manifest
from readproof.containers.builders import has_buildkit
from readproof.containers.engine import RUN_LABEL, labels
from readproof.containers.images import agent_image, base_arguments
from serving import served
from support import COMMAND, FAILING_STEP, PASSING_STEP, ROOT, case, readproof, write, write_cases

pytestmark = pytest.mark.docker


@pytest.fixture
def engine():
    return docker.from_env()


def leftovers(engine):
    ours = {"label": RUN_LABEL}
    return engine.containers.list(all=True, filters=ours), engine.networks.list(filters=ours)


def paused_run(folder):
    """A run that waits, with its containers up, for a line on its stdin."""
    path = write_cases(folder / "cases.yaml", case("fails", FAILING_STEP))
    command = [*COMMAND, "run", path, "--docker", "--agent", "python", "--pause-on-failure"]
    run = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert any("paused" in line for line in run.stdout)
    return run


@pytest.mark.parametrize(("ending", "code"), [(None, 1), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_containers_are_confined_and_then_removed(tmp_path, engine, ending, code):
    with paused_run(tmp_path) as run:
        containers, (network,) = leftovers(engine)
        assert network.attrs["Internal"]
        assert len(containers) == 2
        for container in containers:
            assert container.attrs["HostConfig"]["Memory"] == 2**30
            assert container.attrs["Config"]["User"] == "nobody"
            assert list(container.attrs["NetworkSettings"]["Networks"]) == [network.name]
        if ending:
            run.send_signal(ending)
            run.wait()
        else:
            run.communicate("\n")
    assert (run.returncode, leftovers(engine)) == (code, ([], []))


def test_the_next_run_removes_a_killed_runs_leftovers_and_nothing_else(tmp_path, engine):
    elsewhere = engine.networks.create(
        "readproof-test-elsewhere", internal=True, labels=dict.fromkeys(labels(""), "x")
    )
    try:
        with paused_run(tmp_path / "live") as live:
            with paused_run(tmp_path / "dead") as dead:
                dead.kill()
            assert len(leftovers(engine)[1]) == 3
            path = write_cases(tmp_path / "cases.yaml", case("a", PASSING_STEP), case("b", PASSING_STEP))
            assert readproof(tmp_path, "run", path, "--docker", "--agent", "python", "-n", "2").code == 0
            assert [len(found) for found in leftovers(engine)] == [2, 2]
            live.communicate("\n")
        assert leftovers(engine) == ([], [elsewhere])
    finally:
        elsewhere.remove()


def test_fastaun_discovers_its_gateway_and_registers(tmp_path):
    done = readproof(tmp_path, "run", "--docker", "--agent", "fastaun", "-k", "registered-aid")
    assert list(done.statuses.values()) == ["passed"], done.output
    assert "group identity imported" not in (tmp_path / "reports/logs/fastaun.agent.log").read_text()
    image = done.report["run"]["agents"][0]["image"]
    write(tmp_path / "ready/agent.yaml", json.dumps({"name": "ready", "image": image}))
    assert readproof(tmp_path, "run", "--docker", "--agent", "ready", "-k", "one-call").code == 0


def test_a_container_reaches_a_users_server_under_its_own_domain(tmp_path):
    with served(tmp_path, "--domain", "north.test", "--domain", "south.test") as running:
        flags = ("--docker", "--agent", "fastaun", "--server", running.save(tmp_path))
        done = readproof(tmp_path, "run", *flags, "-k", "registered-aid or one-send")
    assert {(each["status"], each["server"]) for each in done.results.values()} == {("passed", "served")}


def test_no_engine_and_a_failed_build_are_exit_3(tmp_path, engine):
    done = readproof(tmp_path, "run", "--docker", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
    assert (done.code, "cannot reach the Docker engine" in done.output) == (3, True)
    base = base_arguments().get("PYTHON_BASE", "python:3.12-slim")
    write(tmp_path / "bad/Dockerfile", f"FROM {base}\nRUN echo no such module && false\n")
    write(tmp_path / "bad/agent.yaml", "name: bad\ncommand: [none]\n")
    done = readproof(tmp_path, "run", "--docker", "--agent", "bad")
    assert (done.code, "no such module" in done.output, leftovers(engine)) == (3, True, ([], []))


def test_a_users_image_is_built_with_buildkit_and_from_all_its_context(tmp_path, monkeypatch, engine):
    if not has_buildkit():
        monkeypatch.setenv("PATH", os.defpath)  # Debian's own client has BuildKit built in.
    if not has_buildkit():
        pytest.skip("no docker command has BuildKit")
    base = base_arguments().get("PYTHON_BASE", "python:3.12-slim")
    write(tmp_path / "Dockerfile", f"FROM {base}\nRUN --mount=target=/context cp /context/sdk.txt /\n")
    manifest = read_manifest(
        write(tmp_path / "agent.yaml", "{name: mine, command: [x], sources: [Dockerfile]}")
    )
    images = []
    for version in ("first", "first", "second"):
        write(tmp_path / "sdk.txt", version)
        images.append(agent_image(manifest, print))
    for image in set(images):
        engine.images.remove(image, force=True)
    assert images[0] == images[1] != images[2]


@pytest.mark.parametrize("is_broken", [False, True])
def test_compose_runs_a_users_own_agent_and_fails_with_a_broken_one(tmp_path, engine, is_broken):
    readproof(tmp_path, "new-agent", "--language", "python", "mine")
    if is_broken:
        write(tmp_path / "mine/agent.py", "raise SystemExit(1)\n")
    (reports := tmp_path / "reports").mkdir()
    owner = os.getuid() or 4321
    os.chown(reports, owner, -1)
    variables = {
        "MY_AGENT": str(tmp_path / "mine"),
        "READPROOF_REPORTS": str(reports),
        "READPROOF_AGENTS": "python fastaun",
        "READPROOF_FLAGS": "-k 'one-call or integer-in-an-event.p2p.2p63'",
    }
    script = [ROOT / "scripts/compose.sh", "docker/own-agent.override.yml"]
    done = subprocess.run(script, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert done.returncode == (3 if is_broken else 0), done.stdout + done.stderr
    assert not engine.containers.list(all=True, filters={"name": "cross-sdk"})
    if not is_broken:
        assert "python (mine 1)" in done.stdout
        assert "1 known" in done.stdout
        assert "AUNClient initialized" not in done.stdout
        assert "AUNClient initialized" in (reports / "logs/compose.log").read_text()
        assert (reports / "results.json").stat().st_uid == owner
