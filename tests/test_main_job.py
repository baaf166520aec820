import shlex
import subprocess
import sys

import pytest

from readproof.agents.specs import parse_spec
from support import ROOT, readproof

ADAPTER = ROOT / "agents" / "fastaun" / "agent.py"


@pytest.fixture(scope="module")
def fastaun_python():
    spec = parse_spec("fastaun")
    spec.prepare(lambda _: None)
    return spec.launcher.command[0]


def new_environment(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
    return folder / "bin"


def test_without_its_known_failures_fastaun_fails_on_int_02_and_later_cases_go_on(tmp_path, fastaun_python):
    agent = f"upstream={shlex.join([fastaun_python, str(ADAPTER)])}"
    done = readproof(
        tmp_path,
        "run",
        "--agent",
        agent,
        "--keep-going",
        "-k",
        "integer-in-an-event.p2p or offline-device-catches-up[",
    )
    assert done.code == 1
    assert "AUN-INT-02 (must)" in done.output
    assert "AUN-INT-03" not in done.output
    assert done.statuses["integer-in-an-event.p2p.2p53-less-1[upstream]"] == "passed"
    assert done.statuses["integer-in-an-event.p2p.2p53[upstream]"] == "failed"
    assert done.statuses["offline-device-catches-up[upstream]"] == "passed"


def test_fastaun_contacts_only_the_endpoints_it_is_given(tmp_path, fastaun_python):
    log = tmp_path / "hosts.log"
    command = shlex.join(
        [fastaun_python, str(ROOT / "tests/agents/audited_fastaun.py"), str(ADAPTER), str(log)]
    )
    selection = (
        "encrypted-message-crosses or registered-aid or switch-forgets-the-queries.p2p or automatic-reconnect"
    )
    done = readproof(tmp_path, "run", "--agent", f"audited={command}", "-k", selection)
    assert done.code == 0, done.output
    assert set(log.read_text().split()) == {"127.0.0.1"}


def test_the_adapter_starts_under_fastaun_0_5_19(tmp_path):
    python = new_environment(tmp_path / "venv", "fastaun==0.5.19") / "python"
    done = readproof(
        tmp_path, "run", "--agent", f"old={python} {ADAPTER}", "-k", "offline-device-catches-up["
    )
    assert done.code == 0, done.output
    assert "old (fastaun 0.5.19)" in done.output


def test_an_installed_copy_works_outside_the_checkout(tmp_path):
    """pip builds the wheel from the repository, so this covers both."""
    scripts = new_environment(tmp_path / "venv", f"git+{ROOT.as_uri()}")
    for arguments in (["run", "--agent", "python", "--phase", "contract"], ["faults", "-k", "AUN-CACHE-06"]):
        done = subprocess.run(
            [scripts / "readproof", *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_coverage_misses_nothing_and_waives_nothing_that_binds_an_aun_sdk(tmp_path):
    from readproof.catalogue.requirements import requirements_of

    assert readproof(tmp_path, "coverage").output.count(" 0 missing") == 2
    assert {each.binds for each in requirements_of("aun").values() if each.waived} == {"server"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["list", "-m", "targeted and encrypted"], "encrypted-targeted-message-stays-too"),
        (["explain", "aun-cache-03"], "stale-event-is-dropped"),
        (["explain", "stale-event-is-dropped"], "AUN-CACHE-03 (must)"),
        (["agents", "--agent", "python"], "python (sample)"),
    ],
)
def test_browsing(tmp_path, arguments, expected):
    done = readproof(tmp_path, *arguments)
    assert (done.code, expected in done.output) == (0, True), done.output


def test_an_agent_that_cannot_run_is_left_out_by_default_and_an_error_if_asked_for(tmp_path):
    no_browser = {"READPROOF_CHROMIUM": "no-such-browser"}
    default = readproof(tmp_path, "run", "-k", "one-call", env=no_browser)
    assert (default.code, default.report["verdict"]) == (0, "partial")
    assert "left out: agent javascript" in default.output
    asked = readproof(tmp_path, "run", "--agent", "javascript", env=no_browser)
    assert (asked.code, "install Chromium" in asked.output) == (3, True)


def test_agents_import_nothing_from_the_harness():
    sources = [path.read_text() for path in (ROOT / "agents").rglob("*.py")]
    assert sources
    assert not [text for text in sources if "import readproof" in text or "from readproof" in text]
