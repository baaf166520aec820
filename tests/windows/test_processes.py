"""Starting and ending programs on Windows."""

import _winapi
import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest

from readproof.system import start_tree
from support import COMMAND, PASSING_STEP, ROOT, case, readproof, write, write_cases

SHOW_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:]))"
KEYBOARD = """
import ctypes, signal, subprocess, sys
signal.signal(signal.SIGINT, lambda *_: None)
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # A CI runner may have turned Ctrl-C off.
run = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stdout, stderr=sys.stdout)
if sys.stdin.read() == "Ctrl-C":
    ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
else:
    run.kill()
sys.exit(run.wait())
"""
HALF_STARTED = """
import asyncio, os, pathlib, sys
from readproof.agents import channel, process
from readproof.system import processes
def pause(pid):
    print(pid, flush=True)
    sys.stdin.read()
process.ProcessTree = processes.ProcessTree = pause
command = [sys.executable, "-c", ""]
if sys.argv[1] == "agent":
    asyncio.run(process.ProcessLauncher(command, os.environ).launch(channel.AgentLog(None)))
else:
    processes.start_tree(command, pathlib.Path(), os.environ)
"""


def write_batch(path, script):
    """As with npm, a script for other systems lies beside it under the bare name."""
    write(path.with_suffix(""), "#!/bin/sh")
    write(path, f'@"{sys.executable}" "{script}" %*\n')


def test_batch_files_on_the_path_and_in_the_folder_build_and_start_an_agent(tmp_path):
    folder = tmp_path / "my sdk"
    note = write(tmp_path / "note.py", f"import sys; sys.stdout = open('built.json', 'w'); {SHOW_ARGUMENTS}")
    write_batch(tmp_path / "my tools" / "npm.cmd", note)
    write_batch(folder / "bin" / "start.bat", ROOT / "agents" / "python" / "agent.py")
    manifest = {
        "name": "mine",
        "env": {"PATH": str(tmp_path / "my tools")},
        "build": [r'npm ci --dir="C:\My Files" sdk@>=1 "a&b"'],
        "command": ["bin/start"],
    }
    write(folder / "agent.yaml", json.dumps(manifest))
    cases = write_cases(tmp_path / "cases.yaml", case("asks", PASSING_STEP))
    done = readproof(tmp_path, "run", cases, "--agent", folder, env={"READPROOF_CACHE": str(tmp_path)})
    assert (done.code, done.statuses) == (0, {"asks[mine]": "passed"}), done.output
    assert json.loads((folder / "built.json").read_bytes()) == ["ci", r"--dir=C:\My Files", "sdk@>=1", "a&b"]


@pytest.mark.parametrize("word", ["%PATH%", 'a"&b', "a\nb"])
def test_an_argument_that_cmd_would_alter_is_refused(tmp_path, word):
    write(tmp_path / "npm.cmd", "")
    with pytest.raises(OSError, match="batch file's argument"):
        start_tree(["npm", word], tmp_path, os.environ)


def end_hung_run(folder, how, workers=1):
    """Returns the exit code and the output, once the hung agent's orphan has ended too."""
    cases = write_cases(folder / "cases.yaml", case("hangs", PASSING_STEP), case("too", PASSING_STEP))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(300)
        script = ROOT / "tests" / "agents" / "with_an_orphan.py"
        agent = f'hung="{sys.executable}" "{script}" {listener.getsockname()[1]}'
        flags = ["--agent", agent, "--timeout-scale", "100", "-n", str(workers)]
        run = subprocess.Popen(
            [sys.executable, "-c", KEYBOARD, *COMMAND, "run", cases, *flags],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=subprocess.CREATE_NO_WINDOW,  # With a console of its own, no Ctrl-C reaches pytest.
        )
        with listener.accept()[0] as orphan:
            output = run.communicate(how, timeout=120)[0].decode()
            orphan.settimeout(60)
            with contextlib.suppress(ConnectionResetError):
                assert orphan.recv(1) == b""
    return run.returncode, output


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_writes_the_reports_and_ends_what_the_agent_started(tmp_path, workers):
    code, output = end_hung_run(tmp_path, b"Ctrl-C", workers)
    assert (code, (tmp_path / "reports/summary.md").exists()) == (130, True), output
    assert "Traceback" not in output


def test_a_killed_run_takes_what_the_agent_started_with_it(tmp_path):
    code, output = end_hung_run(tmp_path, b"kill")
    assert code == 1, output


@pytest.mark.parametrize("kind", ["agent", "hook"])
def test_a_killed_run_takes_a_child_that_it_was_still_starting(kind):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HALF_STARTED, kind], **pipes) as run:
        child = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, int(run.stdout.readline()))
        run.kill()
    assert _winapi.WaitForSingleObject(child, 30_000) == _winapi.WAIT_OBJECT_0


def test_ctrl_break_is_taken_as_ctrl_c():
    """Wine cannot send it through a console."""
    script = "import signal, readproof.system as s; s.interrupt_on_termination(); "
    script += "signal.raise_signal(signal.SIGBREAK)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert b"KeyboardInterrupt" in done.stderr


@pytest.mark.parametrize("ending", ["sys.exit", "os._exit"])
def test_a_tree_that_was_released_outlives_us(ending):
    """A server's `start` command leaves the server running in this way."""
    script = (
        "import os, pathlib, sys, readproof.system as s; echo = [sys.executable, '-c', 'print(input())']; "
    )
    script += "s.start_tree(echo, pathlib.Path(), os.environ, stdin=0, stdout=1)[1].release(); "
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", f"{script}{ending}(0)"], **pipes) as run:
        assert run.wait() == 0
        assert run.communicate(b"alive\n")[0].strip() == b"alive"
