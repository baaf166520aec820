"""`--repeat`: making each run several times, and joining the repeats into one result with a failure rate."""

from collections.abc import Sequence
from dataclasses import replace

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Rate, Result, Status
from readproof.runs.outcome.causes import ending_finding
from readproof.runs.scheduling.runner import Runner, Taker
from readproof.runs.scheduling.worker import Attempt

_SOMETIMES = "a known failure shows in only some repeats"


def run_repeatedly(
    runner: Runner, instances: Sequence[CaseInstance], times: int, take: Taker, keep_going: bool
) -> Result | None:
    """As `Runner.run`. The scheduler settles a run's repeats in a row, and does not stop among them."""
    attempts: list[Attempt] = []

    def collect(attempt: Attempt) -> None:
        attempts.append(attempt)
        if len(attempts) == times:
            whole = joined(attempts)
            attempts.clear()
            take(whole)

    try:
        return runner.run([each for each in instances for _ in range(times)], collect, keep_going)
    finally:
        # After an interrupt, a failure is worth reporting. A pass would be reused as if it had every repeat.
        if any(each.result.status.fails_the_run for each in attempts):
            take(joined(attempts))


def joined(attempts: Sequence[Attempt]) -> Attempt:
    """The worst attempt, with the rate of those that were as bad."""
    tried = [each for each in attempts if not each.result.status.is_untried]
    if not tried:
        return attempts[0]
    worst = max(
        tried,
        key=lambda each: (
            _severity(each.result),
            each.result.status is Status.ERROR,
            each.result.status.fails_the_run,
        ),
    )
    result, severity = worst.result, _severity(worst.result)
    rate = Rate(sum(0 < _severity(each.result) == severity for each in tried), len(tried))
    stale = next((each.result for each in tried if each.result.status.fails_the_run), None)
    if stale and not result.status.fails_the_run:
        hint = f"add `flaky: true` to the entry; or {stale.hint}"
        result = replace(result, status=Status.FAILED, reason=_SOMETIMES, hint=hint)
    loaded: dict[str, tuple[str, ...]] = {}
    for name, files in (item for each in tried for item in each.loaded.items()):
        loaded[name] = tuple(dict.fromkeys((*loaded.get(name, ()), *files)))
    return replace(worst, result=replace(result, rate=rate), loaded=loaded)


def _severity(result: Result) -> int:
    """2 for an error or a broken `must`, known or not; 1 for a warning; 0 for neither."""
    return 2 if result.status is Status.ERROR or ending_finding(result) else int(bool(result.findings))
