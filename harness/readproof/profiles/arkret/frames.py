"""Arkret's HTTP exchanges as the tap sees them: routed, checked against the schemas, and summarised."""

from readproof.catalogue.templates import without_absent
from readproof.files.schema import Violation, load_schema, schema_file
from readproof.profiles.arkret.reference.formats import wire_text
from readproof.profiles.arkret.reference.problems import WIRE_SCHEMA
from readproof.values import Json, JsonObject, counted, shorten
from readproof.wire.frames import Frame, with_fields

ACCOUNT_STREAM = "account.stream.subscribe"
SIGNAL_STREAM = "signal.stream.subscribe"
DESCRIBE = "server.read.describe"
WIRE_FEATURE = "arkret_wire_2"
"""An agent declares it to say that it was built for upstream's shapes."""
KEY_PARAM = "account_data_key"
ROUTES = {
    DESCRIBE: ("GET", "/_arkret/describe"),
    "read_cursor.command.advance": ("POST", "/_arkret/self/read-cursors"),
    "read_cursor.read.list": ("GET", "/_arkret/self/read-cursors"),
    "signal.command.send": ("POST", "/_arkret/self/signal"),
    "events.command.submit": ("POST", "/_arkret/self/events"),
    "account_data.read.list": ("GET", "/_arkret/self/account_data"),
    "account_data.resource.get": ("GET", "/_arkret/self/account_data/"),
    "account_data.resource.replace": ("PUT", "/_arkret/self/account_data/"),
    "account_data.resource.delete": ("DELETE", "/_arkret/self/account_data/"),
    "device_messages.command.ack": ("POST", "/_arkret/self/device_messages/ack"),
    ACCOUNT_STREAM: ("GET", "/_arkret/self/account/subscribe"),
    SIGNAL_STREAM: ("GET", "/_arkret/self/signal/subscribe"),
}
"""An account data key follows each path that ends in a slash."""


def operation_header(operation: str) -> str:
    return f"ak.{operation}.v1" if operation == DESCRIBE else f"ak.self.{operation}.v1"


def problem_code(problem: JsonObject) -> str:
    return str(problem.get("type", "")).rpartition("/")[2]


def violations_of(frame: Frame) -> list[Violation]:
    field = "result" if frame.kind == "response" else "params"
    found = []
    for name, part in ((field, f"{frame.kind}:{frame.name}"), ("plaintext", f"plaintext:{frame.name}")):
        if name in frame.view and part in schema_file(WIRE_SCHEMA)["$defs"]:
            inner = load_schema(WIRE_SCHEMA, part).violations(frame.view[name])
            found += [Violation((name, *each.path), each.cause, each.hint) for each in inner]
    if "unreadable" in frame.view and not found:
        found.append(Violation((), frame.view["unreadable"]))
    return found


def rewritten(frame: Frame, changes: JsonObject) -> Frame:
    """The frame with its `params` replaced, or for a response its `result` or `error`."""
    displaced = ("result", "error") if changes.keys() & {"result", "error"} else ()
    kept = {key: value for key, value in frame.view.items() if key not in displaced}
    view = without_absent(with_fields(kept, changes))
    body = view.get("error", view.get("result")) if frame.kind == "response" else view["params"]
    return Frame(frame.party, frame.direction, frame.kind, frame.name, wire_text(body), view, frame.server)


def summary(frame: Frame) -> str:
    if "error" in frame.view:
        problem = frame.view["error"]
        return f"{frame.name} {problem_code(problem)}  {shorten(str(problem.get('detail')), 80)}"
    if frame.kind == "response":
        return f"{frame.name} result  {_gist(frame.view['result'])}".rstrip()
    gist = frame.view.get(KEY_PARAM) or _gist(frame.view.get("plaintext") or frame.view.get("params"))
    return f"{frame.name}  {gist}".rstrip()


def _gist(body: Json) -> str:
    match body:
        case {"advance_event": {"event": {"payload": cursor}}}:
            return _gist(cursor)
        case {"position": {"event_id": str(event_id)}} | {"read_scope": _, "event_id": str(event_id)}:
            return f"at {event_id}"
        case {"kind": "delta", "to_device": {"deliveries": [*updates]}, "notifications": {"items": [*rows]}}:
            return f"{counted(len(updates), 'cursor')}, {counted(len(rows), 'notification')}"
    return ""
