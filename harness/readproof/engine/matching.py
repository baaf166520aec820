"""Comparing a value with a case's pattern. Types are strict: 1, 1.0, "1" and true all differ."""

import json
import operator
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from readproof.catalogue.templates import Operators
from readproof.engine.results import Mismatch
from readproof.files.schema import KeyPath, show_path
from readproof.redaction import REDACTED, is_secret_name
from readproof.values import ABSENT, LARGEST_SAFE_INTEGER, Json, show, show_typed, type_name

_COMPARISONS = {
    "$gt": (operator.gt, "more than"),
    "$gte": (operator.ge, "at least"),
    "$lt": (operator.lt, "less than"),
    "$lte": (operator.le, "at most"),
}


@dataclass(frozen=True)
class Matcher:
    large_integers_are_text: bool = False
    """True for what a `safe-number` SDK gives its application."""
    exact: bool = False

    def mismatches(self, pattern: Json, value: Json) -> list[Mismatch]:
        return list(self._compare(pattern, value, ()))

    def matches(self, pattern: Json, value: Json) -> bool:
        # Wording a mismatch is slow, and a filter may pass over hundreds of values.
        is_plain = type(pattern) is dict and isinstance(value, dict)
        if is_plain and any(type(part) is str and value.get(key) != part for key, part in pattern.items()):
            return False
        return next(self._compare(pattern, value, ()), None) is None

    def _compare(self, pattern: Json, value: Json, at: KeyPath) -> Iterator[Mismatch]:
        if isinstance(pattern, Operators):
            for name, argument in pattern.items():
                yield from self._apply(name, argument, value, at)
        elif isinstance(pattern, dict):
            yield from self._object(pattern, value, at)
        elif isinstance(pattern, list):
            yield from self._list([item for item in pattern if item is not ABSENT], value, at)
        else:
            if self.large_integers_are_text and type(pattern) is int and abs(pattern) > LARGEST_SAFE_INTEGER:
                pattern = str(pattern)
            if type(pattern) is not type(value) or pattern != value:
                yield _differs(pattern, value, at)

    def _object(self, pattern: dict[str, Json], value: Json, at: KeyPath) -> Iterator[Mismatch]:
        if not isinstance(value, dict):
            yield _wanted("an object", value, at)
            return
        for key, part in pattern.items():
            yield from self._compare(part, value.get(key, ABSENT), (*at, key))
        if self.exact:
            yield from (_wanted("nothing", value[key], (*at, key)) for key in value if key not in pattern)

    def _list(self, pattern: list[Json], value: Json, at: KeyPath) -> Iterator[Mismatch]:
        if not isinstance(value, list):
            yield _wanted("a list", value, at)
        elif len(value) != len(pattern):
            yield _wrong_length(len(pattern), value, at)
        else:
            for index, (part, item) in enumerate(zip(pattern, value, strict=True)):
                yield from self._compare(part, item, (*at, index))

    def _apply(self, name: str, argument: Json, value: Json, at: KeyPath) -> Iterator[Mismatch]:
        match name:
            case "$exact":
                yield from replace(self, exact=True)._compare(argument, value, at)
            case "$optional" if value is not ABSENT:
                yield from self._compare(argument, value, at)
            case "$not" if self.matches(argument, value):
                yield _wanted(
                    "a value" if argument is ABSENT else f"anything but {show(argument)}", value, at
                )
            case "$one_of" if not any(self.matches(choice, value) for choice in argument):
                yield _wanted(f"one of {show(argument)}", value, at)
            case "$type" if value is ABSENT or type_name(value) != argument:
                yield _wanted(f"any {argument}", value, at)
            case "$mentions" if not any(str(argument) in text for text in _texts(value)):
                yield _wanted(f"text with {show(argument)} in it", value, at)
            case "$values" if isinstance(value, dict):
                yield from self._compare(argument, list(value.values()), at)
            case "$values":
                yield _wanted("an object", value, at)
            case "$length" if isinstance(value, list | str):
                yield from self._compare(argument, len(value), (*at, "length"))
            case "$length" | "$every" | "$any_order" | "$contains" if not isinstance(value, list):
                yield _wanted("a list", value, at)
            case "$every":
                for index, item in enumerate(value):
                    yield from self._compare(argument, item, (*at, index))
            case "$any_order" | "$contains":
                patterns = argument if isinstance(argument, list) else [argument]
                yield from self._unordered(patterns, value, at, whole=name == "$any_order")
            case _ if name in _COMPARISONS:
                holds, words = _COMPARISONS[name]
                value, argument = self._as_number(value), self._as_number(argument)
                if type(value) is not type(argument) or not holds(value, argument):
                    yield _wanted(f"{words} {show_typed(argument)}", value, at)

    def _as_number(self, value: Json) -> Json:
        is_digits = self.large_integers_are_text and isinstance(value, str) and value.isdecimal()
        return int(value) if is_digits and len(value) <= 20 and int(value) > LARGEST_SAFE_INTEGER else value

    def _unordered(
        self, patterns: list[Json], items: list[Json], at: KeyPath, whole: bool
    ) -> Iterator[Mismatch]:
        owners = _pair_up(self._candidates(patterns, items))
        paired = set(owners.values())
        unmet = [pattern for index, pattern in enumerate(patterns) if index not in paired]
        spare = [index for index in range(len(items)) if index not in owners]
        if whole and len(unmet) == len(spare) == 1:
            yield from self._compare(unmet[0], items[spare[0]], (*at, spare[0]))
            return
        for pattern in unmet:
            yield Mismatch(show_path(at), f"no item matches {show(pattern)}", f"among {show(items)}")
        if whole:
            yield from (
                Mismatch(show_path(at), "has an item too many", show(items[index])) for index in spare
            )

    def _candidates(self, patterns: list[Json], items: list[Json]) -> list[list[int]]:
        """For each pattern, the items that it matches. Text fields narrow the search, for long lists."""
        by_field: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            for text_field in _text_fields(item):
                by_field[text_field].append(index)
        candidates = []
        for pattern in patterns:
            narrowed: list[Sequence[int]] = [by_field[text_field] for text_field in _text_fields(pattern)]
            likely = min(narrowed, key=len, default=range(len(items)))
            candidates.append([index for index in likely if self.matches(pattern, items[index])])
        return candidates


