"""What the parts of a Station have in common: callers, and refusals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from readproof.files.schema import load_schema, show_path
from readproof.profiles.arkret.reference.formats import principal
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station

WIRE_SCHEMA = "arkret/wire"
_STATUSES = {
    "param_invalid": 400,
    "operation_selector_required": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "duplicate_conflict": 409,
    "revision_conflict": 409,
    "schema_violation": 422,
    "rate_limited": 429,
    "unsupported_event_kind": 501,
    "temporarily_unavailable": 503,
}

Send = Callable[[JsonObject], None]


class ProblemError(Exception):
    def __init__(self, code: str, detail: str, **extras: Json) -> None:
        super().__init__(detail)
        self.problem = {
            "type": f"https://arkret.org/problems/{code}",
            "title": code.replace("_", " "),
            "status": _STATUSES[code],
            "detail": detail,
            **extras,
        }


@dataclass(frozen=True, eq=False)
class Caller:
    """A device that an account has authorised."""

    actor_id: JsonObject
    device_id: str
    public_key: str

    @property
    def owner(self) -> str:
        return principal(self.actor_id)


class Part:
    def __init__(self, station: "Station") -> None:
        self.station = station


def require_schema(part: str, value: Json) -> None:
    for violation in load_schema(WIRE_SCHEMA, part).violations(value):
        raise ProblemError("schema_violation", f"{show_path(violation.path)}: {violation.cause}")
