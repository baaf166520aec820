"""When a run stops before its last case."""

import itertools
from collections.abc import Sequence

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result


class StopRule:
    def __init__(self, instances: Sequence[CaseInstance], keep_going: bool) -> None:
        self.keep_going = keep_going
        self.stopped_by: Result | None = None
        self._next_case = {each.id: following.case.id for each, following in itertools.pairwise(instances)}

    def stops_after(self, result: Result) -> bool:
        if result.status.fails_the_run and not self.keep_going:
            self.stopped_by = self.stopped_by or result
        if not self.stopped_by:
            return False
        # After a parity failure the other SDKs still run that case, for their columns.
        return not (self.stopped_by.observations and self._next_case.get(result.id) == result.case)
