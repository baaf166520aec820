"""Everything that differs between POSIX and Windows."""

import asyncio
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

WINDOWS = sys.platform == "win32"
VENV_BIN = "Scripts" if WINDOWS else "bin"


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def own_process_group() -> dict[str, Any]:
    """Popen options that keep Ctrl-C from a child and let `kill_process_group` find its children."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def kill_process_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def interrupt_on_sigterm() -> None:
    """Make SIGTERM clean up just as Ctrl-C does."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


async def enter_pressed() -> None:
    """A read of stdin cannot be cancelled, so it goes to a thread that an exit does not wait for."""
    pressed = Future[bytes]()
    threading.Thread(target=lambda: pressed.set_result(os.read(0, 1024)), daemon=True).start()
    await asyncio.shield(asyncio.wrap_future(pressed))


def split_command(command: str) -> list[str]:
    if WINDOWS:
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)
