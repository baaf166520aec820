"""The methods, events and fields that a profile knows, from its `names` and `wire` schemas."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from readproof.files.schema import Schema, Violation, schema_file
from readproof.values import Json, JsonObject


class Names:
    def __init__(self, profile: str) -> None:
        self._own = own = schema_file(f"{profile}/names")
        self.wire: JsonObject = schema_file(f"{profile}/wire")["$defs"]
        definitions = self.wire | own.get("$defs", {})
        self.calls = {
            name: Schema({"$defs": definitions, **schema}) if schema else None
            for name, schema in own["calls"].items()
        }
        """What an SDK offers, each with the params that it has to pass on to the server."""
        self.unknown_method: JsonObject = own["unknown_method"]
        """The error with which a server answers a method that it does not have."""
        self.housekeeping: list[str] = own.get("housekeeping", [])
        """The frames of logins and heartbeats."""
        self.parts: dict[str, list[str]] = own["parts"]
        """The top-level keys of each kind of frame."""
        self.saves: dict[str, list[str]] = own["saves"]
        """The fields of the values that the harness makes, by the step or control that saves them."""
        self.unseen: list[str] = own.get("unseen", [])
        """The params that an SDK may add to any call, which frame steps therefore do not see."""
        self.chosen: list[str] = own.get("chosen", [])
        """The fields whose values come from the case alone, and never from a server or an SDK."""
        self.filtering_controls: list[str] = own.get("filtering_controls", [])
        """The controls whose params say what they act on, as a `where` does."""
        self.answers_once: bool = own.get("answers_once", False)
        """Whether the transport has room for only one response to a request, as HTTP does."""
        self.party_methods: dict[str, list[str]] = own.get("party_methods", {})
        self.events: list[str] = [*self._described("event"), *own.get("events", ())]
        facades = [name for name in self.calls if name.startswith(tuple(self._services()))]
        self.methods: list[str] = [*self._described("request", "response"), *own.get("methods", ()), *facades]

    @cached_property
    def fields(self) -> frozenset[str]:
        parts = [part for parts in self.parts.values() for part in parts]
        return frozenset([*field_names(self.wire), *self._own.get("fields", ()), *parts])

    def is_served(self, method: str) -> bool:
        """Whether the profile describes the method, so that any server has to have it."""
        return method in self.calls or method in self._described("request", "response")

    def faults_in(self, method: str, params: Json) -> list[Violation]:
        """What makes the params of an SDK's call malformed."""
        schema = self.calls.get(method)
        return schema.violations(params) if schema else []

    def is_for_the_server(self, method: str, params: Json) -> bool:
        """Whether only the server can have a reason to refuse this call of an SDK."""
        return bool(self.calls.get(method)) and not self.faults_in(method, params)

    def _described(self, *kinds: str) -> list[str]:
        prefixes = tuple(f"{kind}:" for kind in kinds)
        return list(dict.fromkeys(key.partition(":")[2] for key in self.wire if key.startswith(prefixes)))

    def _services(self) -> set[str]:
        return {f"{name.partition('.')[0]}." for name in self._described("request")}


def is_listed(name: str, names: Iterable[str]) -> bool:
    """Whether the list has the name. An entry that ends in a dot stands for all that start with it."""
    return any(name == each or (each.endswith(".") and name.startswith(each)) for each in names)


def field_names(schema: Json) -> Iterator[str]:
    """Every key that a schema mentions, at any depth."""
    if isinstance(schema, dict):
        for keyword, part in schema.items():
            if keyword in ("properties", "required"):
                yield from part
            yield from field_names(part)
    elif isinstance(schema, list):
        for part in schema:
            yield from field_names(part)


@cache
def names_of(profile: str) -> Names:
    return Names(profile)
