"""Expanding cases over agents."""

from collections.abc import Iterable, Sequence
from itertools import islice, permutations, product

from readproof.catalogue.model import WIRE, Case, CaseInstance, Matrix
from readproof.errors import FileError

MAX_LINEUPS = 1000


def instances_of(case: Case, agents: Sequence[str], partner: str = "") -> list[CaseInstance]:
    """A case's runs. In a matrix, a lone agent meets `partner`, so that it is never left untested."""
    if not agents:
        return []
    if case.checks_reference:
        return [with_lineup(case, (WIRE,))]
    if case.matrix is None:
        return [with_lineup(case, (agent,)) for agent in agents]
    pool = list(dict.fromkeys([*agents, partner] if len(agents) == 1 and partner else agents))
    lineups = list(islice(_lineups(case.matrix, pool), MAX_LINEUPS + 1))
    if len(lineups) > MAX_LINEUPS:
        cause = f"with {len(pool)} agents this matrix has more than {MAX_LINEUPS:,} combinations"
        raise FileError(case.path, case.line, cause, "use `combine: ring`, or fewer devices")
    return [with_lineup(case, lineup) for lineup in lineups if set(lineup) & set(agents)]


def _lineups(matrix: Matrix, pool: list[str]) -> Iterable[tuple[str, ...]]:
    roles = len(matrix.devices)
    if matrix.combine == "all":
        return product(pool, repeat=roles)
    if matrix.combine == "pairs" and len(pool) >= roles:
        return permutations(pool, roles)
    ring = sorted(pool)
    return (tuple(ring[(start + role) % len(ring)] for role in range(roles)) for start in range(len(ring)))


def with_lineup(case: Case, lineup: tuple[str, ...]) -> CaseInstance:
    assigned = dict(zip(case.matrix.devices, lineup, strict=True)) if case.matrix else {}
    agents = {
        name: WIRE if device.follows == WIRE else assigned.get(device.follows or name, lineup[0])
        for name, device in case.devices.items()
    }
    return CaseInstance(case, lineup, agents)
