"""This process's event loop, signals and standard streams."""

import asyncio
import errno
import gc
import io
import os
import signal
import sys
import threading
from concurrent.futures import Future
from importlib import import_module
from typing import Any

_OPEN_FILES = 4096

if sys.platform == "win32":
    _SECOND_SIGNAL = signal.SIGBREAK
else:
    _SECOND_SIGNAL = signal.SIGHUP


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def collect_garbage_rarely() -> None:
    """Cases and results are many and long-lived, so frequent collections find little."""
    gc.set_threshold(200_000)


def allow_many_sockets() -> None:
    """Raise the limit on open files, which is by default 256 on macOS and 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def import_aiohttp_quickly() -> None:
    """Imports aiohttp without its reading the system's certificates. Our connections have their own."""
    environment = dict(os.environ)
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import_module("aiohttp")
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update(environment)


def interrupt_on_termination() -> None:
    """Make SIGTERM, SIGHUP and Ctrl-Break clean up just as Ctrl-C does, unless they are ignored."""

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, lambda *_: None)  # A closing terminal sends its signal twice.
        signal.raise_signal(signal.SIGINT)

    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # A shell starts background jobs like this.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, _SECOND_SIGNAL):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)


def block_interrupts(is_blocked: bool) -> None:
    """Block or unblock Ctrl-C, SIGTERM and SIGHUP for this thread and what it starts. Windows cannot."""
    if sys.platform != "win32":
        how = signal.SIG_BLOCK if is_blocked else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, (signal.SIGINT, signal.SIGTERM, _SECOND_SIGNAL))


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
            if sys.platform == "win32" and stream.isatty():  # Its console is no plain file.
                continue
            raw = io.BufferedWriter(_ForgivingOutput(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, stream.encoding, stream.errors, line_buffering=True))


async def enter_pressed() -> None:
    """A read of stdin cannot be cancelled, so it goes to a thread that an exit does not wait for."""
    pressed = Future[bytes]()
    threading.Thread(target=lambda: pressed.set_result(os.read(0, 1024)), daemon=True).start()
    await asyncio.shield(asyncio.wrap_future(pressed))
