"""Windows' job objects. Unlike `taskkill /T`, a job still knows a process whose parent has exited."""

import ctypes
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_size_t, c_uint32, c_uint64, wintypes
from functools import cache
from typing import Any

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_KILL_ON_JOB_CLOSE = 0x2000
_BREAKAWAY_OK = 0x800
_EXTENDED_LIMITS = 9
_QUOTA_TERMINATE_RESUME = 0x100 | 0x1 | 0x800
_THIS_PROCESS = wintypes.HANDLE(-1)

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
_resume = ctypes.WinDLL("ntdll").NtResumeProcess

_lock = threading.Lock()
_starting = 0


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", c_uint64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
        ("io", c_uint64 * 6),
        ("memory", c_size_t * 4),
    )


class Job:
    """Until it is released, its processes also end when we do, however that happens."""

    def __init__(self, pid: int) -> None:
        """The process was created suspended, so that it cannot start a child before it is in the job."""
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        weakref.finalize(self, _kernel.CloseHandle, self._handle).atexit = False
        _set_kill_on_close(self._handle, True)
        process = wintypes.HANDLE(_kernel.OpenProcess(_QUOTA_TERMINATE_RESUME, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)
        _resume(process)
        _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def release(self) -> None:
        _set_kill_on_close(self._handle, False)


@contextmanager
def starting_suspended() -> Iterator[dict[str, Any]]:
    """Yields Popen options for a child that the block will put in a `Job`.

    Until then it is only in the job that it inherits from us, so that job must end it if we are killed.
    """
    _count_starts(1)
    try:
        yield {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED}
    finally:
        _count_starts(-1)


def _count_starts(change: int) -> None:
    global _starting
    with _lock:
        _starting += change
        _set_kill_on_close(_own_job(), _starting > 0)


@cache
def _own_job() -> wintypes.HANDLE:
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    _kernel.AssignProcessToJobObject(job, _THIS_PROCESS)
    return job


def _set_kill_on_close(job: wintypes.HANDLE, kills: bool) -> None:
    limits = _Limits(flags=_BREAKAWAY_OK | (_KILL_ON_JOB_CLOSE if kills else 0))
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
