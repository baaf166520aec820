"""The commands of server.yaml: shell syntax, secrets, staleness, and undoing after an interrupt."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from readproof.agents.manifest import read_manifest
from readproof.deployments.reading import read_deployment
from readproof.errors import UsageError
from readproof.redaction import redact
from readproof.runs.parties.servers import open_server
from serving import SENT, served, server_case
from support import COMMAND, readproof, write, write_cases

LOCAL = "ws://127.0.0.1:1/aun"
SECRET = "fl4Zq81LmX02flagBBBB"
PLACES = ("version", "start", "stop", "controls")


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    monkeypatch.setattr("readproof.redaction._settings", [])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("served")) as running:
        yield running


def deployment(folder, command, place="controls", gateway=LOCAL):
    written = {place: {"restart": command} if place == "controls" else command}
    manifest = {"name": "kite", "domains": [{"gateway": gateway}], **written}
    return read_deployment([str(write(folder / "server.yaml", json.dumps(manifest)))])


@pytest.mark.parametrize(
    "command",
    [
        *("echo a && b", "a&&b", "a; b", "a|b", "a >log", "a 2>&1", "a <in", "a &", "a\nb", "a \\\n  b"),
        *("echo $GIT_SHA", 'echo "v${SHA}"', "echo $(git describe)", "echo `date`", "echo %GIT_SHA%"),
        *("rm data/*", "cat server.y?ml", "rm {a,b}", "sh ~/x.sh", "A=1 x", "cd x", "a # b", "sh -c a && b"),
        *(["a", "&&", "b"], ["a", "2>&1"], ["echo", "$GIT_SHA"], ["curl", "-H", "Key: ${KEY}"]),
        *(["rm", "data/*"], ["sh", "x.sh", "$sha"], ["A=1", "x"]),
    ],
)
def test_shell_syntax_is_refused_in_every_command_of_both_manifests(tmp_path, command):
    for place in PLACES:
        with pytest.raises(UsageError, match=r"server\.yaml:1: commands run with no shell"):
            deployment(tmp_path, command, place)
    with pytest.raises(UsageError, match="no shell"):
        read_manifest(write(tmp_path / "agent.yaml", json.dumps({"name": "a", "command": command})))


@pytest.mark.parametrize(
    "command",
    [
        *("sh -c 'a && echo $B'", 'bash -ec "echo $B >c"', "echo '$A' '&&' '*'", "find . -exec rm {} ;"),
        *("curl http://127.0.0.1/x?a=1&b=2", "pip install .[dev] a>=1", "docker inspect -f {{.Image}} k"),
        *(["sh", "-c", "a | b $C"], ["ssh", "host", "a", "&&", "b"], ["find", ".", "-name", "*.db"]),
        *(["awk", "{print $1}"], ["{python}", "-c", "print('$HOME' > 'a')"], "a\n  --flag\n"),
    ],
)
def test_what_needs_no_shell_of_ours_is_accepted(tmp_path, command):
    assert deployment(tmp_path, command).hooks["restart"]


def test_a_manifest_of_the_second_release_means_the_same():
    path = Path(__file__).parent / "released/eed8f73/server.yaml"
    read, written = read_deployment([str(path)]), yaml.safe_load(path.read_bytes())
    assert (read.name, read.quiet_ms) == (written["name"], written["quiet_ms"])
    assert [{"name": each.domain, "gateway": each.url} for each in read.gateways] == written["domains"]
    commands = {"version": written["version"], **written["controls"]}
    assert {"version": read.version, **read.hooks} == {
        name: (sys.executable, *words[1:]) for name, words in commands.items()
    }


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("words", "secret"),
    [
        (["--key", "{}"], "0123456789abcdef"),
        (["-u", "admin:{}"], "0123456789abcdef"),
        (["-H", "X-Admin-Key: {}"], "0123456789abcdef"),
        (["https://{}@admin.test/?sig={}"], "0123456789abcdef"),
        (["postgres://kite:{}@db.test/kite"], "01234@56789abcdef"),
        (["sh", "-c", "kitectl --key {} restart"], "0123456789abcdef"),
        (["-p", "{}"], SECRET),
    ],
)
def test_a_secret_of_a_command_is_hidden_without_its_name(tmp_path, place, words, secret):
    deployment(tmp_path, ["run", *(word.replace("{}", secret) for word in words)], place)
    assert redact(f"denied {secret} now") == "denied <redacted> now"


@pytest.mark.parametrize(
    "url", [f"ws://{SECRET}@127.0.0.1/", f"http://127.0.0.1/?key={SECRET}", f"127.0.0.1/?a=1&auth={SECRET}"]
)
def test_a_refused_url_is_shown_without_its_secret(url):
    with pytest.raises(UsageError) as refusal:
        read_deployment([url])
    assert "<redacted>" in refusal.value.cause
    assert SECRET not in refusal.value.cause


@pytest.mark.parametrize("command", [{"run": ["x", "--key", SECRET]}, {"run": f"x --key {SECRET}"}])
def test_a_command_of_the_wrong_shape_is_shown_without_its_secret(tmp_path, command):
    with pytest.raises(UsageError, match="<redacted>") as refusal:
        deployment(tmp_path, command)
    assert SECRET not in refusal.value.cause


@pytest.mark.parametrize("flags", [(), ("-n", 2, "--allure")])
def test_no_output_of_a_run_holds_a_secret(tmp_path, server, flags):
    secrets = {"flag": "0123456789flag", "url": "0123456789url", "env": "0123456789env", "short": "q7x"}
    echo = "import os, sys; print(sys.argv[2], os.environ['KITE_TOKEN'], '0123456789url')"
    hook = ["{python}", write(tmp_path / "hook.py", echo).name, "--key", secrets["flag"], "--pass", "q7x"]
    domains = [{"gateway": f"{server.manifest['domains'][0]['gateway']}?key={secrets['url']}"}]
    server.save(tmp_path, domains=domains, version=hook, controls={"logs": hook})
    write_cases(tmp_path / "c.yaml", server_case("logs", {"control": "logs"}))
    done = readproof(tmp_path, "run", "c.yaml", "--server", ".", *flags, env={"KITE_TOKEN": secrets["env"]})
    assert (done.code, "<redacted> <redacted> <redacted>" in done.output) == (3, True), done.output
    files = [path.read_text("utf-8") for path in (tmp_path / "reports").rglob("*") if path.is_file()]
    assert [name for name, secret in secrets.items() if secret in "".join([done.output, *files])] == []


@pytest.mark.parametrize("edited", ["restart.sh", "lib/steps.py", "server.yaml", "hooks.log"])
def test_editing_a_hook_or_its_script_makes_results_stale(tmp_path, server, edited):

    write(tmp_path / "restart.sh", 'python "$HERE/lib/steps.py" >> hooks.log')
    for name in ("lib/steps.py", "hooks.log"):
        write(tmp_path / name, "")
    path = server.save(tmp_path, controls={"restart": ["sh", "-c", "sh restart.sh # first"]})

    def fingerprint():
        with open_server(read_deployment([str(path)]), 1, print) as info:
            return info.fingerprint

    before = fingerprint()
    write(tmp_path / edited, (tmp_path / edited).read_text().replace("first", "second") + "\n")
    assert (fingerprint() == before) == (edited == "hooks.log")


def test_a_restart_that_restarts_nothing_is_an_error(tmp_path, server):
    write_cases(tmp_path / "c.yaml", server_case("restart", {"control": "restart"}))
    server.save(tmp_path, controls={"restart": ["{python}", "-c", "pass"]})
    done = readproof(tmp_path, "run", "c.yaml", "--server", ".", "--timeout-scale", 0.2)
    assert (done.code, "its restart hook had no effect" in done.output) == (3, True), done.output


@pytest.mark.parametrize(
    ("ending", "flags"),
    [(signal.SIGTERM, ()), (signal.SIGINT, ("-n", "2")), (signal.SIGKILL, ())],
    ids=["term", "int-workers", "kill"],
)
def test_a_cut_link_is_healed_after_an_interrupt_or_before_the_next_run(tmp_path, ending, flags):
    abroad = {"users": {"bob": {"domain": "two"}}, "phase": "federation"}
    write_cases(tmp_path / "cut.yaml", server_case("cut", {"control": "cut_link"}, {"control": "logs"}))
    write_cases(tmp_path / "far.yaml", server_case("far", SENT, **abroad))
    with served(tmp_path) as running, socket.create_server(("127.0.0.1", 0)) as listener:
        waits = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        running.save(tmp_path, controls=running.manifest["controls"] | {"logs": ["{python}", "-c", waits]})
        command = [*COMMAND, "run", "cut.yaml", "--server", ".", "--out", "first", *flags]
        listener.settimeout(120)
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run, listener.accept()[0]:
            run.send_signal(ending)
            run.wait()
        # With URLs alone, the second run could undo nothing.
        named = ["--server", "."] if ending == signal.SIGKILL else running.urls
        done = readproof(tmp_path, "run", "far.yaml", *named)
    assert (done.code, "undid cut_link" in done.output) == (0, ending == signal.SIGKILL), done.output
