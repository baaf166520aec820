"""Where the built-in cases, fixtures and agents are, in a checkout or in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
CASES = ROOT / "cases"
FIXTURES = ROOT / "fixtures"
AGENTS = ROOT / "agents"
TOOLS = ROOT / ".tools" / "bin"


def shown_path(path: Path) -> str:
    """A path as the user would type it."""
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
