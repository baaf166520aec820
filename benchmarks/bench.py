"""`make bench`: each speed target, side by side with its yardstick. Exits 1 if one is missed."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from measuring import Command, measure, medians, target
from readproof.resources import cache_folder
from workloads import write_cases, write_tavern_tests

HERE = Path(__file__).resolve().parent
READPROOF = [sys.executable, "-m", "readproof"]
TAVERN = ["tavern==3.7.1", "pytest<9.1"]
CASES, STEPS = 200, 10
LAST_RELEASE = "eed8f73"
WITH_EMPTY_CACHE = ["sh", "-c", 'READPROOF_CACHE=$(mktemp -d -p "$PWD") exec "$@"', "sh"]
MAY_FIND_BUGS = ["sh", "-c", '"$@" || [ $? = 1 ]', "sh"]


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
        run = run_with_python(write_cases(folder / "base.yaml", CASES, STEPS))
        measure([*READPROOF, "list", "base.yaml"], folder)
        commands: dict[str, Command] = {
            "readproof": run,
            "readproof, with an empty cache": [*WITH_EMPTY_CACHE, *run],
            "Tavern": [tavern_python(), "-m", "pytest", "-q", "-p", "no:cacheprovider", tests],
            "bare websockets": [
                sys.executable,
                HERE / "trivial.py",
                "floor",
                f"ws://{address}/",
                str(CASES),
                str(STEPS),
            ],
        }
        ours, uncached, tavern, _ = (cost.seconds for cost in medians(commands, rounds, folder).values())
    print(f"  Tavern / readproof with an empty cache: {tavern / uncached:.3g}")
    return target("Tavern / readproof", tavern / ours, tavern >= 6 * ours, "at least 6")


def release(commit: str, folder: Path) -> Command:
    """That commit's code and catalogue, on today's interpreter and dependencies."""
    if not (old := folder / commit).exists():
        archive = subprocess.run(["git", "archive", commit], cwd=HERE.parent, stdout=subprocess.PIPE)
        if archive.returncode:
            sys.exit(f"this part needs commit {commit}; run `git fetch --unshallow`")
        old.mkdir()
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=old, check=True)
        compile_sources(old)
    return ["env", f"PYTHONPATH={old / 'harness'}", *READPROOF]


def against_last_release(folder: Path, rounds: int) -> bool:
    """Tavern's time is the same beside both, so the lead over it is no worse if ours is no longer."""
    cases, met = write_cases(folder / "base.yaml", CASES, STEPS), []
    workloads: dict[str, tuple[Command, int]] = {
        "Tavern's workload": ([cases], rounds),
        "one case": (["-k", "one-call"], 3 * rounds),
    }
    for name, (arguments, count) in workloads.items():
        run: Command = ["run", "--agent", "python", *arguments]
        commands: dict[str, Command] = {
            name: [*READPROOF, *run],
            f"{name} at {LAST_RELEASE}": [*release(LAST_RELEASE, folder), *run, "--out", "old"],
        }
        for command in commands.values():  # This fills the case cache.
            measure(command, folder)
        now, before = (cost.seconds for cost in medians(commands, count, folder).values())
        met.append(target(f"{name}, now / {LAST_RELEASE}", now / before, now <= before, "at most 1"))
    return all(met)


def overlap(folder: Path, rounds: int) -> bool:
    """A real SDK mostly sleeps, and the run should not."""
    run = [*READPROOF, "run", "--profile", "aun", "--agent", "fastaun"]
    measure([*run, "-k", "one-call"], folder)  # This builds it.
    (cost,) = medians({"AUN with fastaun": run}, rounds, folder).values()
    ratio = cost.seconds / cost.own_cpu_seconds
    return target(f"wall time / its {cost.own_cpu_seconds:.0f} s of CPU", ratio, ratio <= 1.1, "at most 1.1")


def sweep(folder: Path, rounds: int) -> bool:
    met = []
    for agent in ("python", "fastaun"):
        flags = ["--profile", "aun", "--agent", agent, "--keep-going"]
        measure([*READPROOF, "run", *flags, "-k", "one-call"], folder)  # This builds it.
        commands: dict[str, Command] = {
            f"run with {agent}": [*READPROOF, "run", *flags],
            f"sweep with {agent}, -n 2": [*MAY_FIND_BUGS, *READPROOF, "sweep", *flags, "--depth=1", "-n2"],
        }
        run, swept = (cost.seconds for cost in medians(commands, rounds, folder).values())
        met.append(target(f"sweep / run with {agent}", swept / run, swept <= 5 * run, "at most 5"))
    return all(met)


def against_served(folder: Path, rounds: int) -> bool:
    """Given only its URLs, a server has no hooks. Each way is compared with the same cases in-process."""
    run = [*READPROOF, "run", "--profile", "aun", "--agent", "python"]
    met = []
    measure([*READPROOF, "list"], folder)
    with served(folder) as manifest:
        urls = [f"--server={domain['gateway']}" for domain in yaml.safe_load(manifest.read_text())["domains"]]
        for name, flags in {"with no hooks": urls, "with every hook": [f"--server={manifest}"]}.items():
            (outside,) = medians({f"served, {name}": [*run, "-m", "server", *flags]}, rounds, folder).values()
            results = json.loads((folder / "reports" / "results.json").read_bytes())["results"]
            same = [result["id"] for result in results if result["status"] != "unsupported"]
            in_process = {f"those {len(same)} cases in-process": [*run, "-k", " or ".join(same)]}
            (inside,) = medians(in_process, rounds, folder).values()
            ratio = outside.seconds / inside.seconds
            met.append(target(f"served {name} / in-process", ratio, ratio <= 3, "at most 3"))
    return all(met)


@contextmanager
def served(folder: Path) -> Iterator[Path]:
    manifest = folder / "served" / "server.yaml"
    serving: Command = [*READPROOF, "serve", "--quiet", "--manifest", manifest]
    with subprocess.Popen(serving, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()  # It prints its addresses once the manifest is written.
            yield manifest
        finally:
            server.terminate()


def compile_sources(root: Path) -> None:
    """As pip does on installing, and has done for Tavern."""
    for source in ("harness", "agents/python"):
        compileall.compile_dir(root / source, quiet=1)


def scaling(folder: Path, rounds: int) -> bool:
    sizes = {
        "100 cases of 10 calls": (100, STEPS, 1),
        "ten times the cases": (1000, STEPS, 1),
        "ten times the steps": (100, 10 * STEPS, 1),
        "5 cases of 20 devices": (5, STEPS, 20),
        "ten times the devices": (5, STEPS, 200),
    }
    files = {name: write_cases(folder / f"{at}.yaml", *size) for at, (name, size) in enumerate(sizes.items())}
    costs = medians(
        {name: [*WITH_EMPTY_CACHE, *run_with_python(path)] for name, path in files.items()}, rounds, folder
    )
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


PARTS = {
    "tavern": (against_tavern, 3),
    "release": (against_last_release, 5),
    "overlap": (overlap, 1),
    "server": (against_served, 1),
    "sweep": (sweep, 1),
    "scaling": (scaling, 1),
    "catalogue": (whole_catalogue, 1),
}
USUAL_PARTS = [name for name in PARTS if name != "catalogue"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; repeatable")
    parser.add_argument("--rounds", type=int, help="how often each command is timed")
    given = parser.parse_args()
    compile_sources(HERE.parent)
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = [
            PARTS[name][0](Path(scratch), given.rounds or PARTS[name][1])
            for name in given.part or USUAL_PARTS
        ]
    sys.exit(not all(outcomes))
