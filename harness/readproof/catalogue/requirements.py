"""The requirements of each profile, which cases claim to cover."""

from functools import cache
from pathlib import Path

import msgspec

from readproof.catalogue.cache import cached
from readproof.catalogue.model import Requirement
from readproof.files.document import Document
from readproof.files.schema import load_schema
from readproof.resources import CASES, REQUIREMENTS_FILE


@cache
def profile_names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in CASES.glob(f"*/{REQUIREMENTS_FILE}")))


@cache
def requirements_of(profile: str) -> dict[str, Requirement]:
    path = CASES / profile / REQUIREMENTS_FILE
    return cached(path, dict[str, Requirement], lambda: _read(path))


def _read(path: Path) -> dict[str, Requirement]:
    document = Document(path)
    document.validate(load_schema("schemas/requirements"), document.value)
    return {entry["id"]: msgspec.convert(entry, Requirement) for entry in document.value}


def all_requirements() -> dict[str, Requirement]:
    return {name: found for profile in profile_names() for name, found in requirements_of(profile).items()}
