"""trace.html, the viewer of saved histories, and links to it."""

import os
from pathlib import Path
from urllib.parse import quote, urlencode

from readproof.engine.history import FORMAT
from readproof.engine.results import Result
from readproof.files.writing import replace_file
from readproof.reports.html import template

VIEWER = "trace.html"

Run = tuple[Path, Result]
"""A result and its report folder."""


def render(_: object = None) -> str:
    return template(VIEWER)(format=FORMAT)


def write_viewer(folder: Path) -> None:
    replace_file(folder / VIEWER, render())


def viewer_link(start: Path, run: Run, beside: Run | None = None) -> str:
    """A link for a page in the folder `start`. It is empty if the run has no history."""
    folder, result = run
    if not result.history:
        return ""
    query = {"run": result.history}
    if beside and beside[1].history:
        query["beside"] = _relative(beside[0] / beside[1].history, folder)
    return f"{quote(_relative(folder / VIEWER, start))}#{urlencode(query, safe='/')}"


def viewer_url(folder: Path, result: Result) -> str:
    link = viewer_link(folder, (folder, result))
    return link and f"{folder.resolve().as_uri()}/{link}"


def _relative(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # On Windows they are on different drives.
        return f"/{path.resolve().as_posix()}"
