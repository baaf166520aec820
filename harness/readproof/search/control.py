"""The control of a search: the same case, run by the python sample against the reference."""

from readproof.agents.specs import PARTNER, parse_spec
from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result
from readproof.profiles import start_profile
from readproof.runs.scheduling.worker import Settings, Worker


class Control:
    """The sample is started only when the first case is run."""

    def __init__(self) -> None:
        self._worker = Worker({PARTNER: parse_spec(PARTNER).launcher}, start_profile, Settings())

    def run(self, instance: CaseInstance, timeout_scale: float) -> Result:
        return self._worker.run(with_lineup(instance.case, (PARTNER,) * len(instance.lineup)), timeout_scale)

    def close(self) -> None:
        self._worker.close()
