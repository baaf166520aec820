"""Writing files so that a full disk or a crash damages nothing that was there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from readproof.errors import BrokenError
from readproof.resources import shown_path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "check the folder's permissions and free space, or name another"
        raise BrokenError(f"cannot write {shown_path(path)}: {error.strerror}", hint) from None


def replace_file(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with writing(path):
        try:
            draft.write_bytes(text.encode("utf-8", "backslashreplace"))
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()
