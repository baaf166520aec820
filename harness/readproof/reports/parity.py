"""Parity tables: what each SDK showed at a step, beside what the contract asks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from readproof.engine.results import Observation, Result

_NOTHING = "-"


@dataclass(frozen=True)
class Cell:
    text: str
    departs: bool


@dataclass(frozen=True)
class ParityRow:
    field: str
    contract: str
    cells: tuple[Cell, ...]

    @property
    def departs(self) -> bool:
        return any(cell.departs for cell in self.cells)


@dataclass(frozen=True)
class ParityTable:
    case: str
    step: int
    subject: str
    agents: tuple[str, ...]
    rows: tuple[ParityRow, ...]

    @property
    def departs(self) -> bool:
        return any(row.departs for row in self.rows)


def parity_tables(results: Iterable[Result]) -> list[ParityTable]:
    steps: defaultdict[tuple[str, int], dict[str, Observation]] = defaultdict(dict)
    for result in results:
        for observation in result.observations:
            steps[result.case, observation.step]["+".join(result.lineup)] = observation
    return [_table(case, step, by_agent) for (case, step), by_agent in steps.items()]


def _table(case: str, step: int, by_agent: dict[str, Observation]) -> ParityTable:
    first = next(iter(by_agent.values()))
    departed = [name for seen in by_agent.values() for name in seen.seen if _departs(seen, name)]
    rows = (
        ParityRow(
            name,
            first.contract.get(name, _NOTHING),
            tuple(Cell(seen.seen.get(name, _NOTHING), _departs(seen, name)) for seen in by_agent.values()),
        )
        for name in dict.fromkeys([*first.contract, *departed])
    )
    return ParityTable(case, step, first.subject, tuple(by_agent), tuple(rows))


def _departs(observation: Observation, field: str) -> bool:
    is_within = (
        field == path or not path or field.startswith((f"{path}.", f"{path}["))
        for path in observation.departures
    )
    return any(is_within) and observation.seen.get(field) != observation.contract.get(field)
