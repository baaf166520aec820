"""JSON values, and how they are shown to people."""

import json
import re
from enum import Enum
from typing import Any, TypeAlias

from readproof.redaction import redact as redact

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

LARGEST_SAFE_INTEGER = 2**53 - 1


class Absent(Enum):
    """The value of a key that is not there, which is not the same as null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT

_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
    list: "list",
    dict: "object",
}

# Controls, bidirectional overrides, lone surrogates and non-characters: all can hide or forge output.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def type_name(value: Json) -> str:
    return _TYPE_NAMES.get(type(value), "object")


def text_at(value: Json, *path: str) -> str:
    """The text at a path of keys, or an empty string if the value has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def objects_at(value: Json, key: str) -> list[JsonObject]:
    items = value.get(key) if isinstance(value, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def integer_at(value: Json, key: str) -> int:
    """The integer at a key, or else 0. An application may get a large one as text."""
    number = value.get(key) if isinstance(value, dict) else None
    if isinstance(number, str) and number.isdecimal() and len(number) <= 20:
        return int(number)
    return number if type(number) is int else 0


def to_json(value: Json) -> str:
    """Compact JSON that is always valid UTF-8: only lone surrogates are escaped."""
    text = _COMPACT.encode(value)
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text)} characters)"


def show(value: Json, limit: int = 400) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=lambda _: "<absent>"), limit)


def show_typed(value: Json) -> str:
    if value is ABSENT:
        return "nothing"
    return "null" if value is None else f"{show(value)} ({type_name(value)})"


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor or break an XML document."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
