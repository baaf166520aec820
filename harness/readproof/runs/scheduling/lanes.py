"""The lanes of all of a run's workers, and what keeps agents that share a port or a file safe in them."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Protocol

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result, Status
from readproof.runs.scheduling.worker import Attempt

_TRIALS = 3
"""How often a doubted case first runs alone, and how often beside itself."""


class Host(Protocol):
    """A worker, in this process or in another."""

    async def attempt(self, number: int, instance: CaseInstance) -> Attempt: ...

    async def hear_out(self, attempt: Attempt) -> Attempt: ...

    async def end_agents(self, names: Collection[str]) -> None: ...


class Lanes:
    """Lanes are numbered through the run and dealt out over its workers. Each has a process of an agent."""

    def __init__(
        self, hosts: Sequence[Host], limits: Mapping[str, int], announce: Callable[[str], None]
    ) -> None:
        """An agent in `limits` uses only that many lanes, and is trusted to share nothing between them."""
        self._hosts = hosts
        self._limits = dict(limits)
        self._trusted = set(limits)
        self._announce = announce
        self._used: defaultdict[str, set[int]] = defaultdict(set)
        self._believed: set[Hashable] = set()

    def free_lane(self, instance: CaseInstance, busy: Collection[int]) -> int | None:
        lane = next(lane for lane in range(len(busy) + 1) if lane not in busy)
        return lane if all(lane < self._limits.get(name, lane + 1) for name in instance.sdks) else None

    async def attempt(self, lane: int, instance: CaseInstance) -> Attempt | None:
        """None if a further process of an agent did not start. The case then needs another lane."""
        for name in instance.sdks:
            self._used[name].add(lane)
        number, host = divmod(lane, len(self._hosts))
        attempt = await self._hosts[host].attempt(number, instance)
        if attempt.unstarted and lane:
            self._used[attempt.unstarted].discard(lane)
            self._limit([attempt.unstarted], lane, "another one did not start")
            return None
        return attempt

    async def hear_out(self, lane: int, attempt: Attempt) -> Attempt:
        return await self._hosts[lane % len(self._hosts)].hear_out(attempt)

    def doubted_agents(self, instance: CaseInstance, result: Result) -> list[str]:
        """Those whose other processes may have caused this failure."""
        if instance.trial_timeout_scale or not _is_bad(result) or _symptoms(result) in self._believed:
            return []
        return [name for name in instance.sdks if name not in self._trusted and len(self._used[name]) > 1]

    async def examine(self, first: Attempt, names: Sequence[str]) -> Attempt:
        """Finds out whether overlap caused a failure, and returns the attempt to report. No case may run.

        The failure stands unless it comes again beside other processes, and never in a far longer time alone.
        So one that comes only now and then is not retried away.
        """
        if _symptoms(first.result) in self._believed:
            return first
        instance, lanes = first.instance, max(_TRIALS, *(len(self._used[name]) for name in names))
        attempt = await self._alone(instance, names, _TRIALS)
        if not _is_bad(attempt.result) and all(self._limits.get(name) != 1 for name in names):
            rate = await self._failure_rate_beside_itself(instance, lanes)
            attempt = await self._alone(instance, names, round(_TRIALS / rate)) if rate else first
            if not _is_bad(attempt.result):
                self._limit(names, 1, f"{instance.id} passes alone, and fails beside another one")
        self._believed.add(_symptoms(attempt.result))
        return attempt

    async def _alone(self, instance: CaseInstance, names: Sequence[str], times: int) -> Attempt:
        """Runs it in fresh processes with no others, until it fails. Returns the last attempt."""
        await asyncio.gather(*(host.end_agents(names) for host in self._hosts))
        for name in names:
            self._used[name] = {0}
        for _ in range(times):
            if _is_bad((attempt := await self._hosts[0].attempt(0, instance)).result):
                break
        return attempt

    async def _failure_rate_beside_itself(self, instance: CaseInstance, lanes: int) -> float:
        lanes = min(lanes, *(self._limits.get(name, lanes) for name in instance.sdks))
        for rounds in range(1, _TRIALS + 1):
            attempts = await asyncio.gather(*(self.attempt(lane, instance) for lane in range(lanes)))
            if failures := sum(attempt is None or _is_bad(attempt.result) for attempt in attempts):
                return failures / (rounds * lanes)
        return 0

    def _limit(self, names: Sequence[str], lanes: int, why: str) -> None:
        for name in names:
            if lanes < self._limits.get(name, lanes + 1):
                self._limits[name] = lanes
                self._announce(f"agent {name} goes on with {lanes} process{'es' * (lanes > 1)}: {why}")


def _is_bad(result: Result) -> bool:
    return result.status in (Status.FAILED, Status.WARNED, Status.ERROR)


def _symptoms(result: Result) -> Hashable:
    found = tuple((each.subject, *each.mismatches[0].text.splitlines()) for each in result.findings)
    return result.status, result.blamed, found or result.reason
