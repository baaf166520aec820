"""What a case may say: the core's steps and options, plus its profile's."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module

from readproof.files.schema import KeyPath, Schema, schema_file
from readproof.values import Json, JsonObject

_PROFILES = "readproof.profiles."


@dataclass(frozen=True)
class StepKind:
    """One verb of the case language, as `engine.steps.records.runner` declared it."""

    verb: str
    schema: Schema
    record: type
    run: Callable[..., Awaitable[None]]
    only_looks: bool


DECLARED: list[StepKind] = []
"""The steps of the engine, and of each profile that has been imported."""


class Vocabulary:
    """Options, controls and events are in `fixtures/NAME/vocabulary.schema.json`. Steps are in the code."""

    def __init__(self, profile: str) -> None:
        core, own = schema_file("schemas/case")["$defs"], schema_file(f"{profile}/vocabulary")
        self.profile = profile
        self.definitions: JsonObject = {"raw_event": {"enum": []}, **core, **own.get("$defs", {})}
        for name in ("device", "user"):
            options = core[name]["properties"] | self.definitions[name]["properties"]
            self.definitions[name] = {**core[name], "properties": options}
        self.case = self._schema(self.definitions["case"])
        self.repeat = self._schema(self.definitions["repeat"])
        self.controls = {name: self._schema(params) for name, params in own.get("controls", {}).items()}
        self.events: list[str] = own.get("events", [])
        """The events that the application subscribes to by default."""
        self.overtaken_events: list[str] = own.get("overtaken_events", [])
        """Events that a marker can overtake, so that no barrier shows their absence."""
        self.parties: list[str] = own.get("parties", [])
        """Tapped connections that belong to no device."""

    @cached_property
    def steps(self) -> dict[str, StepKind]:
        """Each step by its verb. One of the profile's replaces one of the engine's."""
        package = f"{_PROFILES}{self.profile}."
        import_module(f"{package}profile")
        core = [kind for kind in DECLARED if not kind.run.__module__.startswith(_PROFILES)]
        own = [kind for kind in DECLARED if kind.run.__module__.startswith(package)]
        return {kind.verb: kind for kind in (*core, *own)}

    def traits_needed(self, schema: JsonObject, value: Json) -> list[str]:
        """The traits that a schema names with `needs`, for any value or for those that `when` lists."""
        marked = self.marked("needs", schema, value)
        return [part["needs"] for part, given, _ in marked if given in part.get("when", [given])]

    def marked(
        self, keyword: str, schema: JsonObject, value: Json, at: KeyPath = ()
    ) -> Iterator[tuple[JsonObject, Json, KeyPath]]:
        """Each part of a value whose schema has the keyword, with that schema and the part's path."""
        if "$ref" in schema:
            schema = self.definitions.get(schema["$ref"].rpartition("/")[2], {}) | schema
        if keyword in schema:
            yield schema, value, at
        if isinstance(value, dict):
            for key, part in schema.get("properties", {}).items():
                if key in value:
                    yield from self.marked(keyword, part, value[key], (*at, key))
        elif isinstance(value, list) and "items" in schema:
            for index, item in enumerate(value):
                yield from self.marked(keyword, schema["items"], item, (*at, index))

    def _schema(self, definition: JsonObject) -> Schema:
        return Schema({"$defs": self.definitions, **definition})


@cache
def vocabulary_of(profile: str) -> Vocabulary:
    return Vocabulary(profile)
