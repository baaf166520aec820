"""Encrypted account data, with compare-and-set."""

from collections import defaultdict
from typing import TYPE_CHECKING

from readproof.profiles.arkret.reference.part import Caller, Part, ProblemError
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station


class AccountData(Part):
    def __init__(self, station: "Station") -> None:
        super().__init__(station)
        self.entries: defaultdict[str, dict[str, JsonObject]] = defaultdict(dict)

    def visible_to(self, owner: str) -> dict[str, JsonObject]:
        return self.entries[owner]

    def get(self, caller: Caller, params: JsonObject) -> JsonObject:
        missing = {"key": params["key"], "revision": 0, "content": None}
        return self.visible_to(caller.owner).get(params["key"], missing)

    def put(self, caller: Caller, params: JsonObject) -> JsonObject:
        key, revision = params["key"], self.get(caller, params)["revision"]
        if params["expected_revision"] != revision:
            raise ProblemError("revision_conflict", f"the entry is at revision {revision}")
        self.entries[caller.owner][key] = {"key": key, "revision": revision + 1, "content": params["content"]}
        return {"key": key, "revision": revision + 1}
