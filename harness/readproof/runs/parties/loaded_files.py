"""Hashing the files that agents say they have loaded, so that `--resume` sees an edit to an SDK anywhere."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from readproof.agents.manifest import Manifest
from readproof.files.digests import file_digest, is_file

Files = dict[str, str]
"""The hash of each file, by a name that holds in another checkout too. It is empty if it is unknown."""


class LoadedFiles:
    """The files of one agent. Each is hashed once in a run."""

    def __init__(self, manifest: Manifest) -> None:
        """The agent is built, and about to start."""
        self._since = time.time()
        self._places = {"{build}": manifest.build_folder, "{prefix}": Path(sys.prefix)}
        self._folder = manifest.folder
        self._hashes: Files = {}
        self._names: dict[str, str] = {}

    def describe(self, paths: Sequence[str]) -> Files:
        for path in paths:
            if path not in self._names:
                self._names[path] = self._name(Path(os.path.normpath(self._folder / path)))
        return {self._names[path]: self._hash(self._names[path]) for path in paths}

    def first_changed(self, files: Mapping[str, str]) -> str:
        return next((name for name, hashed in files.items() if not hashed or hashed != self._hash(name)), "")

    def _name(self, path: Path) -> str:
        path = next(filter(is_file, (path, *path.parents)), path)  # A module may lie inside an archive.
        for name, place in self._places.items():
            if path.is_relative_to(place):
                return f"{name}/{path.relative_to(place).as_posix()}"
        with suppress(ValueError):  # On Windows it may be on another drive.
            path = Path(os.path.relpath(path, self._folder))
        return path.as_posix()

    def _hash(self, name: str) -> str:
        if name not in self._hashes:
            place, _, rest = name.partition("/")
            path = self._places[place] / rest if place in self._places else self._folder / name
            self._hashes[name] = ""
            with suppress(OSError, ValueError):
                hashed = file_digest(path, [self._folder, *self._places.values()]) if is_file(path) else ""
                # Of a file that was saved since the start, nobody knows which content the agent got.
                self._hashes[name] = "" if self._since < path.stat().st_mtime <= time.time() else hashed[:20]
        return self._hashes[name]
