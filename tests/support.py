"""What many tests need: the command as users run it, and small files to give it."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "readproof"]


@dataclass
class Done:
    code: int
    output: str
    folder: Path

    @property
    def report(self):
        path = self.folder / "reports" / "results.json"
        assert path.exists(), self.output
        return json.loads(path.read_bytes())

    @property
    def results(self):
        return {result["id"]: result for result in self.report["results"]}

    @property
    def statuses(self):
        """By the last part of each id, such as `my-case[python]`."""
        return {name.rpartition("/")[2]: result["status"] for name, result in self.results.items()}


def readproof(folder, *arguments, env=None, stdin=""):
    """Runs the command in `folder`, so that its reports land in `folder/reports`."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, **(env or {})},
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    assert not any(line.startswith("Traceback") for line in done.stdout.splitlines()), done.stdout
    return Done(done.returncode, done.stdout, Path(folder))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def case(name, *steps, devices=None, phase="sdk", **more):
    return {
        "id": name,
        "title": name,
        "phase": phase,
        "devices": devices or {"phone": "alice"},
        "steps": steps,
        **more,
    }


def write_cases(path, *cases, profile="aun"):
    return write(path, json.dumps({"profile": profile, "cases": cases}, indent=1, ensure_ascii=False))


PASSING_STEP = {"as": "phone", "call": "message.read_state", "expect": {"states": []}}
FAILING_STEP = {"as": "phone", "call": "message.read_state", "expect": {"scope": "group"}}


FAULTY = ROOT / "fixtures" / "faults" / "faulty_agent.py"


def faulty(name, *faults):
    """What --agent takes for the python sample with seeded faults."""
    return f"{name}={shlex.join([sys.executable, str(FAULTY), *faults])}"


def query(topic, **more):
    return {**PASSING_STEP, "params": {"topic_key": topic}, **more}


def scripted_agent(folder, name="scripted"):
    """Writes an agent whose `notes.txt` counts as a source. Returns its folder."""
    manifest = {
        "name": name,
        "command": ["{python}", str(ROOT / "tests" / "agents" / "scripted.py")],
        "env": {"SAMPLE": str(ROOT / "agents" / "python"), "TOPIC_LOG": "{dir}/../topics.log"},
        "sources": ["notes.txt"],
        "processes": 1,  # Its topics are then logged in order.
    }
    write(folder / name / "notes.txt", "first")
    return write(folder / name / "agent.yaml", json.dumps(manifest)).parent


def take_topics(folder):
    """The topics that scripted agents were called with since the last look."""
    log = folder / "topics.log"
    topics = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return topics


def start_armed(folder, *arguments):
    """Starts the command so that a scripted agent's `do:sig...` sends it that signal, once."""
    launch = f"echo $$ > armed; exec {shlex.join([*COMMAND, *map(str, arguments)])}"
    return subprocess.run(["sh", "-c", launch], cwd=folder, capture_output=True, text=True, check=False)


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"
