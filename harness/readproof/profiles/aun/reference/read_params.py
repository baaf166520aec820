"""Validating the parameters of reports and queries."""

from dataclasses import dataclass

from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.rpc import MAX_CHARACTERS, Caller, Code, RpcError, invalid, text_param
from readproof.profiles.aun.reference.store import Key
from readproof.values import JsonObject


@dataclass(frozen=True)
class Item:
    key: Key
    message_id: str


@dataclass(frozen=True)
class Filters:
    group_id: str
    topic_key: str


class ReadParams:
    def __init__(self, groups: Groups) -> None:
        self.groups = groups

    def written_items(self, params: JsonObject) -> list[JsonObject]:
        items = params.get("states", [params])
        if not isinstance(items, list) or not items or not all(isinstance(item, dict) for item in items):
            invalid("states must be a non-empty array of objects")
        return items

    def items(self, scope: str, caller: Caller, params: JsonObject) -> list[Item]:
        if max(len(caller.aid), len(caller.device_id)) > MAX_CHARACTERS:
            invalid(f"the caller's AID or device id is longer than {MAX_CHARACTERS} characters")
        return [self.item(scope, written) for written in self.written_items(params)]

    def item(self, scope: str, written: JsonObject) -> Item:
        self.check_scope(scope, written)
        group_id = self.group_id(written, required=scope == "group")
        key = Key(scope, group_id if scope == "group" else "", self.text(written, "topic_key", required=True))
        return Item(key, self.text(written, "last_read_message_id", required=True))

    def filters(self, scope: str, caller: Caller, params: JsonObject) -> Filters:
        self.check_scope(scope, params)
        if self.text(params, "aid") not in ("", caller.aid):
            raise RpcError(Code.FORBIDDEN, "only the caller's own state can be queried")
        group_id = self.group_id(params, required=False)
        return Filters(group_id if scope == "group" else "", self.text(params, "topic_key"))

    def check_scope(self, scope: str, written: JsonObject) -> None:
        if self.text(written, "scope") not in ("", scope):
            invalid(f"scope must be {scope}")

    def group_id(self, written: JsonObject, required: bool) -> str:
        given = self.text(written, "group_id") or self.text(written, "group_aid")
        if required and not given:
            invalid("group_id is required")
        return given and self.groups.canonical_id(given)

    def text(self, written: JsonObject, name: str, required: bool = False) -> str:
        return text_param(written, name, required)
