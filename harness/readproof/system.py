"""Everything that differs between POSIX and Windows."""

import asyncio
import contextlib
import errno
import io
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


def interrupt_on_termination() -> None:
    """Make SIGTERM and SIGHUP clean up just as Ctrl-C does, unless they are ignored, as under nohup."""

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, lambda *_: None)  # A closing terminal sends its signal twice.
        signal.raise_signal(signal.SIGINT)

    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # A shell starts background jobs like this.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)


class _ForgivingOutput(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):
                raise
            return len(data)


def outlive_closed_output() -> None:
    """Drop what is printed after a pipe or terminal has closed, so that a run still writes its reports."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if WINDOWS and stream.isatty():  # Its console is no plain file.
                continue
            raw = io.BufferedWriter(_ForgivingOutput(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, stream.encoding, stream.errors, line_buffering=True))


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
