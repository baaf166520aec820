"""From files and folders to validated cases."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from readproof.catalogue.cache import cached
from readproof.catalogue.lint import check_for_slips
from readproof.catalogue.model import PHASES, WIRE, Case, DeviceSpec, Matrix
from readproof.catalogue.requirements import profile_names, requirements_of
from readproof.catalogue.steps import StepReader
from readproof.catalogue.tables import check_expansion, expand_tables
from readproof.catalogue.vocabulary import Vocabulary, vocabulary_of
from readproof.errors import FileError, UsageError, suggest
from readproof.files.digests import files_under
from readproof.files.document import Document
from readproof.files.schema import KeyPath, load_schema
from readproof.resources import CASES, REQUIREMENTS_FILE, shown_path
from readproof.values import Json, JsonObject, counted

MAX_FILE_STEPS = 1_000_000
_SUFFIXES = (".yaml", ".yml")
_NOT_CASE_FILES = (Path(REQUIREMENTS_FILE).stem, "agent", "known-failures")
_CASELESS_KEYS = {"phase": str.lower, "tags": str.lower, "requires": str.lower, "covers": str.upper}


def load_cases(paths: Sequence[Path] = ()) -> list[Case]:
    """The cases in `paths`, or the built-in catalogue, in phase order."""
    if not paths:
        return list(built_in_cases())
    return catalogue_of(case for path in case_files(paths) for case in _cases_in(path))


def _cases_in(path: Path) -> list[Case]:
    return cached(path, list[Case], lambda: list(read_case_file(path)))


def catalogue_of(read: Iterable[Case]) -> list[Case]:
    """The cases in phase order. No two may share an id."""
    cases: dict[str, Case] = {}
    for case in read:
        if (first := cases.setdefault(case.id, case)) is not case:
            where = f"{shown_path(first.path)}:{first.line}"
            raise FileError(case.path, case.line, f"the id '{case.id}' is already used at {where}")
    return sorted(cases.values(), key=lambda case: PHASES.index(case.phase))


def count_of(cases: Sequence[Case]) -> str:
    written = len({case.base_id for case in cases})
    return counted(written, "case") + f", {len(cases)} with their tables expanded" * (written != len(cases))


@cache
def built_in_cases() -> tuple[Case, ...]:
    return tuple(load_cases([CASES]))


def case_files(paths: Sequence[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{shown_path(path)}: no such file or folder")
        files = [file for file in files_under(path) if _is_case_file(file)] if path.is_dir() else [path]
        if not files:
            raise UsageError(
                f"{shown_path(path)}: the folder holds no .yaml or .yml case file",
                "; ".join(passed_over([path])),
            )
        found += files
    return list(dict.fromkeys(file.resolve() for file in found))


def _is_case_file(path: Path) -> bool:
    is_hidden = path.name.startswith(".")
    return path.suffix.lower() in _SUFFIXES and path.stem.lower() not in _NOT_CASE_FILES and not is_hidden


def passed_over(paths: Sequence[Path]) -> list[str]:
    """A remark for each file in these folders that holds cases, but is not read because of its name."""
    return [
        f"{shown_path(file)} was skipped because of its name; rename it, or give it by its own path"
        for folder in filter(Path.is_dir, paths)
        for file in files_under(folder)
        if not _is_case_file(file) and file not in paths and _seems_to_hold_cases(file)
    ]


def _seems_to_hold_cases(path: Path) -> bool:
    if path.suffix.lower() not in (*_SUFFIXES, ".json", ".txt", ""):
        return False
    try:
        value = Document(path).value
    except UsageError:
        return False
    return isinstance(value, dict) and {"profile", "cases"} <= value.keys()


def read_case_file(path: Path, problems: list[UsageError] | None = None) -> Iterator[Case]:
    return read_cases(Document(path), problems)


def read_cases(document: Document, problems: list[UsageError] | None = None) -> Iterator[Case]:
    """The file's cases, checked. With a list for `problems`, reading goes on after a bad one."""
    document.validate(load_schema("schemas/case", "file"), document.value)
    profile = document.value["profile"].lower()
    if profile not in profile_names():
        raise document.error(("profile",), f"unknown profile '{profile}'", suggest(profile, profile_names()))
    check_expansion(document)
    work = 0
    for index, written in enumerate(document.value["cases"]):
        at = ("cases", index)
        try:
            for suffix, filled in expand_tables(document, written, at):
                case = _case(document, profile, _fold_case(filled), suffix, at)
                if (work := work + case.work) > MAX_FILE_STEPS:
                    break
                check_for_slips(case)
                yield case
        except UsageError as problem:
            if problems is None:
                raise
            problems.append(problem)
        if work > MAX_FILE_STEPS:
            raise document.error(at, f"the cases of this file run more than {MAX_FILE_STEPS:,} steps")


