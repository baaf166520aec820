"""Ending a child together with all that it started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from readproof.system.commands import runnable

if sys.platform == "win32":
    from readproof.system.windows_jobs import Job, starting_suspended

    ProcessTree = Job
    starting_child = starting_suspended
else:

    @contextlib.contextmanager
    def starting_child() -> Iterator[dict[str, Any]]:
        """Yields Popen options that keep Ctrl-C from a child. The block must make a `ProcessTree` of it."""
        yield {"start_new_session": True}

    class ProcessTree:
        def __init__(self, pid: int) -> None:
            self._pid = pid

        def kill(self) -> None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)

        def release(self) -> None:
            """Let what still runs, such as a server or a build's daemon, outlive us."""


def start_tree(
    command: Sequence[str], folder: Path, env: Mapping[str, str], **streams: Any
) -> tuple[subprocess.Popen[bytes], ProcessTree]:
    line = runnable(command, folder, env)
    is_batch = isinstance(line, str)
    with starting_child() as options:
        process = subprocess.Popen(line, shell=is_batch, cwd=folder, env=env, **streams, **options)
        return process, ProcessTree(process.pid)
