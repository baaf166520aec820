"""The Station's refusals, which are RFC 9457 problems."""

from readproof.files.schema import load_schema, show_path
from readproof.values import Json

WIRE_SCHEMA = "arkret/wire"
_STATUSES = {
    "param_invalid": 400,
    "cursor_integrity_invalid": 400,
    "operation_selector_required": 400,
    "signal_ttl_out_of_range": 400,
    "unauthenticated": 401,
    "capability_denied": 403,
    "signal_class_denied": 403,
    "not_found": 404,
    "cas_conflict": 409,
    "duplicate_conflict": 409,
    "schema_violation": 422,
    "rate_limited": 429,
    "unsupported_event_kind": 501,
    "temporarily_unavailable": 503,
}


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


def require_schema(part: str, value: Json) -> None:
    for violation in load_schema(WIRE_SCHEMA, part).violations(value):
        raise ProblemError("schema_violation", f"{show_path(violation.path)}: {violation.cause}")
