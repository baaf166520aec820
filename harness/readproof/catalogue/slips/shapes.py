"""What a profile's wire schema says of a value."""

from dataclasses import dataclass

from readproof.catalogue.names import Names
from readproof.values import Json, JsonObject, type_name

_SCHEMA_TYPES = {"list": "array", "float": "number"}


@dataclass(frozen=True)
class Shape:
    definitions: JsonObject
    schemas: list[JsonObject]

    def _parts(self, conditional: bool) -> list[JsonObject]:
        parts = [schema for schema in self.schemas if isinstance(schema, dict)]
        for part in parts:
            parts += [self.definitions[part["$ref"].rpartition("/")[2]]] if "$ref" in part else []
            parts += part.get("allOf", [])
            if conditional:
                parts += [part[key] for key in ("then", "else") if key in part]
                parts += [*part.get("oneOf", []), *part.get("anyOf", [])]
        return parts

    def fields(self) -> set[str]:
        return {
            key
            for part in self._parts(True)
            for key in (*part.get("properties", ()), *part.get("required", ()))
        }

    def is_closed(self) -> bool:
        return any(part.get("additionalProperties") is False for part in self._parts(False))

    def field(self, key: str) -> "Shape":
        found = [part["properties"][key] for part in self._parts(False) if key in part.get("properties", ())]
        return Shape(self.definitions, found)

    def item(self) -> "Shape":
        return Shape(self.definitions, [part["items"] for part in self._parts(False) if "items" in part])

    def inner_owner(self, key: str) -> str:
        """The field one level down that has this key, if this value has not."""
        fields = self.fields()
        owners = [
            name for name in fields if key in self.field(name).fields() | self.field(name).item().fields()
        ]
        return "" if key in fields else min(owners, default="")

    def rules_out(self, value: Json) -> bool:
        return self.rules_out_type_of(value) or any(
            value not in part.get("enum", [part.get("const", value)]) for part in self._parts(False)
        )

    def rules_out_type_of(self, value: Json) -> bool:
        kind = _SCHEMA_TYPES.get(type_name(value), type_name(value))
        return any(
            kind not in part.get("type", kind) and (kind, part["type"]) != ("integer", "number")
            for part in self._parts(False)
        )


def shape_of(names: Names, part: str) -> Shape:
    """`part` is such as `response:message.read`. Nothing is known of one that the schema lacks."""
    return Shape(names.wire, [names.wire[part]] if part in names.wire else [])
