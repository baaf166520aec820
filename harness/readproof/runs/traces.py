"""A result's evidence, and its history as a file in the report folder.

The file is a script, since a page that was opened from disk can load nothing else. All but its first and
last lines are the history's JSON.
"""

import math
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from readproof.catalogue.requirements import requirements_of
from readproof.check.evidence import evidence_in
from readproof.engine.context import CaseContext
from readproof.engine.history import (
    Called,
    Controlled,
    Delivered,
    History,
    Identified,
    Logged,
    Missed,
    Returned,
    StepBegan,
    load_history,
)
from readproof.engine.results import Result, Status, TraceLine
from readproof.errors import FileError
from readproof.files.writing import remove_file, replace_file, writing
from readproof.redaction import REDACTED, is_secret_name, redact
from readproof.values import Json, printable, shorten, to_json
from readproof.wire.frames import Entry, Frame

FOLDER = "traces"
MAX_ENTRIES = 10_000
"""Of a longer history the start, the end, the evidence and all log lines are saved."""
MAX_TEXT = 2**16
_PASSED_FRAMES = 150
_MAX_DEPTH = 100
_SUMMARY_CHARACTERS = 200
_START, _END = "readproofHistory(String.raw`\n", "\n`);\n"
_OWN_FILE = re.compile(rf"{FOLDER}/[\w.-]+-[0-9a-f]{{8}}\.js")
_LOG_PREFIX = re.compile(r"^(\s*\[[^\]]*\]|\s*[\d:.,/TZ-]{8,}(?=\s))+\s*(?=\S)")
"""The times and tags with which loggers begin a line."""


def with_evidence(context: CaseContext, result: Result) -> Result:
    """Gives a result the lines that show its findings, or its last frames if it passed."""
    history = context.history
    history.evidence = [] if result.status is Status.PASSED else evidence_in(history, result.findings)
    chosen = [history.entries[index] for index in history.evidence] or context.tap.frames[-_PASSED_FRAMES:]
    lines = (
        line_of(each, _summary(context, each), context.wording.excerpt(getattr(each, "text", ""), 1500))
        for each in chosen
        if not isinstance(each, Missed) or each.wanted is not None
    )
    return replace(result, trace=tuple(lines))


def line_of(entry: Entry, summary: str = "", text: str = "") -> TraceLine:
    at_ms, party = round(entry.at * 1000), getattr(entry, "party", "")
    if isinstance(entry, Frame):
        where = (party, entry.server, entry.direction)
        return TraceLine(at_ms, entry.step, *where, summary, entry.note, text, entry.kind, entry.name)
    party = entry.finding.device if isinstance(entry, Missed) else party
    party = f"{entry.agent} log:" if isinstance(entry, Logged) else party
    return TraceLine(at_ms, entry.step, party, "", "", summary, "", "")


def _summary(context: CaseContext, entry: Entry) -> str:
    """An entry in one line, with the case's names for the values that differ from run to run."""
    match entry:
        case Frame(note="released"):
            text = entry.name
        case Frame():
            text = context.proxy.summary(entry)
        case Called():
            given = entry.params if entry.op == "call" else entry.fields.get("event")
            text = f"calls {entry.subject}  {'' if given is None else _gist(given)}"
        case Returned():
            call = context.history.entries[entry.call]
            result = "" if entry.result is None else _gist(entry.result)
            outcome = f"fails  {entry.error['message']}" if entry.error else f"returns  {result}"
            text = f"{getattr(call, 'subject', '')} {outcome}"
        case Delivered():
            text = f"handles {entry.name}  {_gist(entry.data)}"
        case Identified():
            text = f"is {_gist(entry.fields)}"
        case Controlled():
            text = f"control {entry.name}  {_gist(entry.params)}"
        case Logged():
            text = _LOG_PREFIX.sub("", entry.text, count=1)
        case StepBegan():
            text = entry.text
        case Missed(wanted=None):
            text = entry.finding.mismatches[0].text
        case Missed():
            hide = context.wording.replacer(only_secrets=True)
            return shorten(redact(hide(f"looked for {_gist(entry.wanted)}")), 400)
        case _:
            text = "all that was owed has come"
    return context.wording.excerpt(text.rstrip(), _SUMMARY_CHARACTERS)


def _gist(value: Json) -> str:
    return to_json(_plain(value, str))


