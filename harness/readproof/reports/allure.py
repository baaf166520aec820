"""Allure results. allure-pytest writes them as the cases run, into a folder that other tools may share."""

import json
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result
from readproof.files.writing import replace_file
from readproof.reports.failures import trace_text
from readproof.runs.outcome.causes import Causes
from readproof.runs.traces import line_of, read_trace
from readproof.values import JsonObject, printable

FOLDER = "allure-results"
_SET_ASIDE = ".readproof-allure"
_ENVIRONMENT = "environment.properties"
_ID_LABEL = "readproof_id"


def identify(instance: CaseInstance) -> None:
    import allure

    case, agents = instance.case, "+".join(instance.lineup)
    labels = [("parentSuite", case.profile), ("suite", case.phase), ("subSuite", agents)]
    test: Any = allure.dynamic
    for name, value in [*labels, (_ID_LABEL, instance.id)]:
        test.label(name, value)
    test.tag(*case.labels)
    test.title(printable(f"{instance.id.rpartition('/')[2]}: {case.title}"))
    # Parameters are part of the historyId. Without this one, a case's agents show as retries of each other.
    test.parameter("agents", agents)


def describe(result: Result, out: Path) -> None:
    import allure

    test: Any = allure.dynamic
    for name in result.covers:
        test.label("requirement", name)
    entries = read_trace(out / result.history).entries if result.history else ()
    trace = [line_of(each, each.summary, getattr(each, "text", "")) for each in entries] or result.trace
    wire = (f"{trace_text(each)}  {each.text if each.direction else ''}".rstrip() for each in trace)
    logs = {f"{agent} log": tail.splitlines() for agent, tail in result.stderr.items()}
    for name, lines in {"wire trace": wire, **logs}.items():
        allure.attach("\n".join(map(printable, lines)), name, allure.attachment_type.TEXT)


def set_aside(out: Path) -> None:
    """Takes our results out of sight until the run knows which of them it reuses."""
    for result in _our_results(out / FOLDER):
        result.move_to(out / _SET_ASIDE)
    if _is_our_environment(environment := out / FOLDER / _ENVIRONMENT):
        environment.unlink()


def restore(out: Path, instance_ids: Collection[str]) -> None:
    """Brings back these results from those that were set aside, and drops the others."""
    for result in _our_results(out / _SET_ASIDE):
        if result.id in instance_ids:
            result.move_to(out / FOLDER)
    shutil.rmtree(out / _SET_ASIDE, ignore_errors=True)


def copy_results(shards: Sequence[Path], out: Path) -> None:
    for result in [result for shard in shards for result in _our_results(shard / FOLDER)]:
        (out / FOLDER).mkdir(exist_ok=True)
        for file in result.files:
            with suppress(shutil.SameFileError):
                shutil.copyfile(file, out / FOLDER / file.name)


def finish(out: Path, facts: Iterable[tuple[str, str]], causes: Causes) -> None:
    """Allure groups failures by their message, so those with one cause are given one message."""
    results = _our_results(out / FOLDER)
    for result in results:
        if (cause := causes.by_result.get(result.id)) and cause.first.status.fails_the_run:
            details = result.content.setdefault("statusDetails", {})
            details["trace"] = details.get("trace") or details.get("message", "")
            details["message"] = printable(cause.headline)
            replace_file(result.files[0], json.dumps(result.content))
    if results and not (environment := out / FOLDER / _ENVIRONMENT).exists():
        lines = (f"{name.replace(' ', '.')}={json.dumps(value)[1:-1]}\n" for name, value in facts)
        replace_file(environment, "".join(lines))


@dataclass(frozen=True)
class _WrittenResult:
    id: str
    content: JsonObject
    files: list[Path]
    """The result's own file, and then its attachments."""

    def move_to(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for file in reversed(self.files):
            shutil.move(file, folder / file.name)


def _our_results(folder: Path) -> list[_WrittenResult]:
    return [result for path in sorted(folder.glob("*-result.json")) for result in _read_if_ours(path)]


def _read_if_ours(path: Path) -> Iterator[_WrittenResult]:
    with suppress(OSError, ValueError, LookupError, TypeError):  # Another tool's file can hold anything.
        content = json.loads(path.read_bytes())
        if ids := [label["value"] for label in content["labels"] if label["name"] == _ID_LABEL]:
            attached = (path.parent / Path(each["source"]).name for each in content.get("attachments", ()))
            yield _WrittenResult(ids[0], content, [path, *filter(Path.is_file, attached)])


def _is_our_environment(path: Path) -> bool:
    return path.is_file() and (text := path.read_bytes()).startswith(b"verdict=") and b"\nreadproof=" in text