def _fold_case(written: JsonObject) -> JsonObject:
    """Give our own words one letter case. Protocol values keep theirs."""

    def folded(key: str, value: Json) -> Json:
        if key not in _CASELESS_KEYS:
            return value
        if isinstance(value, list):
            return [folded(key, item) for item in value]
        return _CASELESS_KEYS[key](value) if isinstance(value, str) else value

    return {key: folded(key, value) for key, value in written.items()}


def _case(document: Document, profile: str, source: JsonObject, suffix: str, at: KeyPath) -> Case:
    vocabulary = vocabulary_of(profile)
    document.validate(vocabulary.case, source, at)
    requirements = requirements_of(profile)
    for index, name in enumerate(source.get("covers", [])):
        if name not in requirements:
            hint = suggest(name, requirements)
            raise document.error((*at, "covers", index), f"unknown requirement '{name}'", hint)
    devices = {name: _device(spec, source.get("agent", "")) for name, spec in source["devices"].items()}
    users: JsonObject = {device.user: {} for device in devices.values()} | source.get("users", {})
    matrix = _matrix(source.get("matrix"))
    _check_roles(document, devices, users, matrix, at)
    reader = StepReader(document, vocabulary, devices, users)
    steps = reader.read(source["steps"], (*at, "steps"))
    traits = [*source.get("requires", ()), *_traits_of_options(vocabulary, devices, users), *reader.traits]
    return Case(
        id=source["id"] + suffix,
        title=source["title"],
        profile=profile,
        phase=source["phase"],
        covers=tuple(source.get("covers", ())),
        tags=tuple(dict.fromkeys(source.get("tags", ()))),
        requires=tuple(dict.fromkeys(traits)),
        devices=devices,
        users=users,
        matrix=matrix,
        steps=steps,
        work=reader.work,
        path=document.path,
        line=document.line(at),
        source=source,
    )


def _traits_of_options(
    vocabulary: Vocabulary, devices: dict[str, DeviceSpec], users: JsonObject
) -> Iterator[str]:
    """What the options of the SDKs' devices need, and those of the users that an SDK may log in as."""
    on_sdks = [device for device in devices.values() if device.follows != WIRE]
    on_the_wire = {device.user for device in devices.values()} - {device.user for device in on_sdks}
    for device in on_sdks:
        yield from vocabulary.traits_needed(vocabulary.definitions["device"], device.options)
    for name, options in users.items():
        if on_sdks and name not in on_the_wire:
            yield from vocabulary.traits_needed(vocabulary.definitions["user"], options)


def _device(spec: str | JsonObject, default_agent: str) -> DeviceSpec:
    options: JsonObject = {"user": spec} if isinstance(spec, str) else dict(spec)
    return DeviceSpec(
        user=options.pop("user"),
        follows=options.pop("agent", default_agent),
        connected=options.pop("connected", True),
        options=options,
    )


def _matrix(written: list[str] | JsonObject | None) -> Matrix | None:
    if isinstance(written, dict):
        return Matrix(tuple(written["devices"]), written.get("combine", "pairs"))
    return Matrix(tuple(written)) if written else None


def _check_roles(
    document: Document, devices: dict[str, DeviceSpec], users: JsonObject, matrix: Matrix | None, at: KeyPath
) -> None:
    leaders = matrix.devices if matrix else ()
    for name in leaders:
        if name not in devices:
            raise document.error((*at, "matrix"), f"undefined device '{name}'", suggest(name, devices))
        if devices[name].follows:
            raise document.error((*at, "matrix"), f"'{name}' is in the matrix, but its agent is fixed")
    for name, device in devices.items():
        here = (*at, "devices", name)
        if name in users:
            raise document.error(here, f"'{name}' names both a device and a user")
        if device.follows not in ("", WIRE, *leaders):
            hint = f"use '{WIRE}' or a device of the matrix; --agent chooses the SDKs"
            raise document.error((*here, "agent"), f"unknown agent '{device.follows}'", hint)
