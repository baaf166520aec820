"""What many tests need: the command as users run it, and small files to give it."""

import json
import os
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
        return json.loads((self.folder / "reports" / "results.json").read_bytes())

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
    assert "Traceback" not in done.stdout.replace("| Traceback", "") or "stderr" in done.stdout, done.stdout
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
