"""The journal: a run's plan, then each result as it finishes. Every report is derived from it."""

import json
import platform
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from readproof import __version__
from readproof.engine.results import Result
from readproof.errors import FileError, UsageError
from readproof.files.digests import digest
from readproof.files.writing import remove_file, replace_file, writing
from readproof.resources import shown_path
from readproof.runs.parties.agent_set import AgentInfo
from readproof.runs.parties.loaded_files import Files
from readproof.runs.parties.servers import ServerInfo
from readproof.values import Json, to_json

FORMAT = 1
JOURNAL = "journal.jsonl"
HISTORY = "history"
KEPT_JOURNALS = 10

Fingerprint = dict[str, str]
"""A hash of each thing that a result depends on, by the name that messages give it."""


@dataclass(frozen=True)
class Shard:
    index: int
    count: int


@dataclass(frozen=True, kw_only=True)
class Header:
    format: int = FORMAT
    command: str
    run_id: str = ""
    started: str
    environment: dict[str, str]
    agents: tuple[AgentInfo, ...]
    server: ServerInfo | None = None
    """A user's server, if the run had one in place of the reference."""
    planned: tuple[Result, ...]
    """The result to report for each case that never runs."""
    narrowed: tuple[str, ...] = ()
    """Why this run, even with all its shards, cannot earn `pass`."""
    gate_failures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Remarks that do not change the verdict."""
    accepted_lacks: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The hooks, functions or second domain that each agent or server may lack and still earn `pass`."""
    shard: Shard | None = None
    selection: str = ""
    """A hash of all shards' cases and fingerprints, which shows that they belong to one run."""


@dataclass(frozen=True)
class Entry:
    result: Result
    fingerprint: Fingerprint
    loaded: dict[str, Files] = field(default_factory=dict)
    """What each agent had loaded. The journal writes each such list once, and entries name it by its hash."""


@dataclass(frozen=True)
class Ending:
    ended: str
    interrupted: bool = False
    reason: str = ""
    """Why the remaining cases did not run."""


@dataclass
class Journal:
    header: Header
    entries: dict[str, Entry] = field(default_factory=dict)
    earlier: dict[str, Entry] = field(default_factory=dict)
    """Results of the runs before, which this one does not report but a later `--resume` may use."""
    ending: Ending | None = None
    file_lists: dict[str, Files] = field(default_factory=dict)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def this_environment() -> dict[str, str]:
    return {"readproof": __version__, "python": platform.python_version(), "platform": platform.platform()}


@contextmanager
def claim_folder(folder: Path) -> Iterator[None]:
    """The lock dies with its process, so a killed run leaves none behind."""
    lock = FileLock(folder / ".lock", blocking=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            hint = "wait for it, or give this run another --out"
            raise UsageError(f"another run is using {shown_path(folder)}", hint) from None
    try:
        yield
    finally:
        lock.release()


def read_journal(folder: Path) -> Journal | None:
    """A last line that was torn by a crash is passed over; damage anywhere else is an error."""
    path = folder / JOURNAL
    if not path.is_file():
        return None
    *lines, _torn = path.read_bytes().split(b"\n")
    journal = None
    for number, line in enumerate(lines, 1):
        try:
            journal = _apply(journal, json.loads(line), path) if line.strip() else journal
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            if number < len(lines) or journal is None:
                hint = "run without --resume to start afresh"
                raise FileError(path, number, f"the journal is damaged: {error}", hint) from None
    return journal


def _apply(journal: Journal | None, record: Json, path: Path) -> Journal:
    match record, journal:
        case {"run": {"format": int(version)}}, _ if version > FORMAT:
            raise FileError(
                path, 1, f"journal format {version} is newer than this release reads", "upgrade readproof"
            )
        case {"run": header}, None:
            return Journal(msgspec.convert(header, Header))
        case (({"entry": written} | {"earlier": written}), Journal()):
            loaded = {agent: journal.file_lists[key] for agent, key in written.pop("loaded", {}).items()}
            entry = replace(msgspec.convert(written, Entry), loaded=loaded)
            (journal.entries if "entry" in record else journal.earlier)[entry.result.id] = entry
        case {"files": files}, Journal():
            journal.file_lists[digest(files)] = msgspec.convert(files, Files)
        case {"planned": planned}, Journal():
            more = msgspec.convert(planned, tuple[Result, ...])
            journal.header = replace(journal.header, planned=journal.header.planned + more)
        case {"ending": ending}, Journal():
            journal.ending = msgspec.convert(ending, Ending | None)
        case _:
            raise ValueError("not a journal record")
    return journal


class JournalWriter:
    def __init__(
        self, folder: Path, header: Header, entries: Sequence[Entry], earlier: Sequence[Entry] = ()
    ) -> None:
        """Replaces the folder's journal in one step."""
        self.journal = Journal(header, {e.result.id: e for e in entries}, {e.result.id: e for e in earlier})
        self._path = folder / JOURNAL
        lines = [
            _line("run", header),
            *(self._lines_of("earlier", each) for each in earlier),
            *(self._lines_of("entry", each) for each in entries),
        ]
        replace_file(self._path, "".join(lines))

    def plan(self, planned: tuple[Result, ...]) -> None:
        """Adds runs that the header could not know of."""
        self._append(_line("planned", planned))
        self.journal.header = replace(self.journal.header, planned=self.journal.header.planned + planned)

    def add(self, entry: Entry) -> None:
        self._append(self._lines_of("entry", entry))
        self.journal.entries[entry.result.id] = entry

    def keep(self, entry: Entry) -> None:
        """Adds a result that only a later `--resume` will use."""
        self._append(self._lines_of("earlier", entry))
        self.journal.earlier[entry.result.id] = entry

    def end(self, ending: Ending) -> None:
        self._append(_line("ending", ending))
        self.journal.ending = ending

    def _lines_of(self, kind: str, entry: Entry) -> str:
        """The entry's line, after one for each list of files that is new."""
        keys, lists = {agent: digest(files) for agent, files in entry.loaded.items()}, self.journal.file_lists
        new = {key: entry.loaded[agent] for agent, key in keys.items() if key not in lists}
        lists |= new
        record = {
            "result": entry.result,
            "fingerprint": entry.fingerprint,
            **({"loaded": keys} if keys else {}),
        }
        return "".join(_line("files", files) for files in new.values()) + _line(kind, record)

    def _append(self, lines: str) -> None:
        with writing(self._path), self._path.open("ab") as file:
            file.write(lines.encode())


def reopen_journal(folder: Path) -> None:
    """Marks the last run as superseded, so that `merge` refuses it if the next one never gets going."""
    path = folder / JOURNAL
    with writing(path):
        content = path.read_bytes() if path.is_file() else b""
        if content.endswith(b"\n") and content[:-1].rpartition(b"\n")[2].startswith(b'{"ending":{'):
            with path.open("ab") as file:
                file.write(_line("ending", None).encode())


def archive_journal(folder: Path) -> None:
    """Keep a copy of the last run's journal before a fresh run replaces it."""
    path, history = folder / JOURNAL, folder / HISTORY
    if path.is_file():
        with writing(history):
            history.mkdir(exist_ok=True)
            shutil.copyfile(path, history / f"journal-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.jsonl")
            for old in sorted(history.glob(f"journal-{'[0-9]' * 8}T{'[0-9]' * 12}.jsonl"))[:-KEPT_JOURNALS]:
                remove_file(old)


def _line(kind: str, record: object) -> str:
    return to_json({kind: msgspec.to_builtins(record)}) + "\n"