def save_trace(folder: Path, context: CaseContext, result: Result, end: int | None = None) -> Result:
    """Writes the history into a report folder, redacted. After the entry `end`, only log lines count."""
    history, wording = context.history, context.wording
    hide, relabel = wording.replacer(only_secrets=True), wording.replacer(only_secrets=False)
    clean = cache(lambda text: _cut(text, lambda start: redact(hide(start))))
    others = [each.index for each in history.entries[:end] if not isinstance(each, Logged)]
    kept = {*others[: MAX_ENTRIES // 2], *others[-MAX_ENTRIES // 2 :], *history.evidence}
    entries = []
    for entry in history.entries:
        if isinstance(entry, Logged):  # It was redacted as it came, and is never cut.
            summary = shorten(relabel(_LOG_PREFIX.sub("", entry.text, count=1)), _SUMMARY_CHARACTERS)
            entries.append(msgspec.to_builtins(entry) | {"text": hide(entry.text), "summary": summary})
        elif entry.index in kept:
            entries.append(_plain(entry, clean) | {"summary": _summary(context, entry)})
    known = requirements_of(result.profile)
    broken = (each.requirement for each in (*result.findings, history.cause) if each)
    named = [known[name] for name in dict.fromkeys([*broken, *result.covers]) if name in known]
    head = msgspec.structs.replace(
        history,
        entries=[],
        result=replace(result, trace=(), stderr={}, observations=()),
        requirements={each.id: f"{each.level}: {each.text}" for each in named},
        labels=wording.labels(),
        left_out=len(others) - len(kept.intersection(others)),
    )
    devices = {name: _plain(each, clean) for name, each in history.devices.items()}
    document = _plain(head, clean) | {"devices": devices, "entries": entries}
    return _write(folder, document, result, context.nonce)


def rename_trace(folder: Path, result: Result) -> Result:
    """Saves a result's history again, now that the result has its final id and place."""
    if not result.history:
        return result
    history = read_trace(folder / result.history)
    history.result = replace(result, trace=(), stderr={}, observations=())
    return _write(folder, msgspec.to_builtins(history), result, Path(result.history).stem.rpartition("-")[2])


def _write(folder: Path, history: Json, result: Result, nonce: str) -> Result:
    name = re.sub(r"[^\w.-]+", "-", result.id.rpartition("/")[2], flags=re.ASCII).strip("-")[:100]
    path = f"{FOLDER}/{name}-{nonce}.js"
    text = printable(to_json(history)).replace(',{"is":', ',\n{"is":')
    with writing(folder / FOLDER):
        (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    replace_file(folder / path, _START + text.replace("`", r"\u0060").replace("${", r"\u0024{") + _END)
    return replace(result, history=path)


def _cut(text: str, clean: Callable[[str], str]) -> str:
    """The cut comes after the cleaning, so that it halves no secret."""
    start = clean(text[: MAX_TEXT * 2])
    return start if len(text) <= MAX_TEXT else f"{start[:MAX_TEXT]}... ({len(text)} characters)"


def _plain(value: Json, clean: Callable[[str], str], depth: int = 0) -> Json:
    """The value as strict JSON, with each text cleaned and the values of secret fields hidden."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value, enc_hook=repr)
    if isinstance(value, str):
        return clean(value)
    if depth > _MAX_DEPTH:
        return "(nested too deeply)"
    if isinstance(value, dict):
        return {
            clean(str(key)): REDACTED if is_secret_name(key) and item else _plain(item, clean, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_plain(item, clean, depth + 1) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def read_trace(path: Path) -> History:
    try:
        return load_history("".join(path.read_text("utf-8-sig").strip().splitlines()[1:-1]))
    except (OSError, ValueError) as error:
        raise FileError(path, 1, f"cannot read the history: {error}") from None


def copy_traces(results: Iterable[Result], sources: Iterable[Path], folder: Path) -> None:
    wanted = {each.history for each in results}
    for source in (each for each in sources if each.resolve() != folder.resolve()):
        for name in wanted.intersection(_own_files(source)):
            (folder / FOLDER).mkdir(exist_ok=True)
            shutil.copyfile(source / name, folder / name)


def remove_other_traces(results: Iterable[Result], folder: Path) -> None:
    """Removes the histories of earlier runs, and of attempts that were not reported."""
    for name in set(_own_files(folder)) - {each.history for each in results}:
        with writing(folder / name), (folder / name).open("rb") as file:
            is_ours = file.read(len(_START)) == _START.encode()
        if is_ours:
            remove_file(folder / name)


def _own_files(folder: Path) -> Iterator[str]:
    return filter(_OWN_FILE.fullmatch, (f"{FOLDER}/{path.name}" for path in (folder / FOLDER).glob("*.js")))
