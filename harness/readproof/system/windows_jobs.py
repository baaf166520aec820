"""Windows' job objects. Unlike `taskkill /T`, a job still knows a process whose parent has exited."""

import ctypes
import sys
import weakref
from ctypes import c_size_t, c_uint32, c_uint64, wintypes

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4
_KILL_ON_JOB_CLOSE = 0x2000
_BREAKAWAY_OK = 0x800
_EXTENDED_LIMITS = 9
_QUOTA_TERMINATE_RESUME = 0x100 | 0x1 | 0x800

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
_resume = ctypes.WinDLL("ntdll").NtResumeProcess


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
        self._limit(_KILL_ON_JOB_CLOSE | _BREAKAWAY_OK)
        process = wintypes.HANDLE(_kernel.OpenProcess(_QUOTA_TERMINATE_RESUME, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)
        _resume(process)
        _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def release(self) -> None:
        self._limit(_BREAKAWAY_OK)

    def _limit(self, flags: int) -> None:
        limits = _Limits(flags=flags)
        _kernel.SetInformationJobObject(
            self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )
