"""Fields that are misspelt or misplaced, and filters that the wire schema lets nothing match."""

import re
from collections.abc import Container, Iterator
from functools import cached_property

from readproof.catalogue.lint.reading import OPAQUE, Part, Slip, filter_of, is_id, parts_of, selector_of
from readproof.catalogue.lint.shapes import shape_at
from readproof.catalogue.lint.spelling import is_one_keystroke_apart, misspelt
from readproof.catalogue.model import Case, Step
from readproof.catalogue.names import names_of
from readproof.catalogue.templates import is_operator
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.errors import suggest
from readproof.files.schema import KeyPath
from readproof.values import LARGEST_SAFE_INTEGER, Json, show_typed

_SENT = ("params", "with", "payload", "value", "id", "tamper", "envelope", "reseal")
"""The keys of a step that hold what the case itself sends."""
_PATTERNS = ("where", "expect", "refused")
_ASKING = {"$exact", "$one_of", "$contains", "$any_order"}
_MATCHING = {*_ASKING, "$every", "$optional", "$not"}
"""The operators whose argument is a pattern for the same value, or for its items."""
_COMPARING = {"$gt", "$gte", "$lt", "$lte"}
_NEVER = "so this filter matches nothing"
_SHORTEST_CHOSEN = 4

Findings = Iterator[tuple[str, str]]
"""Each is a cause and a hint."""


def pattern_slips(case: Case, steps: list[Step]) -> Iterator[Slip]:
    checker = _Checker(case, steps)
    return (Slip(step, *finding) for step in steps for finding in checker.check(step))


