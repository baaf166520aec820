"""JSON Schema validation in which 1.0 is not an integer, with errors in plain words."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from readproof.errors import suggest
from readproof.resources import FIXTURES
from readproof.values import Json, JsonObject, show, show_typed

if TYPE_CHECKING:
    from jsonschema import ValidationError

KeyPath = tuple[str | int, ...]
_MOST_ERRORS = 1000
"""The validator that explains errors is slow, and a large damaged file may have millions."""


@dataclass(frozen=True)
class Violation:
    path: KeyPath
    cause: str
    hint: str = ""


def show_path(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


class Schema:
    def __init__(self, definition: JsonObject) -> None:
        self.definition = definition

    def violations(self, value: Json) -> list[Violation]:
        if self._surely_valid(value):
            return []
        errors = islice(self._strict.iter_errors(value), _MOST_ERRORS)
        found = (violation for error in errors for violation in _explain(error))
        # An unknown key comes first: it is usually the misspelling behind a missing one.
        return sorted(dict.fromkeys(found), key=lambda violation: not violation.cause.startswith("unknown"))

    def _surely_valid(self, value: Json) -> bool:
        """A first check. The compiled validator is a hundred times quicker, but takes 1.0 for an integer."""
        try:
            return self._compiled.is_valid(value) and not _has_whole_float(value)
        except ValueError:  # Lone surrogates and the like, which Rust cannot hold.
            return False

    @cached_property
    def _compiled(self) -> Any:
        return jsonschema_rs.Draft202012Validator(self.definition)

    @cached_property
    def _strict(self) -> Any:
        from jsonschema import Draft202012Validator, validators

        types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
        extend: Any = validators.extend
        return extend(Draft202012Validator, type_checker=types)(self.definition)


@cache
def schema_file(name: str) -> JsonObject:
    """A schema in `fixtures/`, such as `schemas/case`."""
    definition: JsonObject = json.loads(
        (FIXTURES / f"{name}.schema.json").read_bytes(), object_hook=_extended
    )
    return definition


def _extended(schema: JsonObject) -> JsonObject:
    """Add to an enum what its `extended_by` names: the "profiles", or the "features" that they declare."""
    if "extended_by" not in schema:
        return schema
    words = sorted(path.parent.name for path in FIXTURES.glob("*/vocabulary.schema.json"))
    if schema["extended_by"] == "features":
        words = [word for name in words for word in schema_file(f"{name}/vocabulary").get("features", ())]
    return {**schema, "enum": list(dict.fromkeys([*schema["enum"], *words]))}


@cache
def load_schema(name: str, part: str = "") -> Schema:
    """A whole schema file, or one of its `$defs`."""
    whole = schema_file(name)
    return Schema({"$defs": whole["$defs"], **whole["$defs"][part]} if part else whole)


def _has_whole_float(value: Json) -> bool:
    waiting = [value]
    for item in waiting:
        if (kind := type(item)) is dict:
            waiting += item.values()
        elif kind is list:
            waiting += item
        elif kind is float and item.is_integer():
            return True
    return False


def _explain(error: "ValidationError") -> Iterator[Violation]:
    path: KeyPath = tuple(error.absolute_path)
    rule: Any = error.validator_value
    schema: Any = error.schema
    value: Any = error.instance
    match error.validator:
        case "additionalProperties":
            known = schema.get("properties", {})
            for key in value:
                if key not in known:
                    yield Violation((*path, key), f"unknown key '{key}'", suggest(key, known))
        case "required":
            yield from (Violation(path, f"'{key}' is missing") for key in rule if key not in value)
        case "type":
            wanted = rule if isinstance(rule, str) else " or ".join(rule)
            hint = "put it in quotes" if rule == "string" and isinstance(value, int | float) else ""
            yield Violation(path, f"expected {wanted}, got {show_typed(value)}", hint)
        case "enum":
            yield Violation(path, f"{show(value)} is not allowed", suggest(value, map(str, rule)))
        case "pattern" | "not" | "anyOf" | "oneOf" if "title" in schema:
            yield Violation(path, f"expected {schema['title']}, got {show(value, 80)}")
        case "minItems" | "minLength" | "minProperties" if rule == 1:
            yield Violation(path, "must not be empty")
        case "maxItems" | "maxLength" | "maxProperties":
            yield Violation(path, f"{len(value):,} is more than the limit of {rule:,}")
        case _:
            yield Violation(path, error.message[:300])
