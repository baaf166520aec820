"""Hashes of content, never of times or places, so that they agree between checkouts."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from readproof.values import Json

_NOT_CONTENT = {"__pycache__", ".git", ".mypy_cache", ".ruff_cache"}


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and path.name not in _NOT_CONTENT:
        for child in sorted(path.iterdir()):
            yield from files_under(child)


def file_digests(root: Path, pattern: str = "*") -> dict[str, str]:
    """The hash of each file that `pattern` names below `root`; a folder stands for all that it holds."""
    return {
        file.relative_to(root).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for match in ([root] if pattern == "." else root.glob(pattern))
        for file in files_under(match)
    }
