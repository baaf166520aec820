"""Windows' command lines, and checks of a toolchain, as far as any system can test them."""

import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readproof.agents import building
from readproof.agents.manifest import agent_environment, read_manifest
from readproof.agents.protocol import AgentError
from readproof.system.commands import join_for_powershell, split_for_windows
from support import ROOT, write


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'sdk --dir="C:\My Files" -v', ["sdk", r"--dir=C:\My Files", "-v"]),
        (
            r'"C:\Program Files\node.exe"  \\host\share\a.js',
            [r"C:\Program Files\node.exe", r"\\host\share\a.js"],
        ),
        (r'sdk "C:\My Files\" ""', ["sdk", "C:\\My Files\\", ""]),
        (r"C:\Users\O'Brien\sdk #1 C:\O'Neil", [r"C:\Users\O'Brien\sdk", "#1", r"C:\O'Neil"]),
        ("""node -e 'say("it''s")'""", ["node", "-e", """say("it's")"""]),
    ],
)
def test_a_windows_line_is_split_as_it_was_meant(line, words):
    assert split_for_windows(line) == words


@pytest.mark.parametrize("line", [r'sdk --dir="C:\My Files', "sdk 'one two"])
def test_an_open_quote_is_refused(line):
    with pytest.raises(ValueError, match="No closing quotation"):
        split_for_windows(line)


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        (r".\sdk\agent.yaml", r".\sdk\agent.yaml"),
        ("my sdk", '"my sdk"'),
        ("send[go,python]", '"send[go,python]"'),
        ("a;b&(c)", '"a;b&(c)"'),
        ("@all", '"@all"'),
        ("-ksend.row", '"-ksend.row"'),
        ("it's $HOME", "'it''s $HOME'"),
        ("`n\u2019", "'`n\u2019\u2019'"),
    ],
)
def test_powershell_takes_a_shown_word_as_text(word, shown):
    assert join_for_powershell(["readproof", "-k", word]) == f"readproof -k {shown}"


@given(st.lists(st.text("a \\'\"$-=", max_size=6)))
def test_a_shown_line_is_read_back(words):
    assert split_for_windows(join_for_powershell(words)) == words


def test_a_check_of_the_toolchain_that_never_returns_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "NEED_SECONDS", 0.01)
    need = {"run": ["{python}", "-c", "import threading; threading.Event().wait()"], "remedy": "mend it"}
    path = write(tmp_path / "agent.yaml", json.dumps({"name": "mine", "command": ["sdk"], "needs": [need]}))
    with pytest.raises(AgentError, match="did not finish"):
        building.build(read_manifest(path), print)


def test_on_windows_the_browser_is_not_run_with_the_version_flag(tmp_path):
    env = agent_environment()
    real = shutil.which(env.get("READPROOF_CHROMIUM", "chromium"))
    browser = write(tmp_path / "chrome", f'#!/bin/sh\n[ "$1" != --version ] && exec "{real}" "$@"\n')
    browser.chmod(0o755)
    as_windows = "data:text/javascript,Object.defineProperty(process, 'platform', {value: 'win32'})"
    command = ["node", "--import", as_windows, ROOT / "agents/javascript/launcher.mjs", "--version"]
    env |= {"READPROOF_CHROMIUM": str(browser), "TEMP": str(tmp_path)}
    assert re.fullmatch(r"\w+/\d+[\d.]+\n", subprocess.check_output(command, env=env, text=True))
