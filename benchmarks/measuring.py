"""Timing whole processes, in interleaved rounds. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of the whole machine, since a browser's processes are not counted to their parent."""
    own_cpu_seconds: float
    """Of the process and of all that it waited for."""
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
    own = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, busy_seconds() - busy, own, usage.ru_maxrss / 1024)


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
