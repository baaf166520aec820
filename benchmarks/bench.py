"""`make bench`: whole processes, in interleaved rounds. Linux only. Exits 1 if a target is missed."""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.resources import cache_folder
from workloads import write_cases, write_tavern_tests

HERE = Path(__file__).resolve().parent
READPROOF = [sys.executable, "-m", "readproof"]
TAVERN = ["tavern==3.7.1", "pytest<9.1"]
CASES, STEPS = 200, 10

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of the whole machine, since a browser's processes are not counted to their parent."""
    megabytes: float
    """The peak of the largest process."""


def busy_seconds() -> float:
    user, nice, system, _, _, *interrupts_and_steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + sum(interrupts_and_steal)) / os.sysconf("SC_CLK_TCK")


def measure(command: Command, folder: Path) -> Cost:
    started, busy = time.perf_counter(), busy_seconds()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{(folder / 'output.txt').read_text()[-3000:]}")
    return Cost(time.perf_counter() - started, busy_seconds() - busy, usage.ru_maxrss / 1024)


def medians(commands: Mapping[str, Command], rounds: int, folder: Path) -> dict[str, Cost]:
    costs = [[measure(command, folder) for command in commands.values()] for _ in range(rounds)]
    found = {}
    for name, samples in zip(commands, zip(*costs, strict=True), strict=True):
        cost = found[name] = Cost(
            *map(statistics.median, zip(*(vars(each).values() for each in samples), strict=True))
        )
        print(
            f"{name:<34}{cost.seconds:8.2f} s{cost.cpu_seconds:8.1f} s CPU{cost.megabytes:7.0f} MB",
            flush=True,
        )
    return found


def target(name: str, value: float, is_met: bool, goal: str) -> bool:
    print(f"  {name}: {value:.3g} ({goal}{'' if is_met else '; MISSED'})", flush=True)
    return is_met


def run_with_python(cases: Path) -> Command:
    return [*READPROOF, "run", "--agent", "python", cases]


def tavern_python() -> Path:
    folder = cache_folder() / "tavern"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *TAVERN], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def against_tavern(folder: Path, rounds: int) -> bool:
    serving = [sys.executable, str(HERE / "trivial.py"), "serve"]
    with subprocess.Popen(serving, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        address = f"127.0.0.1:{server.stdout.readline().strip()}"
        tests = write_tavern_tests(folder / "test_bench.tavern.yaml", CASES, STEPS, f"http://{address}/")
        commands: dict[str, Command] = {
            "readproof": run_with_python(write_cases(folder / "base.yaml", CASES, STEPS)),
            "Tavern": [tavern_python(), "-m", "pytest", "-q", "-p", "no:cacheprovider", tests],
            "bare websockets": [
                sys.executable,
                HERE / "trivial.py",
                "floor",
                f"ws://{address}/",
                str(CASES),
                str(STEPS),
            ],
            "readproof --help": [*READPROOF, "--help"],
        }
        ours, tavern, floor, _ = (cost.seconds for cost in medians(commands, rounds, folder).values())
    print(f"  times bare websockets: readproof {ours / floor:.3g}, Tavern {tavern / floor:.3g}")
    return target("Tavern / readproof", tavern / ours, tavern >= 5 * ours, "at least 5")


def scaling(folder: Path, rounds: int) -> bool:
    sizes = {
        "100 cases of 10 calls": (100, STEPS, 1),
        "ten times the cases": (1000, STEPS, 1),
        "ten times the steps": (100, 10 * STEPS, 1),
        "5 cases of 20 devices": (5, STEPS, 20),
        "ten times the devices": (5, STEPS, 200),
    }
    files = {name: write_cases(folder / f"{at}.yaml", *size) for at, (name, size) in enumerate(sizes.items())}
    costs = medians({name: run_with_python(path) for name, path in files.items()}, rounds, folder)
    base, more_cases, more_steps, few_devices, more_devices = (cost.seconds for cost in costs.values())
    ratios = {"cases": more_cases / base, "steps": more_steps / base, "devices": more_devices / few_devices}
    peak = max(cost.megabytes for cost in costs.values())
    met = [
        target(f"ten times the {name}", ratio, ratio <= 11, "at most 11") for name, ratio in ratios.items()
    ]
    return target("peak MB", peak, peak < 400, "under 400") and all(met)


def whole_catalogue(folder: Path, rounds: int) -> bool:
    measure([*READPROOF, "agents"], folder)
    commands: dict[str, Command] = {
        "AUN with the python sample": [
            *READPROOF,
            "run",
            "--profile",
            "aun",
            "--agent",
            "python",
            "--out",
            "aun",
        ],
        "every agent": [*READPROOF, "run"],
        "--resume with nothing to do": [*READPROOF, "run", "--resume"],
        "every agent, -n 2": [*READPROOF, "run", "-n", "2"],
    }
    _, full, resumed, parallel = medians(commands, rounds, folder).values()
    share, gain = resumed.seconds / full.seconds, full.seconds / parallel.seconds
    print(f"  cores busy with -n 2: {parallel.cpu_seconds / parallel.seconds:.2f} of {os.cpu_count()}")
    met = target("resume / full run", share, share < 0.1, "under 0.1")
    return target("one worker / two", gain, gain >= 1.4, "at least 1.4") and met


PARTS = {"tavern": (against_tavern, 7), "scaling": (scaling, 3), "catalogue": (whole_catalogue, 1)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; repeatable")
    parser.add_argument("--rounds", type=int, help="default: 7, 3 and 1 for the three parts")
    given = parser.parse_args()
    for source in ("harness", "agents/python"):  # As pip does on installing, and has done for Tavern.
        compileall.compile_dir(HERE.parent / source, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = [
            PARTS[name][0](Path(scratch), given.rounds or PARTS[name][1]) for name in given.part or PARTS
        ]
    sys.exit(not all(outcomes))
