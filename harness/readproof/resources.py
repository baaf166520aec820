"""Where the built-in cases, fixtures and agents are, in a checkout or in an installed wheel."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
CASES = ROOT / "cases"
FIXTURES = ROOT / "fixtures"
AGENTS = ROOT / "agents"
REQUIREMENTS_FILE = "requirements.yaml"
TOOLS = ROOT / ".tools" / "bin"


def cache_folder() -> Path:
    return Path(os.environ.get("READPROOF_CACHE") or _user_cache()).absolute()


@cache
def _user_cache() -> Path:
    return user_cache_path("readproof")


def shown_path(path: Path) -> str:
    """A path as the user would type it."""
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
