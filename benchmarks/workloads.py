"""The same round trips as a readproof case file and as a Tavern file."""

from pathlib import Path

import yaml

REQUEST = {"topic_key": "inbox"}
RESULT = {"scope": "p2p", "states": []}


def write_cases(path: Path, cases: int, steps: int, devices: int = 1) -> Path:
    """Each device makes `steps` calls."""
    names = [f"device{number}" for number in range(devices)]
    written = [
        {
            "id": f"case-{number}",
            "title": "Queries",
            "phase": "sdk",
            "devices": dict.fromkeys(names, "alice"),
            "steps": [
                {"as": name, "call": "message.read_state", "params": REQUEST, "expect": RESULT}
                for name in names
            ]
            * steps,
        }
        for number in range(cases)
    ]
    path.write_text(yaml.dump({"profile": "aun", "cases": written}, Dumper=_WithoutAliases))
    return path


def write_tavern_tests(path: Path, cases: int, steps: int, url: str) -> Path:
    stage = {
        "name": "query",
        "request": {"url": url, "method": "POST", "json": REQUEST},
        "response": {"status_code": 200, "json": RESULT},
    }
    tests = [{"test_name": f"case-{number}", "stages": [stage] * steps} for number in range(cases)]
    path.write_text(yaml.dump_all(tests, Dumper=_WithoutAliases))
    return path


class _WithoutAliases(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
