"""Ending a child together with all that it started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from readproof.system.commands import runnable

POPEN_OPTIONS: dict[str, Any]
"""These keep Ctrl-C from a child. Whoever uses them must make a `ProcessTree` of the child at once."""

if sys.platform == "win32":
    from readproof.system.windows_jobs import CREATE_SUSPENDED, Job

    POPEN_OPTIONS = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED}
    ProcessTree = Job
else:
    POPEN_OPTIONS = {"start_new_session": True}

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
    process = subprocess.Popen(line, shell=is_batch, cwd=folder, env=env, **streams, **POPEN_OPTIONS)
    return process, ProcessTree(process.pid)
