"""Writing files so that a full disk or a crash damages nothing that was there."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from readproof.errors import BrokenError, UsageError
from readproof.resources import shown_path

_IN_USE = (5, 32)
"""Windows' error codes for replacing and for deleting a file that a program has open."""
_PAUSES = (0.05, 0.15, 0.3, 0.5, 1.0)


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
            _when_free(path, lambda: draft.replace(path))
        finally:
            with suppress(OSError):
                draft.unlink()


def remove_file(path: Path) -> None:
    with writing(path):
        _when_free(path, lambda: path.unlink(missing_ok=True))


def write_own_file(flag: str, path: Path, text: str, is_own: Callable[[bytes], bool]) -> None:
    """Write a file that the user names, unless that would replace one whose content is not readproof's."""
    with writing(path):
        if path.exists() and not (
            path.is_file() and ((content := path.read_bytes()) == b"" or is_own(content))
        ):
            raise UsageError(f"{flag} would replace {path}, which readproof did not write", "name a new file")
        path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, text)


def write_ca_file(flag: str, path: Path, pem: str) -> None:
    write_own_file(flag, path, pem, _holds_our_certificates)


def _holds_our_certificates(content: bytes) -> bool:
    from cryptography import x509

    try:
        certificates = x509.load_pem_x509_certificates(content)
    except ValueError:
        return False
    return all("readproof" in each.subject.rfc4514_string() for each in certificates)


def _when_free(path: Path, change: Callable[[], object]) -> None:
    """Make the change, with retries. On Windows, virus scanners hold a new file for a moment."""
    for pause in (*_PAUSES, 0):
        try:
            change()
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(pause)
    hint = "close the program that has it open, or name another folder"
    raise BrokenError(f"cannot replace {shown_path(path)}: it is in use or read-only", hint)
