"""Phase barriers for xdist, which has none: a worker waits at a phase's lock until the run lets go of it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

_STOPPED = "stopped"


class PhaseBarrier:
    def __init__(self, folder: Path, phases: Iterable[str]) -> None:
        """`phases` has the phase of each run, in order."""
        self._folder = folder
        self._remaining = Counter(phases)
        self._locks = [FileLock(folder / phase, thread_local=False) for phase in list(self._remaining)[1:]]
        for lock in self._locks:
            lock.acquire()

    def count(self, phase: str) -> None:
        self._remaining[phase] -= 1
        if not self._remaining[phase] and self._locks:
            self._locks.pop(0).release()

    def stop(self) -> None:
        (self._folder / _STOPPED).touch()
        while self._locks:
            self._locks.pop().release()


def may_run(folder: Path, phase: str) -> bool:
    """Waits until the phases before are over. False if the run was stopped."""
    with FileLock(folder / phase):
        return not (folder / _STOPPED).exists()
