"""How many cases may be under way at once."""

import time

from readproof.system import CpuMeter, usable_cores

TICK_SECONDS = 0.25
_MOST_FOR_A_WORKER = 8
_CASES_PER_LANE = 20
_PATIENCE_SECONDS = 1.0
"""A run with fewer cases, and a shorter one, would not repay the start of another agent process."""


class Width:
    """It grows while cases wait and a core is idle, and shrinks once none is, so that no case starves."""

    def __init__(self, workers: int) -> None:
        self._least = workers if workers > 1 else min(3, usable_cores() + 1)
        self._most = _MOST_FOR_A_WORKER * workers
        self.cases = workers
        self._meter = CpuMeter()
        self._began = self._looked = time.monotonic()
        self._own_seconds = time.process_time()

    def expect(self, cases: int) -> None:
        self.cases = max(self.cases, min(self._least, cases // _CASES_PER_LANE))

    def adjust(self, is_too_narrow: bool) -> None:
        """`is_too_narrow` says that a case waits for no other reason."""
        now = time.monotonic()
        if (seconds := now - self._looked) < TICK_SECONDS:
            return
        idle, own = self._meter.idle_cores(), (time.process_time() - self._own_seconds) / seconds
        self._looked, self._own_seconds = now, time.process_time()
        if idle < 0.1 or own > 0.9:  # The harness itself can use only one core.
            self.cases -= self.cases > self._least
        is_affordable = self.cases < self._least or (idle > 0.5 and own < 0.6 and self.cases < self._most)
        self.cases += is_too_narrow and is_affordable and now - self._began > _PATIENCE_SECONDS
