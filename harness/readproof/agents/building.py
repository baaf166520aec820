"""Checking that an agent's toolchain is here, and building the agent when its sources changed."""

import re
import subprocess
from collections.abc import Callable

from filelock import FileLock

from readproof.agents.manifest import Command, Manifest, Need
from readproof.agents.protocol import AgentError
from readproof.system import join_command


def build(manifest: Manifest, announce: Callable[[str], None]) -> None:
    if not manifest.command:
        raise AgentError(manifest.name, "has only an image", "add --docker, or give the manifest a `command`")
    for need in manifest.needs:
        _check(manifest, need)
    if not manifest.build:
        return
    folder = manifest.build_folder
    folder.mkdir(parents=True, exist_ok=True)
    stamp = folder / "readproof.stamp"
    with FileLock(f"{folder}.lock"):
        # With no sources there is no telling whether the last build still holds.
        if manifest.sources and stamp.is_file() and stamp.read_text() == manifest.source_digest():
            return
        announce(f"building {manifest.name}")
        stamp.unlink(missing_ok=True)
        for command in manifest.build:
            done = _run(manifest, command)
            if done.returncode:
                cause = f"failed to build: {join_command(done.args)} exited with code {done.returncode}"
                raise AgentError(manifest.name, cause, output=done.stdout)
        stamp.write_text(manifest.source_digest())


def _check(manifest: Manifest, need: Need) -> None:
    program = need.run[0]
    done = _run(manifest, need.run, need.remedy)
    if done.returncode:
        cause = f"cannot run here: {join_command(done.args)} failed"
        raise AgentError(manifest.name, cause, need.remedy, done.stdout)
    found = re.search(r"\d+(\.\d+)+", done.stdout)
    if need.at_least and (not found or _version(found[0]) < _version(need.at_least)):
        here = found[0] if found else "an unknown version"
        raise AgentError(manifest.name, f"needs {program} {need.at_least} or later, not {here}", need.remedy)


def _version(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


def _run(manifest: Manifest, command: Command, remedy: str = "") -> subprocess.CompletedProcess[str]:
    words = manifest.expand(command)
    try:
        return subprocess.run(
            words,
            cwd=manifest.folder,
            env=manifest.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise AgentError(manifest.name, f"needs {words[0]}: {error.strerror}", remedy) from None
