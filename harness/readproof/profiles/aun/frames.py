"""AUN's JSON-RPC frames as the tap sees them: named, checked against the schemas, and summarised."""

import itertools

from readproof.catalogue.templates import without_absent
from readproof.files.schema import Violation, load_schema, schema_file
from readproof.profiles.aun.reference.rpc import RpcError, parse
from readproof.values import Json, JsonObject, counted, shorten, show, text_at, to_json
from readproof.wire.frames import Direction, Frame, with_fields

_WIRE = "aun/wire"
_EVENT_PREFIX = "event/"
DECLARED_EXTRAS = frozenset(schema_file("aun/names")["unseen"])
"""SDKs may add these keys to any call's params, and any key that starts with an underscore."""

_V2_NAMES = {
    "message.pull": "message.v2.pull",
    "message.ack": "message.v2.ack",
    "group.pull": "group.v2.pull",
    "group.ack": "group.v2.ack",
    "group.ack_messages": "group.v2.ack",
}
"""An SDK may fetch messages by the manuals' names, and a case need name only one form."""

_ACK_OF_PULL = {"message.v2.pull": "message.v2.ack", "group.v2.pull": "group.v2.ack"}
"""An SDK may acknowledge with its next pull, which then counts as the ack too."""


class Conversation:
    """Turns one socket's text into frames, pairing each response with its request."""

    _numbers = itertools.count(1)

    def __init__(self) -> None:
        self.number = next(self._numbers)
        self._requests: dict[tuple[Direction, str], Frame] = {}

    def frame(self, party: str, server: str, direction: Direction, text: str) -> tuple[Frame, Json]:
        """The frame, and the message in it; None if there is none."""
        try:
            message = parse(text)
        except RpcError:
            return Frame(
                party, direction, "other", "unreadable frame", text, {}, server, connection=self.number
            ), None
        method, request_id = message.get("method"), repr(message.get("id"))
        frame = Frame(party, direction, "response", "", text, dict(message), server, connection=self.number)
        if not isinstance(method, str):
            if request := self._requests.get(("up" if direction == "down" else "down", request_id)):
                frame.name, frame.view["params"] = request.name, request.view["params"]
        elif "id" in message:
            frame.kind, frame.name = "request", method
            frame.view["params"] = _without_extras(method, message.get("params", {}))
            self._requests[direction, request_id] = frame
        else:
            frame.kind, frame.name = "event", method.removeprefix(_EVENT_PREFIX)
            if frame.name == "message.received":
                _name_as_notice(frame)
        return frame, message


def give_aliases(frame: Frame) -> None:
    name, params = _V2_NAMES.get(frame.name, frame.name), frame.view.get("params")
    frame.aliases += (name,) if name != frame.name else ()
    if name in _ACK_OF_PULL and isinstance(params, dict) and params.get("ack_up_to_seq"):
        frame.aliases += (_ACK_OF_PULL[name],)
        params["up_to_seq"] = params["ack_up_to_seq"]


def _name_as_notice(frame: Frame) -> None:
    """A server may announce a P2P message under either name, and a case need name only one."""
    frame.aliases = ("peer.v2.message_received",)
    if isinstance(params := frame.view.get("params"), dict) and "from" in params:
        frame.view["params"] = {"from_aid": params["from"], **params}


def _without_extras(method: str, params: Json) -> Json:
    if not isinstance(params, dict) or method.startswith("federation."):
        return params
    extras = DECLARED_EXTRAS
    if method.startswith("group."):
        extras, params = extras | {"device_id"}, _with_group_id(params)
        if isinstance(params.get("states"), list):
            params["states"] = [_with_group_id(item) for item in params["states"]]
    return {key: value for key, value in params.items() if key not in extras and not key.startswith("_")}


def _with_group_id(item: Json) -> Json:
    """The group manual lets an SDK name a group by `group_aid`, beside `group_id` or in its place."""
    if not isinstance(item, dict):
        return item
    item = dict(item)
    if "group_aid" in item and item.setdefault("group_id", item["group_aid"]) == item["group_aid"]:
        del item["group_aid"]
    return item


def session_key(connect_params: Json) -> tuple[str, str, str]:
    """The device id, slot and kind of connection that an `auth.connect` names."""
    return (
        text_at(connect_params, "device", "id"),
        text_at(connect_params, "client", "slot_id"),
        text_at(connect_params, "options", "kind") or "long",
    )


def violations_of(frame: Frame, message: Json) -> list[Violation]:
    if message is None:
        return [Violation((), "not a JSON object")]
    if found := load_schema(_WIRE, frame.kind).violations({**message, **_emptied(message)}):
        return found
    field = "result" if frame.kind == "response" else "params"
    part = f"{frame.kind}:{frame.name}"
    if "error" in message or part not in schema_file(_WIRE)["$defs"]:
        return []
    inner = load_schema(_WIRE, part).violations(message.get(field, {}))
    return [Violation((field, *each.path), each.cause, each.hint) for each in inner]


def _emptied(message: JsonObject) -> JsonObject:
    """The envelope's schema need not walk the payload, which has a schema of its own."""
    return {key: {} for key in ("params", "result") if isinstance(message.get(key), dict)}


def rewritten(frame: Frame, changes: JsonObject) -> Frame:
    """The frame with fields replaced; `result` and `error` displace each other."""
    message = parse(frame.text)
    if changes.keys() & {"result", "error"}:
        message = {key: value for key, value in message.items() if key not in ("result", "error")}
    message = without_absent(with_fields(message, changes))
    view = {"params": frame.view.get("params"), **message}
    return Frame(frame.party, frame.direction, frame.kind, frame.name, to_json(message), view, frame.server)


def summary(frame: Frame) -> str:
    if frame.kind == "other":
        return frame.name
    if frame.kind != "response":
        is_push = frame.kind == "event" and frame.name != "challenge"
        return f"{_EVENT_PREFIX if is_push else ''}{frame.name}  {_gist(frame.view.get('params'))}".rstrip()
    if isinstance(error := frame.view.get("error"), dict):
        return f"{frame.name} error {error.get('code')}  {shorten(str(error.get('message')), 80)}"
    return f"{frame.name} result  {_gist(frame.view.get('result'))}".rstrip()


def _gist(body: Json) -> str:
    match body:
        case {"method": str(method), "params": params}:
            return f"{method}  {_gist(params)}"
        case {"event": str(event), "params": params}:
            return f"{event}  {_gist(params)}"
        case {"states": [state]}:
            return _gist(state)
        case {"states": list(items)} | {"messages": list(items)}:
            return counted(len(items), "state" if "states" in body else "message")
        case dict():
            return ", ".join(
                label + show(body[key], 60) for key, label in _GIST_FIELDS.items() if key in body
            )
    return ""


_GIST_FIELDS = {
    "topic_key": "",
    "last_read_message_id": "at ",
    "last_read_order": "order ",
    "current_device_seq": "seq ",
    "changed": "changed ",
    "to": "to ",
    "seq": "seq ",
    "up_to_seq": "up to ",
}
