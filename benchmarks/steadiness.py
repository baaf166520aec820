"""Repeats a run in shuffled order, every second time beside busy cores, and compares the statuses.

Usage: steadiness.py ROUNDS [FLAGS OF readproof run]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def statuses(seed: int, flags: list[str], is_busy: bool) -> dict[str, str]:
    burners = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"])
        for _ in range((os.cpu_count() or 1) * is_busy)
    ]
    try:
        with tempfile.TemporaryDirectory() as out:
            command = [
                sys.executable,
                "-m",
                "readproof",
                "run",
                "--keep-going",
                f"--shuffle={seed}",
                f"--out={out}",
            ]
            done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
            if done.returncode:
                print(done.stdout, done.stderr)
            results = json.loads((Path(out) / "results.json").read_bytes())["results"]
    finally:
        for burner in burners:
            burner.kill()
    return {result["id"]: result["status"] for result in results}


if __name__ == "__main__":
    first: dict[str, str] = {}
    differences = 0
    for seed in range(int(sys.argv[1])):
        found = statuses(seed, sys.argv[2:], is_busy=seed % 2 == 1)
        first = first or found
        differing = sorted(set(found.items()) - set(first.items()))
        differences += len(differing)
        load = "busy" if seed % 2 else "idle"
        print(f"seed {seed}, {load}: {dict(Counter(found.values()))} {differing or ''}", flush=True)
    sys.exit(bool(differences))
