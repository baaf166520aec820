"""What a file gave when it was last read and checked, kept in the user's cache under a hash of its content.

An entry is plain JSON behind its own checksum. One that is missing or damaged only costs the time to check
the file again.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from readproof.errors import BrokenError
from readproof.files.digests import digest, tree_digest
from readproof.files.writing import replace_file
from readproof.files.yaml_reader import read_text
from readproof.resources import CASES, FIXTURES, PACKAGE, REQUIREMENTS_FILE, cache_folder

MAX_CACHE_BYTES = 64 * 2**20
MAX_ENTRIES = 2000

Checked = TypeVar("Checked")


@cache
def shared_digests() -> dict[str, str]:
    """All that a case's meaning depends on, apart from its own file."""
    harness = [tree_digest(PACKAGE, ".py", "bundled"), tree_digest(CASES, REQUIREMENTS_FILE)]
    return {"the harness": digest(harness), "the fixtures": tree_digest(FIXTURES)}


def cached(path: Path, kind: type[Checked], check: Callable[[], Checked]) -> Checked:
    """What `check` makes of the file at `path`."""
    if not path.is_file():  # A pipe can be read only once.
        return check()
    entry = _entry_for(path)
    with suppress(OSError, ValueError, msgspec.MsgspecError):
        checksum, _, content = entry.read_bytes().partition(b"\n")
        if checksum.decode() == _checksum(entry, content):
            with suppress(OSError):
                os.utime(entry)
            return msgspec.json.decode(content, type=kind, dec_hook=lambda *_: path)
    checked = check()
    if entry == _entry_for(path):  # The file may have been saved again meanwhile.
        with suppress(OSError, BrokenError):
            _store(entry, msgspec.json.encode(checked, enc_hook=lambda _: "the file"))
    return checked


def _entry_for(path: Path) -> Path:
    key = hashlib.sha256("".join([*shared_digests().values(), read_text(path)]).encode())
    return cache_folder() / "checked" / key.hexdigest()[:32]


def _checksum(entry: Path, content: bytes) -> str:
    return hashlib.sha256(entry.name.encode() + content).hexdigest()


def _store(entry: Path, content: bytes) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(entry, f"{_checksum(entry, content)}\n{content.decode()}")
    _prune(entry.parent)


@cache
def _prune(folder: Path) -> None:
    """Drop the entries that have gone unused for longest. Once is enough for a process."""
    total, entries = 0, [(each.stat(), each) for each in folder.iterdir()]
    for count, (status, each) in enumerate(sorted(entries, key=lambda entry: -entry[0].st_mtime)):
        if (total := total + status.st_size) > MAX_CACHE_BYTES or count >= MAX_ENTRIES:
            each.unlink()
