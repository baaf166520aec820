"""new-agent, check-agent, and agents behind a TCP port."""

import json
import socket
import subprocess
import sys

import pytest

from readproof.agents.scaffold import ADAPTERS
from support import ROOT, readproof, write

NOISY_SDKS = {
    "python": ("aun_client/__init__.py", '\nprint("SDK loaded", flush=True)\n'),
    "typescript": ("aun/client.ts", '\nconsole.log("SDK loaded");\n'),
    "javascript": ("aun/client.js", '\nconsole.log("SDK loaded");\n'),
    "go": ("aun/noise.go", 'package aun\n\nimport "fmt"\n\nfunc init() { fmt.Println("SDK loaded") }\n'),
}
SAMPLE = ROOT / "agents/python/agent.py"


@pytest.mark.parametrize("language", ADAPTERS)
def test_a_new_agent_passes_although_its_sdk_prints(tmp_path, language):
    assert readproof(tmp_path, "new-agent", "--language", language, "my sdk").code == 0
    folder = tmp_path / "my sdk"
    with (folder / NOISY_SDKS[language][0]).open("a") as source:
        source.write(NOISY_SDKS[language][1])
    assert (folder / "Dockerfile").is_file()
    assert len((folder / ADAPTERS[language]).read_text().splitlines()) < 150
    cache = {"READPROOF_CACHE": str(tmp_path / "cache")}
    checked = readproof(tmp_path, "check-agent", folder, env=cache)
    assert checked.code == 0, checked.output
    done = readproof(tmp_path, "run", "--agent", folder, "--phase", "sdk", "--shard", "1/20", env=cache)
    assert set(done.statuses.values()) == {"passed"}, done.output
    assert "sample" not in done.output.partition("verdict:")[2].partition(",")[0]
    assert "SDK loaded" in (tmp_path / "reports/logs/my-sdk.agent.log").read_text()


def test_new_agent_overwrites_nothing(tmp_path):
    write(tmp_path / "taken/agent.py", "mine")
    assert readproof(tmp_path, "new-agent", "--language", "python", "taken").code == 2
    assert (tmp_path / "taken/agent.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("os.dup2(2, 1)", "print('INFO starting', flush=True)", 'not JSON: "INFO starting"'),
        (' + "\\n")', ")", "with no newline"),
        ("CONTROL.flush()", "pass", "did not flush its reply"),
        (
            'self.unsubscribers.pop(request["handler"])()',
            "pass",
            "wrong  aun: a handler that blocks, release and unsubscribe",
        ),
        ('"device": self.name', '"device": "phone"', "which was never opened"),
    ],
)
def test_check_agent_says_what_is_wrong(tmp_path, old, new, cause):
    text = SAMPLE.read_text().replace("Path(__file__)", f"Path({str(SAMPLE)!r})")
    assert old in text
    write(tmp_path / "agent.py", text.replace(old, new))
    spec, path = f"mine={sys.executable} agent.py", {"PYTHONPATH": str(SAMPLE.parent)}
    done = readproof(tmp_path, "check-agent", spec, "--timeout-scale", "0.3", env=path)
    assert done.code != 0
    assert cause in done.output


def test_an_agent_behind_a_tcp_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        spec = f"remote=tcp://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, "-m", "readproof", "run", "--agent", spec, "-k", "one-call"]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as run:
            with listener.accept()[0] as connection:
                subprocess.run([sys.executable, SAMPLE], stdin=connection, stdout=connection, check=False)
            assert "remote (sample)" in run.stdout.read()
    assert run.returncode == 0


def test_a_name_that_an_agent_cannot_have_is_named_as_the_cause(tmp_path):
    done = readproof(tmp_path, "run", "--agent", "sdk-0.5=python agent.py")
    assert (done.code, "'sdk-0.5' cannot name an agent" in done.output) == (2, True)


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_a_new_agent_claims_and_installs_nothing_of_arkrets(tmp_path, language):
    readproof(tmp_path, "new-agent", "--language", language, "mine")
    text = "".join(path.read_text() for path in (tmp_path / "mine").iterdir() if path.is_file())
    assert [word for word in ("arkret_wire_2", "scope_policy", "aiohttp", "rfc8785") if word in text] == []


@pytest.mark.parametrize(
    ("language", "command"), [("python", [sys.executable, "agent.py"]), ("typescript", ["node", "agent.ts"])]
)
def test_a_new_arkret_agent_follows_the_current_policy_alone(tmp_path, language, command):
    readproof(tmp_path, "new-agent", "--language", language, "--profile", "arkret", "mine")
    hello = subprocess.check_output(command, cwd=tmp_path / "mine", input=b'{"id": 1, "op": "hello"}\n')
    said = json.loads(hello)["result"]
    assert (said["profiles"], sorted(said["features"])) == (
        ["arkret"],
        ["arkret_wire_2", "auto_reconnect", "scope_policy"],
    )


@pytest.mark.parametrize(("keyword", "has_partner"), [("one-call", False), ("shared-aid-matrix.p2p", True)])
def test_the_partner_joins_only_for_a_selected_matrix(tmp_path, keyword, has_partner):
    done = readproof(tmp_path, "run", "--agent", f"mine={sys.executable} {SAMPLE}", "-k", keyword)
    assert (done.code, "partner" in done.output) == (0, has_partner)
