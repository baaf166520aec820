"""A run's results laid out by requirement and SDK, and by pair of SDKs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from readproof.catalogue.model import WIRE, Requirement
from readproof.catalogue.requirements import requirements_of
from readproof.engine.results import Result, Status
from readproof.reports.facts import server_column

_WORST_FIRST = (
    *(Status.FAILED, Status.ERROR, Status.KNOWN, Status.WARNED),
    *(Status.NOT_RUN, Status.PASSED, Status.UNSUPPORTED),
)


@dataclass
class Grid:
    """Each cell has the worst status of the results in it."""

    title: str
    cells: dict[tuple[str, str], Status] = field(default_factory=dict)

    def add(self, row: str, column: str, status: Status) -> None:
        self.cells[row, column] = min(status, self.cells.get((row, column), status), key=_WORST_FIRST.index)

    def columns(self, order: list[str]) -> list[str]:
        used = {column for _, column in self.cells}
        return [*(name for name in order if name in used), *sorted(used - set(order))]


def requirement_grids(results: Iterable[Result], is_whole: bool) -> list[tuple[Grid, list[Requirement]]]:
    grids: dict[str, Grid] = {}
    for result in results:
        # In a matrix, only the agent at fault has failed.
        for agent in [result.blamed] if result.blamed else result.lineup:
            grid = grids.setdefault(result.profile, Grid(result.profile))
            for name in result.covers:
                requirement = requirements_of(result.profile).get(name)
                is_servers = not result.blamed and requirement is not None and requirement.binds == "server"
                grid.add(name, server_column(result) if agent == WIRE or is_servers else agent, result.status)
    return [(grid, _shown_requirements(grid, is_whole)) for grid in grids.values() if grid.cells]


def _shown_requirements(grid: Grid, is_whole: bool) -> list[Requirement]:
    """Waived requirements are listed only beside all the others, as what no case could check."""
    named, requirements = {row for row, _ in grid.cells}, requirements_of(grid.title).values()
    return [each for each in requirements if each.id in named or (each.waived and is_whole)]


def pair_grids(results: Iterable[Result]) -> list[Grid]:
    """A grid per case with two roles: the first role's agent down the side, the second's along the top."""
    grids: defaultdict[str, Grid] = defaultdict(lambda: Grid(""))
    for result in results:
        if len(result.lineup) == 2 and result.phase == "cross-sdk" and not result.blames_server:
            grids[result.case].title = result.case
            grids[result.case].add(*result.lineup, result.status)
    return list(grids.values())
