"""Checking a case's steps: their shape, and that every name is defined before it is used."""

from collections import defaultdict
from collections.abc import Iterable

from readproof.catalogue.model import WIRE, DeviceSpec, Step
from readproof.catalogue.names import names_of
from readproof.catalogue.templates import GENERATORS, MAX_GENERATED, REFERENCE, is_operator, referred_path
from readproof.catalogue.vocabulary import Vocabulary
from readproof.errors import suggest
from readproof.files.document import Document
from readproof.files.schema import KeyPath, Schema, load_schema
from readproof.values import Json, JsonObject, show

MAX_STEPS = 100_000
_CHARACTERS_PER_STEP = 10_000
_PATTERN_KEYS = ("expect", "refused", "where")
_CASELESS_KEYS = ("do", "level", "behaviour", "control")


class StepReader:
    """Reads one case's steps in order. Schemas mark names with `"uses"` or `"defines"` and their kind."""

    def __init__(
        self, document: Document, vocabulary: Vocabulary, devices: dict[str, DeviceSpec], users: Iterable[str]
    ) -> None:
        self._document = document
        self._vocabulary = vocabulary
        self._devices = devices
        self._schemas = {verb: kind.schema for verb, kind in vocabulary.steps.items()}
        self._schemas["repeat"] = vocabulary.repeat
        self._count = 0
        self._runs = 0
        self.work = 0
        """How many steps the case runs. One with large values counts as several."""
        self.traits: list[str] = []
        """Those that the steps need of an SDK."""
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._names.update(
            {
                "device": {*devices},
                "party": {*devices, *vocabulary.parties},
                "user": {*users},
                "saved value": {*devices, *users},
                "handler": {*vocabulary.events},
            }
        )

    def read(self, written: list[Json], at: KeyPath, repeats: int = 1) -> tuple[Step, ...]:
        """Check and number the steps. A list among them, as an alias gives one, is spliced in."""
        steps: list[Step] = []
        for index, item in enumerate(written):
            here = (*at, index)
            steps += (
                self.read(item, here, repeats)
                if isinstance(item, list)
                else [self._step(item, here, repeats)]
            )
        return tuple(steps)

    def _step(self, written: JsonObject, at: KeyPath, repeats: int) -> Step:
        fields = {
            key: value.lower() if key in _CASELESS_KEYS and isinstance(value, str) else value
            for key, value in written.items()
        }
        verb = self._verb(fields, at)
        schema = self._schemas[verb]
        self._document.validate(schema, fields, at)
        self._count += 1
        number, line = self._count, self._document.line(at)
        if verb == "repeat":
            return Step(verb, number, line, {verb: fields[verb]}, self._repeated(fields, at, repeats))
        kind, role = self._vocabulary.steps[verb], schema.definition["properties"][verb].get("role", "")
        size = self._check_template(fields, at, is_pattern=False)
        self._runs += repeats
        self.work += repeats * (1 + size // _CHARACTERS_PER_STEP)
        self._check_names("uses", schema.definition, fields, at)
        if verb == "control":
            self._check_control(fields, at)
        if role == "event" and kind.only_looks:
            self._check_event(verb, fields, at)
        self._check_names("defines", schema.definition, fields, at)
        if "then" in fields:
            self._define(["pending call"], fields["name"], at)
        step = Step(verb, number, line, fields, role=role, only_looks=kind.only_looks)
        self._note_traits(step, schema)
        return step

    def _verb(self, fields: JsonObject, at: KeyPath) -> str:
        verbs = [key for key in fields if key in self._schemas]
        if len(verbs) > 1:
            raise self._document.error(at, f"one step cannot both '{verbs[0]}' and '{verbs[1]}'", "split it")
        if verbs:
            return verbs[0]
        options = {key for step in self._schemas.values() for key in step.definition["properties"]}
        for key in fields:
            if key not in options:
                raise self._document.error((*at, key), f"unknown key '{key}'", suggest(key, sorted(options)))
        hint = f"add one of: {', '.join(self._schemas)}"
        raise self._document.error(at, "this step does nothing", hint)

    def _repeated(self, fields: JsonObject, at: KeyPath, repeats: int) -> tuple[Step, ...]:
        was_defined, runs = "n" in self._names["saved value"], self._runs
        self._names["saved value"].add("n")
        steps = self.read(fields["steps"], (*at, "steps"), repeats * fields["repeat"])
        if self._runs - runs > MAX_STEPS:
            raise self._document.error(at, f"this repeats to more than {MAX_STEPS:,} steps")
        if not was_defined:
            self._names["saved value"].discard("n")
        return steps

    def _check_control(self, fields: JsonObject, at: KeyPath) -> None:
        name, controls = fields["control"], self._vocabulary.controls
        if name not in controls:
            raise self._document.error((*at, "control"), f"unknown control '{name}'", suggest(name, controls))
        self._document.validate(controls[name], fields.get("params", {}), (*at, "params"))
        self._check_names("uses", controls[name].definition, fields.get("params", {}), (*at, "params"))
        if any(device.follows != WIRE for device in self._devices.values()):
            self.traits += self._vocabulary.traits_needed(controls[name].definition, fields.get("params", {}))

    def _check_event(self, verb: str, fields: JsonObject, at: KeyPath) -> None:
        name, known = fields[verb], [*self._vocabulary.events, *self._names["event"]]
        if self._devices[fields["as"]].follows == WIRE:
            known = [*known, *self._vocabulary.definitions["raw_event"]["enum"]]
        elif verb == "no_event" and name in self._vocabulary.overtaken_events:
            hint = "cause a later one, and expect that it is the next"
            raise self._document.error(at, f"no barrier can show that {name} is absent", hint)
        if name not in known:
            raise self._document.error((*at, verb), f"unknown event '{name}'", suggest(name, known))

    def _check_names(self, role: str, schema: JsonObject, value: Json, at: KeyPath) -> None:
        for part, name, path in self._vocabulary.marked(role, schema, value, at):
            (self._require if role == "uses" else self._define)(part[role], name, path)

    def _note_traits(self, step: Step, schema: Schema) -> None:
        device = self._devices.get(step.party)
        if device and device.follows != WIRE:
            self.traits += self._vocabulary.traits_needed(schema.definition, step.fields)
            fields = step.fields.get("then", step.fields)
            if call := names_of(self._vocabulary.profile).calls.get(fields.get("call", "")):
                self.traits += self._vocabulary.traits_needed(call.definition, fields.get("params"))

    def _define(self, kinds: list[str], name: str, at: KeyPath) -> None:
        if "saved value" in kinds and name in self._names["device"] | self._names["user"]:
            raise self._document.error(at, f"'{name}' already names a device or a user")
        for kind in kinds:
            self._names[kind].add(name)

    def _require(self, kind: str, name: str, at: KeyPath) -> None:
        if name not in self._names[kind]:
            hint = suggest(name, sorted(self._names[kind]))
            if kind == "saved value":
                hint = f"{hint} Write $$ for a dollar sign.".strip()
            raise self._document.error(at, f"undefined {kind.replace('party', 'device')} '{name}'", hint)

    def _check_template(self, value: Json, at: KeyPath, is_pattern: bool, counter: bool = False) -> int:
        """Check references and operators. Returns the size that generators expand the value to."""
        if isinstance(value, str):
            for reference in REFERENCE.finditer(value):
                if (path := referred_path(reference)) and not (counter and path[0] == "n"):
                    self._require("saved value", path[0], at)
            return len(value)
        if not isinstance(value, dict | list):
            return 1
        times = self._check_operators(value, at, is_pattern) if isinstance(value, dict) else 1
        size = times * sum(
            self._check_template(
                item, (*at, key), is_pattern or key in _PATTERN_KEYS, counter or key == "$each"
            )
            for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
        )
        if size > MAX_GENERATED:
            raise self._document.error(at, f"this value expands to more than {MAX_GENERATED:,} characters")
        return size + 1

    def _check_operators(self, value: JsonObject, at: KeyPath, is_pattern: bool) -> int:
        """Check a mapping's operators. Returns how many times a generator repeats its content."""
        if not any(map(is_operator, value)):
            return 1
        if not all(map(is_operator, value)) or (len(value) > 1 and value.keys() & GENERATORS):
            hint = "write $$ for a key that starts with a dollar sign"
            raise self._document.error(at, f"these keys cannot stand together: {show([*value])}", hint)
        self._document.validate(load_schema("schemas/case", "operators"), value, at)
        if not is_pattern and not value.keys() & GENERATORS:
            raise self._document.error(at, f"{next(iter(value))} only works in an expectation")
        return int(value["$repeat"][1] if "$repeat" in value else value.get("$each", {}).get("count", 1))
