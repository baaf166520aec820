"""Hashes of content, without file times or absolute paths, so that they agree between checkouts."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from readproof.values import Json

_NOT_CONTENT = {"__pycache__", ".git", ".mypy_cache", ".ruff_cache", ".pytest_cache"}


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def is_file(word: str | Path) -> bool:
    """Whether a word names a file. Unlike `Path.is_file`, this takes one that is too long to."""
    return os.path.isfile(word)  # noqa: PTH113


class _Walk:
    """Follows symbolic links, but enters each folder only once, so that cycles end."""

    def __init__(self, entered: Sequence[Path] = ()) -> None:
        self._first_names = {folder: folder for folder in entered}
        self.aliases: dict[Path, Path] = {}
        """Each folder that was not entered again, with the name under which it was."""

    def below(self, path: Path) -> Iterator[Path]:
        """`path`, and the files and folders below it."""
        if path.is_file():
            yield path
        elif path.is_dir() and path.name not in _NOT_CONTENT:
            if (first := self._first_names.setdefault(path.resolve(), path)) != path:
                self.aliases[path] = first
                return
            yield path
            for child in sorted(path.iterdir()):
                yield from self.below(child)

    def matches(self, path: Path, parts: Sequence[str]) -> Iterator[Path]:
        """Like `Path.glob`, whose `**` does not follow links."""
        if not parts:
            yield path
        elif path.is_dir():
            children = self.below(path) if parts[0] == "**" else sorted(path.glob(parts[0]))
            for child in children:
                yield from self.matches(child, parts[1:])


def files_under(path: Path) -> Iterator[Path]:
    """The files below `path`. A link back to a folder that holds it is not followed."""
    return filter(Path.is_file, _Walk(Path(os.path.realpath(path)).parents).below(path))


def matches_anything(root: Path, pattern: str) -> bool:
    return any(match.exists() for match in _Walk().matches(root, PurePath(pattern).parts))


def file_digest(path: Path, places: Sequence[Path] = ()) -> str:
    """The file's hash, less any mention of `places`. Builds write their folders' names into files."""
    content = path.read_bytes()
    for place in places:
        content = content.replace(os.fsencode(place), b"")
    return hashlib.sha256(content).hexdigest()


def file_digests(root: Path, pattern: str = "*", places: Sequence[Path] = ()) -> dict[str, str]:
    """The hash of each file that `pattern` names below `root`; a folder stands for all that it holds."""

    def name(path: Path) -> str:
        return path.relative_to(root).as_posix()

    walk = _Walk()
    matches = list(walk.matches(root, PurePath(pattern).parts))
    files = dict.fromkeys(path for match in matches for path in walk.below(match) if path.is_file())
    hashes = {name(file): file_digest(file, places) for file in files}
    return hashes | {name(alias): name(first) for alias, first in walk.aliases.items()}


def tree_digest(root: Path, ending: str = "", skipped: str = "") -> str:
    """One hash of the files whose names end so. Every run needs it, so it avoids the slower pathlib."""
    hashed, start = hashlib.sha256(), len(str(root))
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - _NOT_CONTENT - {skipped})
        for name in sorted(name for name in names if name.endswith(ending)):
            # An editor's files come and go.
            with suppress(FileNotFoundError), open(path := folder + os.sep + name, "rb", 0) as file:  # noqa: PTH123
                hashed.update(
                    os.fsencode(path[start:].replace(os.sep, "/")) + hashlib.sha256(file.read()).digest()
                )
    return hashed.hexdigest()[:20]
