"""The order of a run: what may start, what is not run, and when the run stops. It does no I/O.

Cases start in order and may overlap, but their results are settled in order. Whatever depends on earlier
results is decided then, so the statuses are those of running one case at a time.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from readproof.agents.pool import MAX_ERRORS_IN_A_ROW
from readproof.catalogue.model import PHASES, CaseInstance
from readproof.engine.results import Result, Status
from readproof.engine.server import Isolation
from readproof.runs.outcome.basic_steps import basic_rank, blocker_of


class Obstacles:
    """What earlier results rule out: cases that need a failed basic step, or a party that keeps breaking."""

    def __init__(self, reused: Iterable[Result] = (), server: str = "") -> None:
        self._blockers = {result.id: blocker for result in reused if (blocker := blocker_of(result))}
        self._server = server
        self._errors_in_a_row: Counter[str] = Counter()

    def note(self, instance: CaseInstance, result: Result) -> None:
        if blocker := blocker_of(result):
            self._blockers[result.id] = blocker
        if not result.status.is_untried:
            for party in self._parties(instance):
                is_broken = result.status is Status.ERROR and result.blamed == party
                self._errors_in_a_row[party] = self._errors_in_a_row[party] + 1 if is_broken else 0

    def reason_not_to_run(self, instance: CaseInstance) -> str:
        for failed, blocker in self._blockers.items():
            if failed != instance.id and blocker.blocks(instance):
                return blocker.reason
        for party in self._parties(instance):
            if self._errors_in_a_row[party] >= MAX_ERRORS_IN_A_ROW:
                kind = "server" if party == self._server else "agent"
                return f"gave up on {kind} {party} after {MAX_ERRORS_IN_A_ROW} errors in a row"
        return ""

    def _parties(self, instance: CaseInstance) -> list[str]:
        return [self._server, *instance.sdks] if self._server else instance.sdks


class Scheduler:
    """Schedules one list of instances. A turn is an index into `order`."""

    def __init__(
        self,
        instances: Sequence[CaseInstance],
        obstacles: Obstacles,
        keep_going: bool,
        isolation_of: Callable[[CaseInstance], Isolation] = lambda _: Isolation.SHARED,
    ) -> None:
        """In each phase the basic cases come first, and those that must run alone come last."""

        def place(each: CaseInstance) -> tuple[float, ...]:
            isolation = isolation_of(each)
            stage = max(isolation, Isolation.ALONE)
            return stage, PHASES.index(each.case.phase), basic_rank(each), isolation

        self.order = sorted(instances, key=place)
        self.stopped_by: Result | None = None
        self._obstacles = obstacles
        self._keep_going = keep_going
        self._isolations = [isolation_of(each) for each in self.order]
        self._waiting = list(range(len(self.order)))
        self._running: set[int] = set()
        self._listening: set[int] = set()
        self._finished: dict[int, Result] = {}
        self._settled = 0
        self._end = len(self.order)
        """The first turn that the run will not reach."""

    @property
    def is_over(self) -> bool:
        return self._settled >= self._end

    def next_turn(self) -> int | None:
        """The turn that may start now, if there is one. It waits until `start` is called."""
        while self._waiting and not self.is_wanted(self._waiting[0]):
            heapq.heappop(self._waiting)
        if not self._waiting or self._waiting[0] > self._first_failure():
            return None
        turn = self._waiting[0]
        if any(self.order[turn].case.phase != self.order[each].case.phase for each in self._running):
            return None
        isolations = self._isolations
        is_cutting = isolations[turn] >= Isolation.CUTTING
        if is_cutting and any(isolations[each] < Isolation.LASTING for each in self._listening):
            return None
        is_alone = any(isolations[each] for each in (turn, *self._running))
        return None if is_alone and self._running else turn

    def is_wanted(self, turn: int) -> bool:
        """False once it is certain that this turn's own result will not be reported."""
        return self._settled <= turn < self._end and not self._obstacles.reason_not_to_run(self.order[turn])

    def start(self) -> None:
        self._running.add(heapq.heappop(self._waiting))

    def put_back(self, turn: int) -> None:
        self._running.remove(turn)
        heapq.heappush(self._waiting, turn)

    def listen(self, turn: int) -> None:
        """The case has run, but waits for late events before it finishes. Others may start meanwhile."""
        self._running.remove(turn)
        self._listening.add(turn)

    def finish(self, turn: int, result: Result) -> None:
        (self._listening if turn in self._listening else self._running).remove(turn)
        if self.is_wanted(turn):
            self._finished[turn] = result

    def settle(self) -> Iterator[tuple[int, Result]]:
        """Yields each turn whose result is now final, in order."""
        while not self.is_over:
            instance, result = self.order[turn := self._settled], self._finished.pop(turn, None)
            if reason := self._obstacles.reason_not_to_run(instance):
                result = Result.of(instance, Status.NOT_RUN, reason)
            if result is None:
                return
            self._obstacles.note(instance, result)
            self._settled += 1
            if result.status.fails_the_run and not self._keep_going and not self.stopped_by:
                self._stop(result)
            yield turn, result

    def _stop(self, failure: Result) -> None:
        """The run's other repeats are still made. After a parity failure, so are the other SDKs' runs."""
        self.stopped_by, end = failure, self._settled
        while end < self._end and (
            self.order[end].case.id == failure.case
            if failure.observations
            else self.order[end].id == failure.id
        ):
            end += 1
        self._end = end

    def _first_failure(self) -> int:
        """The earliest unsettled failure that may stop the run. Nothing behind it is worth starting."""
        if self._keep_going:
            return self._end
        failures = (turn for turn, result in self._finished.items() if result.status.fails_the_run)
        return min(failures, default=self._end)
