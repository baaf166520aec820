"""Allure results. allure-pytest writes them as the cases run; this describes each case to it."""

import json
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from readproof.catalogue.model import Step
from readproof.engine.results import Result
from readproof.values import printable, show
from readproof.wire.frames import ARROWS

FOLDER = "allure-results"
_ID_LABEL = "readproof_id"


def watch_step(step: Step) -> AbstractContextManager[object]:
    import allure

    watching: AbstractContextManager[object] = allure.step(
        printable(f"{step.number}. {show(step.fields, 200)}")
    )
    return watching


def describe(result: Result) -> None:
    import allure

    labels = [("parentSuite", result.profile), ("suite", result.phase), (_ID_LABEL, result.id)]
    labels += [("subSuite", "+".join(result.lineup)), *(("requirement", name) for name in result.covers)]
    test: Any = allure.dynamic
    for name, value in labels:
        test.label(name, value)
    test.title(printable(f"{result.id.rpartition('/')[2]}: {result.title}"))
    wire = (f"+{each.at_ms} ms {each.party} {ARROWS[each.direction]} {each.text}" for each in result.trace)
    logs = {f"{agent} log": tail.splitlines() for agent, tail in result.stderr.items()}
    for name, lines in {"wire trace": wire, **logs}.items():
        allure.attach("\n".join(map(printable, lines)), name, allure.attachment_type.TEXT)


def keep_only(out: Path, instance_ids: Collection[str]) -> None:
    folder, kept = out / FOLDER, set[str]()
    for path in folder.glob("*-result.json") if instance_ids else ():
        try:
            result = json.loads(path.read_bytes())
        except ValueError:  # Torn by a kill, so its case is not among the reused.
            continue
        if any(label["name"] == _ID_LABEL and label["value"] in instance_ids for label in result["labels"]):
            kept |= {path.name, *(each["source"] for each in result.get("attachments", ()))}
    for path in folder.glob("*"):
        if path.name not in kept:
            path.unlink()


def write_environment(out: Path, facts: Iterable[tuple[str, str]]) -> None:
    if any((out / FOLDER).glob("*-result.json")):
        lines = (f"{name.replace(' ', '.')}={json.dumps(value)[1:-1]}\n" for name, value in facts)
        (out / FOLDER / "environment.properties").write_text("".join(lines), "utf-8")


def copy_results(shards: Sequence[Path], out: Path) -> None:
    others = [shard for shard in shards if shard.resolve() != out.resolve()]
    if len(others) == len(shards):
        keep_only(out, ())
    for shard in others:
        if (shard / FOLDER).is_dir():
            shutil.copytree(shard / FOLDER, out / FOLDER, dirs_exist_ok=True)
