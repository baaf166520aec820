"""What a case may say: the core's steps and options, plus its profile's. Both are JSON Schema files."""

from functools import cache

from readproof.files.schema import Schema, schema_file
from readproof.values import JsonObject

_STEP = "step:"
_ANY_STEP = {"deliberate": {"type": "boolean"}}


class Vocabulary:
    def __init__(self, profile: str) -> None:
        core, own = schema_file("schemas/case")["$defs"], schema_file(f"{profile}/vocabulary")
        self.definitions: JsonObject = {**core, **own["$defs"]}
        for name in ("device", "user"):
            options = {**core[name]["properties"], **own["$defs"][name]["properties"]}
            self.definitions[name] = {**core[name], "properties": options}
        self.steps = {
            name.removeprefix(_STEP): self._schema(
                {**definition, "properties": definition["properties"] | _ANY_STEP}
            )
            for name, definition in self.definitions.items()
            if name.startswith(_STEP)
        }
        self.case = self._schema(self.definitions["case"])
        self.controls = {name: self._schema(params) for name, params in own["controls"].items()}
        self.events: list[str] = own["events"]
        """The events that the application subscribes to by default."""
        self.overtaken_events: list[str] = own["overtaken_events"]
        """Events that a marker can overtake, so that no barrier shows their absence."""
        self.parties: list[str] = own["parties"]
        """Tapped connections that belong to no device."""

    def _schema(self, definition: JsonObject) -> Schema:
        return Schema({"$defs": self.definitions, **definition})


@cache
def vocabulary_of(profile: str) -> Vocabulary:
    return Vocabulary(profile)
