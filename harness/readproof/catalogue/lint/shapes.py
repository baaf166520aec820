"""What a profile's wire schema says of the value at some place in a frame."""

from functools import cache

from readproof.catalogue.names import names_of
from readproof.files.schema import KeyPath, Schema
from readproof.values import Json, JsonObject


class Shape:
    def __init__(self, definitions: JsonObject, schemas: list[Json]) -> None:
        self.schemas = _unfolded(definitions, schemas, "allOf")
        """Those that hold whatever the value is."""
        possible = _unfolded(definitions, schemas, "allOf", "oneOf", "anyOf", "then", "else")
        self.fields = {
            key for each in possible for key in (*each.get("properties", ()), *each.get("required", ()))
        }
        self.is_closed = any(each.get("additionalProperties") is False for each in self.schemas)
        # A pattern gives only part of a value, so the other keywords cannot judge it.
        self.values, self.types = self._with_only("type", "enum", "const"), self._with_only("type")

    def _with_only(self, *keywords: str) -> Schema:
        return Schema(
            {"allOf": [True, *({key: each[key]} for each in self.schemas for key in keywords if key in each)]}
        )


@cache
def shape_at(profile: str, path: KeyPath) -> Shape:
    """The shape at a path, which starts with a definition such as `response:message.read`."""
    definitions, key = names_of(profile).wire, path[-1]
    outer = shape_at(profile, path[:-1]).schemas if path[1:] else [{"properties": definitions}]
    return Shape(
        definitions,
        [
            each.get("properties", {}).get(key) if isinstance(key, str) else each.get("items")
            for each in outer
        ],
    )


def _unfolded(definitions: JsonObject, schemas: list[Json], *keywords: str) -> list[JsonObject]:
    found = [each for each in schemas if isinstance(each, dict)]
    for schema in found:
        found += [definitions[schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
        for inner in (schema[keyword] for keyword in keywords if keyword in schema):
            found += inner if isinstance(inner, list) else [inner]
    return found
