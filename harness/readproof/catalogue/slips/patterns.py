"""Fields that are misspelt or misplaced, and filters that nothing can match."""

from collections.abc import Iterator
from dataclasses import dataclass

from readproof.catalogue.model import Case, Step
from readproof.catalogue.names import Names, names_of
from readproof.catalogue.slips.common import FRAME_VERBS, Slip, entries, in_order, misspelt, selector_of
from readproof.catalogue.templates import is_operator
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.errors import suggest
from readproof.values import LARGEST_SAFE_INTEGER, Json, JsonObject, show_typed, type_name

_SENT = ("params", "with", "payload", "value", "id", "tamper", "envelope", "reseal")
"""The keys of a step that hold what the case itself sends."""
_OPAQUE = ("payload", "value")
"""Below these keys an application writes what it likes."""
_SAME_LEVEL = ("$exact", "$optional", "$not")
_SCHEMA_TYPES = {"list": "array", "float": "number"}
_ID_ENDINGS = ("aid", "_id", "to", "from")

Finding = tuple[str, str]


def pattern_slips(case: Case) -> Iterator[Slip]:
    steps = list(in_order(case.steps))
    checker = _Checker(names_of(case.profile), case, steps)
    for step in steps:
        yield from (Slip(step, cause, hint) for cause, hint in checker.check(step))


@dataclass(frozen=True)
class _Shape:
    """What the wire schema says of one value."""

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

    def field(self, key: str) -> "_Shape":
        found = [part["properties"][key] for part in self._parts(False) if key in part.get("properties", ())]
        return _Shape(self.definitions, found)

    def item(self) -> "_Shape":
        return _Shape(self.definitions, [part["items"] for part in self._parts(False) if "items" in part])

    def rules_out(self, value: Json) -> bool:
        kind = _SCHEMA_TYPES.get(type_name(value), type_name(value))
        return any(
            (kind not in part.get("type", kind) and (kind, part["type"]) != ("integer", "number"))
            or value not in part.get("enum", [value])
            for part in self._parts(False)
        )


