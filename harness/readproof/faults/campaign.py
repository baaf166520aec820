"""Which pairs of fault and case to try, and what the outcome says."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass, field

from readproof.catalogue.coverage import coverage_of
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import EXPLORED_TAG
from readproof.faults.library import ALL, Graft
from readproof.faults.server_variations import try_variation
from readproof.faults.trials import Trial, can_tell, cases_for, try_graft, worker_pool, written_cases
from readproof.values import counted

_CASES_PER_TASK = 20


@dataclass
class Campaign:
    grafts: Sequence[Graft]
    profiles: Sequence[str]
    is_whole: bool
    """With only some faults, a case that kills none of them is not idle."""
    trials: list[Trial] = field(default_factory=list)
    shard: tuple[int, int] = (1, 1)
    """Which of how many parts this is. Each has its share of the runs against all variations at once."""

    @property
    def faults(self) -> list[Graft]:
        return [graft for graft in self.grafts if not graft.is_legal]

    @property
    def variations(self) -> list[Graft]:
        return [graft for graft in self.grafts if graft.is_legal]

    @property
    def cases(self) -> list[str]:
        """Those that have to kill something. A generated history claims nothing."""
        cases = (rows[0] for rows in written_cases().values())
        return [
            case.base_id for case in cases if case.profile in self.profiles and EXPLORED_TAG not in case.tags
        ]

    def hits(self, grafts: Iterable[Graft]) -> list[Trial]:
        names = {graft.name for graft in grafts}
        return [trial for trial in self.trials if trial.hit and trial.graft in names]

    @property
    def survivors(self) -> list[Graft]:
        killed = {trial.graft for trial in self.hits(self.faults)}
        return [fault for fault in self.faults if fault.name not in killed]

    def near_misses(self, *, fault: str = "", case: str = "") -> list[str]:
        """What went wrong with this fault or in this case, but was no kill."""
        trials = (each for each in self.trials if each.graft == fault or each.case == case)
        return [each.near_miss for each in trials if each.near_miss]

    @property
    def idle_cases(self) -> list[str]:
        killers = {trial.case for trial in self.hits(self.faults)}
        return [case for case in self.cases if self.is_whole and case not in killers]

    @property
    def unseeded(self) -> list[str]:
        """Covered requirements with no fault; one that binds SDKs needs a client's."""
        seeded = {(fault.breaks, fault.kind) for fault in self.faults}
        covered = (
            each.requirement
            for profile in self.profiles
            for each in coverage_of(profile, built_in_cases())
            if each.state == "covered" and self.is_whole
        )
        return [
            r.id for r in covered if (r.id, "references" if r.binds == "server" else "clients") not in seeded
        ]

    @property
    def too_strict(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_too_strict]

    @property
    def is_clean(self) -> bool:
        alarms = self.hits(self.variations) or self.too_strict
        return not (self.survivors or self.idle_cases or self.unseeded or alarms)

    def untried(self, graft: Graft, cases: Iterable[str]) -> list[str]:
        tried = {trial.case for trial in self.trials if trial.graft == graft.name}
        return [case for case in cases if case not in tried and can_tell(graft, written_cases()[case][0])]

    def run(self, workers: int, scale: float, exhaustive: bool, announce: Callable[[str], None]) -> None:
        with worker_pool(workers, self.grafts) as pool:

            def attempt(tasks: Iterable[tuple[Graft, list[str]]], until_hit: bool) -> None:
                gather(
                    [pool.submit(try_graft, g.name, cases, until_hit, scale) for g, cases in tasks if cases]
                )

            def gather(futures: list[Future[list[Trial]]]) -> None:
                try:
                    for future in as_completed(futures):
                        self.trials += future.result()
                except BaseException:
                    pool.shutdown(cancel_futures=True)
                    raise

            announce(f"trying {counted(len(self.faults), 'fault')}")
            attempt([(fault, cases_for(fault)) for fault in self.faults], not exhaustive)
            while tasks := self._next_for_idle_cases():
                attempt(tasks, until_hit=False)
            if self.variations:
                announce(f"trying {len(self.variations)} legal variations")
            of_clients = [each for each in self.variations if not each.is_on_server]
            attempt([task for each in of_clients for task in self._in_portions(each)], until_hit=False)
            gather(
                [pool.submit(try_variation, *part, exhaustive, scale) for part in self._of_servers(workers)]
            )

    def _of_servers(self, workers: int) -> Iterator[tuple[str, int, int]]:
        part, parts = self.shard
        for each in self.variations:
            if each.name == ALL:
                yield from ((ALL, part - 1 + parts * at, parts * workers) for at in range(workers))
            elif each.is_on_server:
                yield each.name, 0, 1

    def _next_for_idle_cases(self) -> list[tuple[Graft, list[str]]]:
        faults = (
            (next((f for f in self.faults if self.untried(f, [case])), None), case)
            for case in self.idle_cases
        )
        return [(fault, [case]) for fault, case in faults if fault]

    def _in_portions(self, variation: Graft) -> list[tuple[Graft, list[str]]]:
        cases = cases_for(variation)
        return [(variation, cases[at : at + _CASES_PER_TASK]) for at in range(0, len(cases), _CASES_PER_TASK)]
