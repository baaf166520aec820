"""Checking that an agent's toolchain is here, building the agent, and hashing what the build made."""

import json
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock

from readproof.agents.manifest import Command, Manifest, Need
from readproof.agents.protocol import AgentError
from readproof.files.digests import digest, file_digest, file_digests, files_under, is_file, matches_anything
from readproof.files.writing import replace_file, writing
from readproof.system import ProcessTree, join_command, start_tree
from readproof.values import redact

_BOOKKEEPING = {"RECORD", ".fingerprint", ".rustc_info.json"}
"""pip and Cargo write these differently for two builds of the same code."""

NEED_SECONDS = 60

_running: set[ProcessTree] = set()


def build(manifest: Manifest, announce: Callable[[str], None]) -> None:
    """A user's agent is always built, because only its build tool knows all that it is made from."""
    if not manifest.command:
        raise AgentError(manifest.name, "has only an image", "add --docker, or give the manifest a `command`")
    for need in manifest.needs:
        _check(manifest, need)
    if not manifest.build:
        return
    folder = manifest.build_folder
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        (_build_if_changed if manifest.is_built_in else _build_and_watch)(manifest, announce)


def stop_builds() -> None:
    """Builds run in threads, which an interrupt does not reach."""
    for tree in list(_running):
        tree.kill()


def output_digest(manifest: Manifest) -> str:
    """A hash of the files that the command names, and of `outputs` or else all that the build made."""
    places = (manifest.build_folder, manifest.folder)
    words = zip(manifest.command, manifest.expand(manifest.command), strict=True)
    files = {written: manifest.folder / word for written, word in words if written != "{python}"}
    made = [file_digests(manifest.build_folder, pattern, places) for pattern in manifest.outputs]
    if manifest.build and not manifest.outputs:
        files |= {name: manifest.folder / name for name in _written_beside(manifest)}
        everything = file_digests(manifest.build_folder, "*", places).items()
        made = [
            {name: each for name, each in everything if _BOOKKEEPING.isdisjoint(PurePosixPath(name).parts)}
        ]
    return digest([made, {name: file_digest(files[name], places) for name in files if is_file(files[name])}])


def _build_if_changed(manifest: Manifest, announce: Callable[[str], None]) -> None:
    stamp = manifest.build_folder / "readproof.stamp"
    if not stamp.is_file() or stamp.read_text() != manifest.source_digest():
        stamp.unlink(missing_ok=True)
        _run_build(manifest, announce)
        stamp.write_text(manifest.source_digest())


def _build_and_watch(manifest: Manifest, announce: Callable[[str], None]) -> None:
    """Notes the files that the build writes beside the manifest. A later build may leave them as they are."""
    before = _write_times(manifest)
    try:
        _run_build(manifest, announce)
    finally:
        written = {name for name, time in _write_times(manifest).items() if before.get(name) != time}
        replace_file(_record_of(manifest), json.dumps(sorted(written.union(_written_beside(manifest)))))


def _write_times(manifest: Manifest) -> dict[str, tuple[int, int]]:
    """A build can set a file's mtime, and on Windows its ctime is when it was created."""
    times = {}
    with suppress(OSError):  # Another program may be changing the folder.
        for file in () if manifest.outputs else files_under(manifest.folder):
            stat = file.stat()
            times[file.relative_to(manifest.folder).as_posix()] = (stat.st_ctime_ns, stat.st_mtime_ns)
    return times


def _record_of(manifest: Manifest) -> Path:
    return Path(f"{manifest.build_folder}.written.json")


def _written_beside(manifest: Manifest) -> list[str]:
    record = _record_of(manifest)
    return list(json.loads(record.read_bytes())) if record.is_file() else []


def _run_build(manifest: Manifest, announce: Callable[[str], None]) -> None:
    announce(f"building {manifest.name}")
    for command in manifest.build:
        done = _run(manifest, command)
        if done.returncode:
            cause = f"failed to build: {redact(join_command(done.args))} exited with code {done.returncode}"
            raise AgentError(manifest.name, cause, output=done.stdout)
    for pattern in manifest.outputs:
        # A misspelt output would let --resume reuse results after the real file changed.
        if not matches_anything(manifest.build_folder, pattern):
            hint = "`outputs` are globs below {build}; correct this one, or leave them out"
            raise AgentError(manifest.name, f"was built, but its output '{pattern}' matches no file", hint)


def _check(manifest: Manifest, need: Need) -> None:
    program = need.run[0]
    done = _run(manifest, need.run, need.remedy, NEED_SECONDS)
    if done.returncode:
        cause = f"cannot run here: {join_command(done.args)} failed"
        raise AgentError(manifest.name, cause, need.remedy, done.stdout)
    found = re.search(r"\d+(\.\d+)+", done.stdout)
    if need.at_least and (not found or _version(found[0]) < _version(need.at_least)):
        here = found[0] if found else "an unknown version"
        raise AgentError(manifest.name, f"needs {program} {need.at_least} or later, not {here}", need.remedy)


def _version(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


def _run(
    manifest: Manifest, command: Command, remedy: str = "", seconds: float | None = None
) -> subprocess.CompletedProcess[str]:
    words = manifest.expand(command)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        process, tree = start_tree(words, manifest.folder, manifest.environment(), **streams)
    except OSError as error:
        raise AgentError(manifest.name, f"needs {words[0]}: {error.strerror}", remedy) from None
    _running.add(tree)
    try:
        output, _ = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        tree.kill()
        cause = f"cannot run here: {join_command(words)} did not finish in {seconds:g} s"
        raise AgentError(manifest.name, cause, remedy) from None
    finally:
        _running.discard(tree)
        tree.release()
    return subprocess.CompletedProcess(words, process.returncode, output.decode(errors="replace"))
