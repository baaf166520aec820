"""Fields that are misspelt or misplaced, and filters that nothing can match."""

import re
from collections.abc import Iterator

from readproof.catalogue.model import Case, Step
from readproof.catalogue.names import Names, names_of
from readproof.catalogue.slips.common import (
    Slip,
    entries,
    in_order,
    is_id,
    misspelt,
    selector_of,
)
from readproof.catalogue.slips.shapes import Shape, shape_of
from readproof.catalogue.templates import is_operator
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.errors import suggest
from readproof.values import LARGEST_SAFE_INTEGER, Json, JsonObject, show_typed

_SENT = ("params", "with", "payload", "value", "id", "tamper", "envelope", "reseal")
"""The keys of a step that hold what the case itself sends."""
_OPAQUE = ("payload", "value")
"""Below these keys an application writes what it likes."""
_SAME_LEVEL = ("$exact", "$optional", "$not")
_COMPARISONS = ("$gt", "$gte", "$lt", "$lte")
_CAMEL_CASE = re.compile("[a-z][A-Z]")

Finding = tuple[str, str]


def pattern_slips(case: Case) -> Iterator[Slip]:
    steps = list(in_order(case.steps))
    checker = _Checker(names_of(case.profile), case, steps)
    for step in steps:
        yield from (Slip(step, cause, hint) for cause, hint in checker.check(step))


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
        if step.role == "frames":
            yield from self._frame(step)
        elif "where" in fields:
            event = fields[step.verb]
            yield from self._filter(
                fields["where"], shape_of(self._names, f"event:{event}"), "", event in self._changes
            )
        for key in ("expect", "refused"):
            yield from self._typos(fields.get(key), self._sent_keys)
        if step.role in ("method", "event"):
            part = f"{'event' if step.role == 'event' else 'response'}:{fields[step.verb]}"
            yield from self._expectation(fields.get("expect"), shape_of(self._names, part), "")
        if step.role or step.verb == "inject":
            sent = fields.get("params", fields.get("with"))
            # A refusal may be about another spelling of a field, but one for a typo shows nothing.
            is_refusable = bool(fields.keys() & {"refused", "either"})
            spellings = {key for key, _ in entries(sent) if is_refusable and _CAMEL_CASE.search(key)}
            yield from self._typos(sent, spellings)
            for path in filter(lambda key: "." in key, fields.get("with", ())):
                yield from self._typos(dict.fromkeys(path.partition(".payload")[0].split(".")), set())

    def _frame(self, step: Step) -> Iterator[Finding]:
        kind, name = selector_of(step)
        parts, where = self._names.parts[kind], step.fields[step.verb].get("where", {})
        body = "result" if kind == "response" else "params"
        for pattern in (where, step.fields.get("expect")):
            for key, part in pattern.items() if isinstance(pattern, dict) else ():
                if not is_operator(key) and key not in parts and part != {"$absent": True}:
                    yield self._no_part(kind, key, body)
                elif key == "params" and kind != "event" and isinstance(part, dict):
                    for unseen in filter(part.__contains__, self._names.unseen):
                        yield f"frame steps do not see '{unseen}', which an SDK may add to any call", ""
        rewritten = {path.partition(".")[0] for path in step.fields.get("with", ())}
        if step.fields.get("with") == {}:
            yield "this rewrite changes nothing", f"give `with` a new `{body}`"
        elif "with" in step.fields and not rewritten & {*parts, *self._sent_keys & {"method"}}:
            yield self._no_part(kind, next(iter(step.fields["with"])), body)
        if isinstance(expected := step.fields.get("expect"), dict):
            yield from self._expectation(expected.get(body), shape_of(self._names, f"{kind}:{name}"), body)
        if kind == "response" and rewritten == {"params"}:
            yield "a response only shows its request's params", "rewrite the request, or the `result`"
        if all(
            isinstance(where.get(key), dict) and not _has_operators(where[key]) for key in ("result", "error")
        ):
            yield "no response has both a result and an error", ""
        if kind == "event" and where.get("method") == name and name not in self._names.housekeeping:
            yield f"on the wire the method is not '{name}'", "leave `method` out"
        yield from self._filter(
            where.get("error", {}), shape_of(self._names, kind).field("error"), "error", False
        )
        for key, pattern in where.items():
            source = {"params": "event" if kind == "event" else "request", "result": "response"}.get(key, key)
            yield from self._filter(pattern, shape_of(self._names, f"{source}:{name}"), key, False)

    def _no_part(self, kind: str, key: str, body: str) -> Finding:
        parts = self._names.parts[kind]
        is_field = key in self._names.fields and not any(key in each for each in self._names.parts.values())
        hint = f"put it under `{body}`" if is_field else suggest(key, parts)
        return f"{'an' if kind == 'event' else 'a'} {kind} has no '{key}' at its top level", hint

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

    def _expectation(self, pattern: Json, shape: Shape, key: str) -> Iterator[Finding]:
        """Finds the parts that hold whatever the value is."""
        if isinstance(pattern, list):
            for item in pattern:
                yield from self._expectation(item, shape.item(), key)
        for name, part in pattern.items() if isinstance(pattern, dict) else ():
            if (name, part) in (("$contains", []), ("$mentions", "")):
                yield f"`{name}` of nothing always holds", ""
            elif name == "$not" and is_id(key) and self._is_only_a_label(part):
                yield f"'{part}' is only the case's label for it", f"write a field of ${part}"
            elif name in ("$exact", "$optional"):
                yield from self._expectation(part, shape, key)
            elif name in ("$every", "$contains", "$any_order"):
                yield from self._expectation(part if isinstance(part, list) else [part], shape, key)
            elif not is_operator(name) and name not in _OPAQUE:
                if _only_excludes_a_value(part) and (owner := shape.inner_owner(name)):
                    yield (
                        f"there is no field '{name}' here, so `$not` always holds",
                        f"put it under `{owner}`",
                    )
                yield from self._expectation(part, shape.field(name), name)

    def _filter(self, pattern: Json, shape: Shape, key: str, is_whole: bool) -> Iterator[Finding]:
        """`is_whole` says that the shape lists every field, as that of a change event does."""
        if isinstance(pattern, dict) and _has_operators(pattern):
            for name, argument in pattern.items():
                yield from self._operand(name, argument, shape, key, is_whole)
            return
        if isinstance(pattern, str) and "$" in pattern:
            return
        if shape.rules_out(pattern) and not _is_large_integer(pattern) and not self._is_sent(key, pattern):
            yield f"'{key}' is never {show_typed(pattern)}, so this filter matches nothing", ""
        if isinstance(pattern, list):
            for item in pattern:
                yield from self._filter(item, shape.item(), key, False)
        elif isinstance(pattern, dict) and (shape.schemas or key not in _OPAQUE):
            for name, item in pattern.items():
                yield from self._field(name, item, shape, is_whole)
                yield from self._filter(item, shape.field(name), name, False)
        elif is_id(key) and self._is_only_a_label(pattern):
            yield f"'{pattern}' is only the case's label for it", f"write a field of ${pattern}"

    def _is_sent(self, key: str, value: Json) -> bool:
        return any((name, type(sent), sent) == (key, type(value), value) for name, sent in self._sent)

    def _is_only_a_label(self, value: Json) -> bool:
        if not isinstance(value, str) or value not in self._labels:
            return False
        return not any(key.endswith("id") and sent == value for key, sent in self._sent)

    def _operand(
        self, name: str, argument: Json, shape: Shape, key: str, is_whole: bool
    ) -> Iterator[Finding]:
        listed = argument if isinstance(argument, list) else [argument]
        if name in _SAME_LEVEL or name == "$one_of":
            for each in listed if name == "$one_of" else [argument]:
                yield from self._filter(each, shape, key, is_whole)
        elif name in _COMPARISONS and "$" not in str(argument) and shape.rules_out_type_of(argument):
            yield (
                f"'{key}' cannot be compared with {show_typed(argument)}, so this filter matches nothing",
                "",
            )
        elif name in ("$every", "$contains", "$any_order"):
            for each in [argument] if name == "$every" else listed:
                yield from self._filter(each, shape.item(), key, False)

    def _field(self, name: str, pattern: Json, shape: Shape, is_whole: bool) -> Iterator[Finding]:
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


def _has_operators(pattern: JsonObject) -> bool:
    return any(map(is_operator, pattern))


def _only_excludes_a_value(pattern: Json) -> bool:
    return isinstance(pattern, dict) and [*pattern] == ["$not"] and not isinstance(pattern["$not"], dict)


def _is_large_integer(value: Json) -> bool:
    """An application may get such a one as text."""
    return isinstance(value, str) and value.isdecimal() and len(value) >= len(str(LARGEST_SAFE_INTEGER))
