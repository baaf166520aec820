"""The verdict, which follows from the journal alone."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from readproof.engine.results import Result, Status
from readproof.errors import ExitCode
from readproof.runs.outcome import lacks
from readproof.runs.outcome.basic_steps import blocker_of
from readproof.runs.outcome.causes import Causes, ending_finding
from readproof.runs.outcome.coverage import Checked, checked_requirements
from readproof.runs.outcome.journal import Header, Journal
from readproof.values import counted

Verdict = Literal["pass", "partial", "fail"]
_MOST_RATES = 40


@dataclass(frozen=True)
class Outcome:
    """What every report shows: each planned case's result, and the verdict with its reasons."""

    header: Header
    results: tuple[Result, ...]
    ended: str
    interrupted: bool
    verdict: Verdict
    reasons: tuple[str, ...]

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.results)

    @property
    def profiles(self) -> list[str]:
        return sorted({result.profile for result in self.results})

    @property
    def unsupported(self) -> int:
        return sum(result.status is Status.UNSUPPORTED for result in self.results)

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks that do not change the verdict."""
        return (*self.header.notes, *lacks.outdated(self.header, self.results), *_rates(self.results))

    @property
    def scope(self) -> str:
        """What the verdict covers."""
        profiles = f"profile{'s' * (len(self.profiles) != 1)} {', '.join(self.profiles)}"
        server = f"; {self.header.server.description}" if self.header.server else ""
        return f"{profiles}{server}; {self.unsupported} of {counted(len(self.results), 'run')} unsupported"

    @cached_property
    def coverage(self) -> dict[str, Checked]:
        """How many requirements were checked of SDKs and of a user's server, but not of a reference."""
        return checked_requirements(self.results)

    def exit_code(self, complete: bool = False) -> ExitCode:
        if self.interrupted:
            return ExitCode.INTERRUPTED
        if any(result.status is Status.ERROR for result in self.results):
            return ExitCode.BROKEN
        is_failure = self.verdict == "fail" or (complete and self.verdict == "partial")
        return ExitCode.FAILED if is_failure else ExitCode.OK


def outcome_of(journal: Journal) -> Outcome:
    header, ending = journal.header, journal.ending
    stop_reason = ending.reason if ending else "the run was killed"
    results = tuple(
        entry.result
        if (entry := journal.entries.get(planned.id))
        else replace(planned, reason=planned.reason or stop_reason)
        for planned in header.planned
    )
    counts = Counter(result.status for result in results)
    failures = [
        *([f"{counts[Status.FAILED]} failed"] if counts[Status.FAILED] else ()),
        *([f"{counts[Status.ERROR]} ended in an error"] if counts[Status.ERROR] else ()),
        *header.gate_failures,
        *(f"no vector could be run with {agent}" for agent in _without_a_vector(results)),
    ]
    gaps = _gaps(header, results)
    verdict: Verdict = "fail" if failures else "partial" if gaps else "pass"
    interrupted = bool(ending and ending.interrupted)
    return Outcome(header, results, ending.ended if ending else "", interrupted, verdict, (*failures, *gaps))


def _rates(results: tuple[Result, ...]) -> list[str]:
    """The failure rates of `--repeat`. Those of runs that also passed come first."""
    rates = {result.id: result.rate for result in results if result.rate}
    failing = sorted(
        (name for name in rates if rates[name].failures), key=lambda name: not rates[name].is_intermittent
    )
    lines = [f"failure rate {rates[name]}: {name}" for name in failing[:_MOST_RATES]]
    if others := failing[_MOST_RATES:]:
        lines.append(f"results.json has {counted(len(others), 'more failure rate')}")
    if steady := [rate.runs for rate in rates.values() if not rate.failures]:
        lines.append(f"failure rate 0 of {min(steady)}: {counted(len(steady), 'run')}")
    return lines


def _without_a_vector(results: tuple[Result, ...]) -> list[str]:
    vectors = [result for result in results if result.is_vector]
    tried = {result.lineup[0] for result in vectors if result.status is not Status.UNSUPPORTED}
    return sorted({result.lineup[0] for result in vectors} - tried)


def _gaps(header: Header, results: tuple[Result, ...]) -> list[str]:
    not_run = Counter(result.reason for result in results if result.status is Status.NOT_RUN)
    gaps = [*header.narrowed, *(f"{count} not run: {reason}" for reason, count in not_run.items())]
    gaps += lacks.unaccepted(header, results)
    endings = ((result.blamed, ending_finding(result)) for result in results if result.status is Status.KNOWN)
    for agent, count in Counter(agent for agent, ending in endings if ending and not ending.step).items():
        gaps.append(
            f"{agent} never got past the set-up in {counted(count, 'run')}, which therefore showed nothing"
        )
    if header.shard and header.shard.count > 1:
        gaps.append(
            f"this is shard {header.shard.index} of {header.shard.count}; `readproof merge` joins them"
        )
    if all(result.status.is_untried for result in results):
        gaps.append("no case ran")
    # In a shard, the cases that need a basic step may have run and been recorded as known too.
    basics = (blocker_of(result) for result in results if result.status is Status.KNOWN)
    gaps += [blocker.reason for blocker in basics if blocker and blocker.reason not in not_run]
    return gaps