class _Checker:
    def __init__(self, names: Names, case: Case, steps: list[Step]) -> None:
        self._names = names
        vocabulary = vocabulary_of(case.profile)
        self._changes = {*vocabulary.events} - {*vocabulary.overtaken_events}
        sent = [{key: step.fields[key] for key in _SENT if key in step.fields} for step in steps]
        self._sent = list(entries([*sent, *(dict(device.options) for device in case.devices.values())]))
        self._sent_keys = {key for key, _ in self._sent}
        self._labels = {*case.users, *case.devices}
        self._labels |= {step.fields.get("save") or step.fields.get("group", "") for step in steps} - {""}

    def check(self, step: Step) -> Iterator[Finding]:
        fields = step.fields
        if step.verb in FRAME_VERBS:
            yield from self._frame(step)
        elif "where" in fields:
            event = fields[step.verb]
            yield from self._filter(
                fields["where"], self._shape(f"event:{event}"), "", event in self._changes
            )
        for key in ("expect", "refused"):
            yield from self._typos(fields.get(key), self._sent_keys)
        if step.verb in ("call", "raw", "inject", "rewrite") and not fields.keys() & {"refused", "either"}:
            yield from self._typos(fields.get("params", fields.get("with")), set())

    def _frame(self, step: Step) -> Iterator[Finding]:
        kind, name = selector_of(step)
        parts, where = self._names.parts[kind], step.fields[step.verb].get("where", {})
        body = "result" if kind == "response" else "params"
        for pattern in (where, step.fields.get("expect")):
            for key, part in pattern.items() if isinstance(pattern, dict) else ():
                if not is_operator(key) and key not in parts and part != {"$absent": True}:
                    yield self._no_part(kind, key, body)
        rewritten = {path.partition(".")[0] for path in step.fields.get("with", ())}
        if "with" in step.fields and not rewritten & {*parts, *self._sent_keys & {"method"}}:
            yield self._no_part(kind, next(iter(step.fields["with"]), ""), body)
        for key, pattern in where.items():
            source = {"params": "event" if kind == "event" else "request", "result": "response"}.get(key, key)
            yield from self._filter(pattern, self._shape(f"{source}:{name}"), key, False)

    def _no_part(self, kind: str, key: str, body: str) -> Finding:
        parts = self._names.parts[kind]
        is_field = key in self._names.fields and not any(key in each for each in self._names.parts.values())
        hint = f"put it under `{body}`" if is_field else suggest(key, parts)
        return f"{'an' if kind == 'event' else 'a'} {kind} has no '{key}' at its top level", hint

    def _shape(self, part: str) -> _Shape:
        return _Shape(self._names.wire, [self._names.wire[part]] if part in self._names.wire else [])

    def _typos(self, value: Json, allowed: set[str]) -> Iterator[Finding]:
        if isinstance(value, list):
            for item in value:
                yield from self._typos(item, allowed)
        elif isinstance(value, dict):
            for key, item in value.items():
                meant = "" if key in allowed or key.startswith("$") else misspelt(key, self._names.fields)
                if meant and meant not in value:
                    yield f"unknown field '{key}'", f"did you mean '{meant}'?"
                if key not in _OPAQUE:
                    yield from self._typos(item, allowed)

    def _filter(self, pattern: Json, shape: _Shape, key: str, is_whole: bool) -> Iterator[Finding]:
        """`is_whole` says that the shape lists every field, as that of a change event does."""
        if isinstance(pattern, dict) and any(map(is_operator, pattern)):
            for name, argument in pattern.items():
                yield from self._operand(name, argument, shape, key, is_whole)
            return
        if isinstance(pattern, str) and "$" in pattern:
            return
        if (key, pattern) not in self._sent and shape.rules_out(pattern) and not _is_large_integer(pattern):
            yield f"'{key}' is never {show_typed(pattern)}, so this filter matches nothing", ""
        if isinstance(pattern, list):
            for item in pattern:
                yield from self._filter(item, shape.item(), key, False)
        elif isinstance(pattern, dict) and (shape.schemas or key not in _OPAQUE):
            for name, item in pattern.items():
                yield from self._field(name, item, shape, is_whole)
                yield from self._filter(item, shape.field(name), name, False)
        elif key.endswith(_ID_ENDINGS) and self._is_only_a_label(pattern):
            yield f"'{pattern}' is only the case's label for it", f"write a field of ${pattern}"

    def _is_only_a_label(self, value: Json) -> bool:
        if not isinstance(value, str) or value not in self._labels:
            return False
        return not any(key.endswith("id") and sent == value for key, sent in self._sent)

    def _operand(
        self, name: str, argument: Json, shape: _Shape, key: str, is_whole: bool
    ) -> Iterator[Finding]:
        listed = argument if isinstance(argument, list) else [argument]
        if name in _SAME_LEVEL or name == "$one_of":
            for each in listed if name == "$one_of" else [argument]:
                yield from self._filter(each, shape, key, is_whole)
        elif name in ("$every", "$contains", "$any_order"):
            for each in [argument] if name == "$every" else listed:
                yield from self._filter(each, shape.item(), key, False)

    def _field(self, name: str, pattern: Json, shape: _Shape, is_whole: bool) -> Iterator[Finding]:
        fields = shape.fields()
        if name in fields or (name in self._sent_keys and name not in _SENT):
            return
        if meant := misspelt(name, self._names.fields):
            yield f"unknown field '{name}'", f"did you mean '{meant}'?"
        # A filter that only asks whether a field is there may be looking for one that must not be.
        asks_for_presence = isinstance(pattern, dict) and pattern.keys() & {
            "$absent",
            "$type",
            "$not",
            "$mentions",
        }
        is_impossible = is_whole or shape.is_closed() or name not in self._names.fields
        if fields and is_impossible and not asks_for_presence:
            yield (
                f"there is no field '{name}' here, so this filter matches nothing",
                suggest(name, sorted(fields)),
            )


def _is_large_integer(value: Json) -> bool:
    """An application may get such a one as text."""
    return isinstance(value, str) and value.isdecimal() and len(value) >= len(str(LARGEST_SAFE_INTEGER))
