"""The types of a step's keys, and the JSON Schema that each type stands for."""

from types import NoneType, UnionType
from typing import Annotated, Literal, TypeAlias, Union, get_args, get_origin

import msgspec

from readproof.values import Json, JsonObject

_TYPES = {str: "string", int: "integer", bool: "boolean"}


class Holds:
    """Adds keywords to the schema of an `Annotated` type. Beside JSON Schema's, the catalogue reads:

    uses     the kind of name that an earlier step must have defined, such as "device"
    defines  the kinds of name that this one becomes
    needs    the trait that an SDK must have for this key; with `when`, only for the values listed there
    role     for a verb's own key, what `lint` looks its value up as: "method", "event" or "frames"
    """

    def __init__(self, **keywords: Json) -> None:
        self.keywords = keywords


Template: TypeAlias = Json
"""A value or a pattern as written, whose `$references` the context has yet to resolve."""

Object = Annotated[Template, Holds(type="object")]
Value = Annotated[Template, Holds(type=["object", "string"])]
"""An object, or a reference to a saved one."""
DeviceName = Annotated[str, Holds(uses="device")]
UserName = Annotated[str, Holds(uses="user")]
Label = Annotated[str, Holds(title="a name of letters, digits and _", pattern=r"^[^\W\d]\w*$")]
Method = Annotated[str, Holds(role="method")]
EventName = Annotated[str, Holds(role="event")]


def schema_of(kind: Json) -> JsonObject:
    """The JSON Schema of a type. None is only ever a default, so a case cannot write it."""
    origin: object = get_origin(kind)
    parts = [part for part in get_args(kind) if part is not NoneType]
    if origin is Annotated:
        return schema_of(parts[0]) | {key: rule for each in parts[1:] for key, rule in each.keywords.items()}
    if origin is Literal:
        return {"enum": parts}
    if origin in (Union, UnionType):
        if len(parts) == 1:
            return schema_of(parts[0])
        return {"type": [_TYPES[part] for part in parts]} if _TYPES.keys() >= {*parts} else {}
    if origin is tuple:
        size = {} if parts[-1] is ... else {"minItems": len(parts), "maxItems": len(parts)}
        return {"type": "array", "items": schema_of(parts[0]), **size}
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        left_out = getattr(kind, "without", ())
        fields = [field for field in msgspec.structs.fields(kind) if field.encode_name not in left_out]
        return {
            "type": "object",
            "properties": {field.encode_name: schema_of(field.type) for field in fields},
            "required": [field.encode_name for field in fields if field.required],
            "additionalProperties": False,
            **getattr(kind, "constraint", {}),
        }
    return {"type": _TYPES[kind]} if kind in _TYPES else {}