def _pair_up(candidates: list[list[int]]) -> dict[int, int]:
    """A largest pairing of patterns with items, as item to pattern, found by augmenting paths."""
    owners: dict[int, int] = {}
    chosen: dict[int, int] = {}
    for start in range(len(candidates)):
        reached_from: dict[int, int] = {}
        frontier, free = [start], None
        for pattern in frontier:
            fresh = [item for item in candidates[pattern] if item not in reached_from]
            reached_from.update(dict.fromkeys(fresh, pattern))
            if (free := next((item for item in fresh if item not in owners), None)) is not None:
                break
            frontier.extend(owners[item] for item in fresh)
        while free is not None:
            pattern = reached_from[free]
            owners[free] = pattern
            chosen[pattern], free = free, chosen.get(pattern)
    return owners


def _text_fields(value: Json) -> list[tuple[str, str]]:
    if type(value) is not dict:
        return []
    return [(key, item) for key, item in value.items() if isinstance(item, str)]


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _differs(pattern: Json, value: Json, at: KeyPath) -> Mismatch:
    if isinstance(pattern, str) and at and is_secret_name(at[-1]):
        if isinstance(value, str):
            return Mismatch(show_path(at), f"expected {REDACTED}, got another value")
        pattern = REDACTED
    if isinstance(pattern, str) and isinstance(value, str) and _look(pattern) == _look(value):
        start = next(index for index, pair in enumerate(zip_longest(pattern, value)) if pair[0] != pair[1])
        wanted, got = (json.dumps(text[start : start + 20]) for text in (pattern, value))
        return Mismatch(show_path(at), f"from character {start + 1}, expected {wanted}, got {got}")
    return _wanted(show_typed(pattern), value, at)


def _look(text: str) -> str:
    """What a reader sees of a text: its start, with no invisible characters and in one normal form."""
    start = unicodedata.normalize("NFKC", show(text).partition("... (")[0])
    return "".join(each for each in start if unicodedata.category(each) != "Cf")


def _wanted(what: str, value: Json, at: KeyPath) -> Mismatch:
    if isinstance(value, str) and at and is_secret_name(at[-1]):
        what, value = what.partition(' "')[0], REDACTED
    if isinstance(value, dict | list):  # Its content often holds times, which a known failure cannot name.
        got = "an object" if isinstance(value, dict) else "a list"
        return Mismatch(show_path(at), f"expected {what}, got {got}", show(value))
    return Mismatch(show_path(at), f"expected {what}, got {show_typed(value)}")


def _wrong_length(wanted: int, items: list[Json], at: KeyPath) -> Mismatch:
    problem = f"expected {wanted} item{'' if wanted == 1 else 's'}, got {len(items)}"
    return Mismatch(show_path(at), problem, show(items) if items else "")
