"""The seeded faults, the legal variations and the blind batches."""

import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Protocol

from readproof.catalogue.requirements import profile_names, requirements_of
from readproof.errors import FileError, UsageError, suggest
from readproof.faults.likeness import likeness
from readproof.resources import FIXTURES, shown_path

KEPT_BATCHES = FIXTURES / "faults" / "blind"
ALL = "all"
"""The name of all the server's variations that fit together."""


class Graft(Protocol):
    name: str
    breaks: str
    kind: Literal["clients", "references", "variations", "variations/servers"]
    batch: Path | None
    hello: dict[str, Any]
    wrappers: list[tuple[Callable[..., Any], Callable[..., Any]]]
    meets: str
    instead_of: str
    warns_of: str
    is_legal: bool
    is_on_server: bool
    is_in_all: bool

    def applied(self) -> AbstractContextManager[None]: ...


@cache
def library() -> Mapping[str, Graft]:
    """What ships with readproof, and each batch that has been read since."""
    grafts = _seeded()
    for folder in sorted(KEPT_BATCHES.glob("*/*.py")):
        read_batch(folder.parent)
    return grafts


def graft_named(name: str) -> Graft:
    if name not in library():
        raise UsageError(f"there is no fault '{name}'", suggest(name, library()))
    return library()[name]


def address_of(graft: Graft) -> str:
    """What the faulty agent finds it by."""
    return str(graft.batch.parent / graft.name) if graft.batch else graft.name


def profile_of(graft: Graft) -> str:
    return _subjects()[graft.breaks]


def read_batch(folder: Path) -> Sequence[Graft]:
    return _read_batch(folder.resolve())


def refuse_copies(grafts: Sequence[Graft]) -> None:
    """The same defect under two names would count twice."""
    first_names: dict[object, str] = {}
    chosen = {graft.name for graft in grafts}
    for graft in library().values():
        first = first_names.setdefault(likeness([graft.wrappers, graft.hello]), graft.name)
        if first != graft.name and chosen & {first, graft.name}:
            raise UsageError(f"{graft.name} is identical to {first}", "remove it, or make it another defect")


@cache
def _grafting() -> ModuleType:
    sys.path.append(str(FIXTURES / "faults"))
    return import_module("grafting")


@cache
def _seeded() -> Mapping[str, Graft]:
    grafts: Mapping[str, Graft] = _grafting().load(
        "clients", "references", "variations", "variations/servers"
    )
    _grafting().add_together(ALL)
    return grafts


@cache
def _subjects() -> dict[str, str]:
    return {name: profile for profile in profile_names() for name in (profile, *requirements_of(profile))}


@cache
def _read_batch(folder: Path) -> Sequence[Graft]:
    if any(graft.batch and graft.batch.name == folder.name for graft in _seeded().values()):
        raise UsageError(f"there is already a batch called {folder.name}", "rename the folder")
    try:
        batch: Sequence[Graft] = _grafting().load_batch(folder)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        if frame := next((each for each in frames if Path(each.filename).parent == folder), None):
            raise FileError(Path(frame.filename), frame.lineno or 0, cause) from None
        raise UsageError(f"{shown_path(folder)}: {cause}") from None
    if not batch:
        raise UsageError(f"{shown_path(folder)} is not a folder with faults in .py files")
    for fault in batch:
        _check(fault)
    return batch


def _check(fault: Graft) -> None:
    if fault.breaks not in _subjects():
        cause = f"{fault.name} breaks '{fault.breaks}', which is neither a requirement nor a profile"
        raise UsageError(cause, suggest(fault.breaks, _subjects()))
    profile = profile_of(fault)
    home = f"readproof.profiles.{profile}.reference" if fault.kind == "references" else f"{profile}_client"
    for method, wrapper in fault.wrappers:
        if not getattr(method, "__module__", "").startswith(f"{home}."):
            hint = "a fault is in one profile, and in either its python sample or its reference"
            raise UsageError(f"{fault.name} wraps something outside {home}", hint)
        if not callable(wrapper):
            raise UsageError(f"{fault.name} has a wrapper that cannot be called")
    try:
        with fault.applied():
            pass
    except (AttributeError, IndexError) as error:
        raise UsageError(f"{fault.name} cannot be grafted on: {error}") from None