class _Checker:
    def __init__(self, case: Case, steps: list[Step]) -> None:
        self._profile, self._names, self._steps = case.profile, names_of(case.profile), steps
        sent = [{key: step.fields[key] for key in _SENT if key in step.fields} for step in steps]
        self._sent = parts_of([*sent, *(device.options for device in case.devices.values())])
        self._sent_keys = {part.key for part in self._sent}
        saved = (step.fields.get("save") or step.fields.get("group") for step in steps)
        sent_ids = (part.value for part in self._sent if part.key.endswith("id") and type(part.value) is str)
        self._labels = {*case.users, *case.devices, *filter(None, saved)} - {*sent_ids}

    @cached_property
    def _written(self) -> list[tuple[str, str]]:
        """Each text in the steps, less their patterns, with its key."""
        steps = [
            step for step in self._steps if step.fields.get("control") not in self._names.filtering_controls
        ]
        written = [
            {key: step.fields[key] for key in step.fields.keys() - {*_PATTERNS, step.verb}} for step in steps
        ]
        return sorted({(part.value, part.key) for part in parts_of(written) if isinstance(part.value, str)})

    def check(self, step: Step) -> Findings:
        fields, subject = step.fields, step.fields[step.verb]
        known_events = [*vocabulary_of(self._profile).events, *self._names.events]
        if step.verb in ("event", "no_event") and subject not in known_events:
            return  # Only the SDK knows the fields of an event of its own.
        if step.role == "frames":
            yield from self._frame(step)
        elif step.role:
            source = f"{'event' if step.role == 'event' else 'response'}:{subject}"
            yield from self._filter(parts_of(filter_of(step), source))
            yield from self._expectation(parts_of(fields.get("expect"), source))
        yield from self._typos([fields.get("expect"), fields.get("refused")], self._sent_keys)
        if step.role or step.verb == "inject":
            sent = fields.get("params", fields.get("with"))
            # A refusal may be about another spelling of a field, but one for a typo shows nothing.
            keys = (part.key for part in parts_of(sent) if fields.keys() & {"refused", "either"})
            yield from self._typos(sent, [key for key in keys if re.search("[a-z][A-Z]", key)])
            paths = (path.partition(".payload")[0] for path in fields.get("with", ()) if "." in path)
            yield from self._typos([dict.fromkeys(path.split(".")) for path in paths], ())
        if fields.get("control") in self._names.filtering_controls:
            yield from self._unsent(fields.get("params"))
        elif step.verb not in ("event", "frame"):  # These fail by themselves when nothing matches.
            yield from self._unsent(filter_of(step))

    def _frame(self, step: Step) -> Findings:
        (kind, name), where, expected = selector_of(step), filter_of(step), step.fields.get("expect")
        tops, body = self._names.parts[kind], "result" if kind == "response" else "params"
        expected = expected if isinstance(expected, dict) else {}
        for key, part in (*where.items(), *expected.items()):
            if not is_operator(key) and key not in tops and part != {"$absent": True}:
                yield self._no_top(kind, key, body)
            elif key == "params" and kind != "event" and isinstance(part, dict):
                for unseen in filter(part.__contains__, self._names.unseen):
                    yield f"frame steps do not see '{unseen}', which an SDK may add to any call", ""
        rewritten = [path.partition(".")[0] for path in step.fields.get("with", ())]
        if step.fields.get("with") == {}:
            yield "this rewrite changes nothing", f"give `with` a new `{body}`"
        elif rewritten and not {*rewritten} & {*tops, *self._sent_keys & {"method"}}:
            yield self._no_top(kind, next(iter(step.fields["with"])), body)
        if kind == "response" and {*rewritten} == {"params"}:
            yield "a response only shows its request's params", "rewrite the request, or the `result`"
        if all(_is_plain_object(where.get(key)) for key in ("result", "error")):
            yield "no response has both a result and an error", ""
        if kind == "event" and where.get("method") == name and name not in self._names.housekeeping:
            yield f"on the wire the method is not '{name}'", "leave `method` out"
        yield from self._expectation(parts_of(expected.get(body), f"{kind}:{name}"))
        yield from self._filter(parts_of(where.get("error", {}), kind, "error", root_key="error"))
        for key, pattern in where.items():
            source = {"params": "event" if kind == "event" else "request", "result": "response"}.get(key, key)
            yield from self._filter(parts_of(pattern, f"{source}:{name}", root_key=key), is_of_a_frame=True)

    def _no_top(self, kind: str, key: str, body: str) -> tuple[str, str]:
        is_field = key in self._names.fields and not any(key in each for each in self._names.parts.values())
        hint = f"put it under `{body}`" if is_field else suggest(key, self._names.parts[kind])
        return f"{'an' if kind == 'event' else 'a'} {kind} has no '{key}' at its top level", hint

    def _typos(self, value: Json, allowed: Container[str]) -> Findings:
        for part in parts_of(value):
            for key in part.value if isinstance(part.value, dict) and OPAQUE.isdisjoint(part.path) else ():
                meant = "" if key in allowed or key.startswith("$") else misspelt(key, self._names.fields)
                if meant and meant not in part.value:
                    yield f"unknown field '{key}'", f"did you mean '{meant}'?"

    def _expectation(self, parts: list[Part]) -> Findings:
        """The parts that hold whatever the value is."""
        for value, path, key, operators in parts:
            if not (
                isinstance(value, dict)
                and OPAQUE.isdisjoint(path)
                and {*operators} <= _MATCHING - {"$not", "$one_of"}
            ):
                continue
            for name, part in value.items():
                if (name, part) in (("$contains", []), ("$mentions", "")):
                    yield f"`{name}` of nothing always holds", ""
                elif name == "$not":
                    yield from self._label(key, part)
                elif _only_excludes_a_value(part) and (owner := self._inner_owner(path, name)):
                    yield (
                        f"there is no field '{name}' here, so `$not` always holds",
                        f"put it under `{owner}`",
                    )

    def _inner_owner(self, path: KeyPath, key: str) -> str:
        """The field one level down that has this key, if the value at the path has not."""
        fields = shape_at(self._profile, path).fields
        below = ((*path, name, *item) for name in sorted(fields) for item in ((), (0,)))
        owners = (str(each[len(path)]) for each in below if key in shape_at(self._profile, each).fields)
        return "" if key in fields or key in OPAQUE else next(owners, "")

    def _filter(self, parts: list[Part], is_of_a_frame: bool = False) -> Findings:
        """The parts that the wire schema rules out, unless the case itself sends such a value."""
        for value, path, key, operators in parts:
            others, shape = {*operators} - _MATCHING, shape_at(self._profile, path)
            outer = [path[: index + 1] for index, name in enumerate(path[:-1]) if name in OPAQUE]
            is_unknown = not all(shape_at(self._profile, each).schemas for each in outer)
            is_template = any(map(is_operator, value)) if isinstance(value, dict) else _has_reference(value)
            if is_template or is_unknown or others - _COMPARING:
                continue
            if others:
                if shape.types.violations(value):
                    yield f"'{key}' cannot be compared with {show_typed(value)}, {_NEVER}", ""
                continue
            is_sent = any(
                (each.key, type(each.value), each.value) == (key, type(value), value) for each in self._sent
            )
            if not (is_sent or _is_large_integer(value)) and shape.values.violations(value):
                yield f"'{key}' is never {show_typed(value)}, {_NEVER}", ""
            yield from self._label(key, value)
            if isinstance(value, dict) and (shape.schemas or key not in OPAQUE):
                yield from self._fields(value, path, is_of_a_frame)

    def _fields(self, pattern: dict[str, Json], path: KeyPath, is_of_a_frame: bool) -> Findings:
        shape, vocabulary = shape_at(self._profile, path), vocabulary_of(self._profile)
        # The schema lists every field of a change event, as the application gets it.
        changes = [
            (f"event:{name}",) for name in vocabulary.events if name not in vocabulary.overtaken_events
        ]
        is_closed = shape.is_closed or (path in changes and not is_of_a_frame)
        for name, part in pattern.items():
            if name in shape.fields or (name in self._sent_keys and name not in _SENT):
                continue
            if meant := misspelt(name, self._names.fields):
                yield f"unknown field '{name}'", f"did you mean '{meant}'?"
            # A filter that only asks whether a field is there may be looking for one that must not be.
            is_probe = isinstance(part, dict) and part.keys() & {"$absent", "$type", "$not", "$mentions"}
            if shape.fields and (is_closed or name not in self._names.fields) and not is_probe:
                yield f"there is no field '{name}' here, {_NEVER}", suggest(name, sorted(shape.fields))

    def _label(self, key: str, value: Json) -> Findings:
        if is_id(key) and isinstance(value, str) and value in self._labels:
            yield f"'{value}' is only the case's label for it", f"write a field of ${value}"

    def _unsent(self, pattern: Json) -> Findings:
        """Typos in the values that the case itself chooses, such as a topic."""
        for value, _, key, operators in parts_of(pattern):
            is_chosen = key in self._names.chosen and {*operators} <= _ASKING and isinstance(value, str)
            if not is_chosen or "$" in value or len(value) < _SHORTEST_CHOSEN:
                continue
            for meant, name in () if value in dict(self._written) else self._written:
                # Another letter case or another number is likelier a second value than a typo.
                if (
                    name == key
                    and is_one_keystroke_apart(value, meant)
                    and _letters(value) != _letters(meant)
                ):
                    yield f"the case never sends the {key} '{value}'", f"did you mean '{meant}'?"


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _has_reference(value: Json) -> bool:
    return isinstance(value, str) and "$" in value


def _is_plain_object(pattern: Json) -> bool:
    return isinstance(pattern, dict) and not any(map(is_operator, pattern))


def _only_excludes_a_value(pattern: Json) -> bool:
    return isinstance(pattern, dict) and [*pattern] == ["$not"] and not isinstance(pattern["$not"], dict)


def _is_large_integer(value: Json) -> bool:
    """Whether this is how an application may get an integer that it cannot hold."""
    return isinstance(value, str) and value.isdecimal() and len(value) >= len(str(LARGEST_SAFE_INTEGER))
