"""Recording a step field by field, so that reports can lay the SDKs side by side."""

from collections.abc import Callable, Iterator, Sequence

from readproof.catalogue.templates import Operators
from readproof.engine.results import Mismatch, Observation
from readproof.files.schema import KeyPath, show_path
from readproof.values import ABSENT, Json, show


def observe(
    step: int,
    subject: str,
    pattern: Json,
    value: Json,
    mismatches: Sequence[Mismatch],
    relabel: Callable[[str], str],
) -> Observation:
    def fields(whole: Json) -> dict[str, str]:
        return {path: relabel(show(leaf, 80)) for path, leaf in leaves(whole).items()}

    departures = tuple(dict.fromkeys(mismatch.path for mismatch in mismatches))
    return Observation(step, subject, fields(pattern), fields(value), departures)


def leaves(value: Json) -> dict[str, Json]:
    """Each field that holds no other, by its path."""
    return {show_path(path): leaf for path, leaf in _leaves(value, ())}


def _leaves(value: Json, at: KeyPath) -> Iterator[tuple[KeyPath, Json]]:
    if isinstance(value, Operators):
        yield from _leaves(value["$exact"], at) if "$exact" in value else [(at, value)]
    elif isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*at, key))
    elif value is not ABSENT:
        yield at, value
