"""With `-n`, a case that calls a hook has the user's server to itself."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def using_server(folder: Path, alone: bool) -> Iterator[None]:
    """Each worker holds a lock of its own while it runs a case, and can take that only through the gate."""
    gate = FileLock(folder / "server-gate")
    with ExitStack() as held:
        if alone:
            held.enter_context(gate)
            for path in sorted(folder.glob("server-worker-*")):
                held.enter_context(FileLock(path))
        else:
            with gate:
                held.enter_context(FileLock(folder / f"server-worker-{os.getpid()}"))
        yield
