"""How many cores this process may use, and how many of them are idle."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def _allowed_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """A container sees all of its host's cores, but may have a quota."""
    cores = len(_allowed_cores())
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            words = [word for name in names for word in Path("/sys/fs/cgroup", name).read_bytes().split()]
            quota, period = map(int, words)
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


class CpuMeter:
    def __init__(self) -> None:
        self._usable = usable_cores()
        self._idle, self._total = _ticks()

    def idle_cores(self) -> float:
        """How many usable cores had nothing to do since the last call."""
        idle, total = _ticks()
        idle, total, self._idle, self._total = idle - self._idle, total - self._total, idle, total
        if total:
            return self._usable - len(_allowed_cores()) * (1 - idle / total)
        return self._usable - os.getloadavg()[0] if hasattr(os, "getloadavg") else 0


def _ticks() -> tuple[int, int]:
    """The idle time and the whole time of the allowed cores, or zeros if the system does not tell."""
    if sys.platform == "win32":
        import ctypes

        idle, kernel, user = times = [ctypes.c_uint64() for _ in range(3)]
        ctypes.windll.kernel32.GetSystemTimes(*map(ctypes.byref, times))
        return idle.value, kernel.value + user.value
    with suppress(OSError):
        names = {f"cpu{core}" for core in _allowed_cores()}
        rows = map(str.split, Path("/proc/stat").read_text("ascii").splitlines())
        cores = [[int(word) for word in row[1:9]] for row in rows if row and row[0] in names]
        return sum(core[3] + core[4] for core in cores), sum(map(sum, cores))
    return 0, 0
