"""The entries of a known-failures file, and how they are read and written."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from readproof.agents.specs import split_version, unversioned
from readproof.catalogue.model import WIRE, Case, CaseInstance
from readproof.engine.results import Finding, Mismatch, Result
from readproof.files.document import FORMAT, Document
from readproof.files.schema import load_schema
from readproof.files.writing import replace_file, writing
from readproof.resources import shown_path
from readproof.runs.known.causes import KnownCause
from readproof.runs.known.steps import later_wordings, step_numbers
from readproof.runs.known.versions import Ranges, Versions, includes
from readproof.runs.outcome.causes import is_failed_call, wording
from readproof.runs.outcome.lacks import Lacks
from readproof.values import Json, JsonObject, printable

NO_REASON_YET = "Recorded by readproof; replace this with the cause."
_GROUPS = ("agents", "servers")
_OLD_ARTICLE = re.compile(r"^expected a (?=[aeiou].* on the wire$)")
"""The first release wrote "expected a auth.connect request on the wire"."""


@dataclass(frozen=True)
class KnownFailure:
    """One entry. It excuses any of its mismatches at any of its steps, in each run that it applies to."""

    agent: str
    case: str
    steps: tuple[int | str, ...]
    mismatches: tuple[str, ...]
    reason: str
    errors: tuple[str, ...] = ()
    """For a call that failed: the SDK's error, in which * stands for any text."""
    rows: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    lineup: tuple[str, ...] = ()
    is_server: bool = False
    """Whether `agent` names a user's server."""
    versions: Ranges = ()
    is_flaky: bool = False
    origin: str = field(default="", compare=False)

    @property
    def base_id(self) -> str:
        return self.case.rpartition("/")[2].partition(".")[0]

    @property
    def is_vague(self) -> bool:
        """Whether it would excuse any exception at all. The first release wrote such entries."""
        is_open = not self.errors or any("*" in each and not re.search(r"\w", each) for each in self.errors)
        return is_open and any(map(is_failed_call, self.mismatches))

    def for_agents(self, versions: Versions) -> list["KnownFailure"]:
        """A copy for each of a run's agents that it holds for, under that agent's name."""
        return [replace(self, agent=name) for name in versions if is_meant(self, name, versions[name])]

    def names(self, case: Case) -> bool:
        return case.is_named(self.case) and (not self.rows or row_of(case) in self.rows)

    def numbers_in(self, case: Case) -> set[int]:
        """The numbers that its steps have in today's case."""
        is_plain = not (self.errors or self.rows or self.is_server) and len(self.steps + self.mismatches) == 2
        return {number for step in self.steps for number in step_numbers(case, step, is_plain)}

    def applies_to(self, instance: CaseInstance) -> bool:
        """In a matrix: whether the agent plays one of the entry's devices, by default that of its step."""
        if self.is_server:
            return self.names(instance.case)
        if (
            not self.names(instance.case)
            or self.agent not in instance.sdks
            or self.lineup not in ((), instance.lineup, tuple(map(unversioned, instance.lineup)))
        ):
            return False
        parties = {step.number: step.party for step in instance.case.all_steps()}
        devices = self.devices or [parties.get(number, "") for number in self.numbers_in(instance.case)]
        return any(instance.agents.get(device, WIRE) in (self.agent, WIRE) for device in devices or [""])

    def excuses(self, case: Case, finding: Finding, mismatch: Mismatch) -> bool:
        """What another SDK's device showed is excused only by an entry that names its own agent's device."""
        is_ours = bool(self.devices) or finding.agent in (self.agent, *(() if self.is_server else (WIRE, "")))
        wordings = (*self.mismatches, *later_wordings(self.base_id, self.mismatches))
        if not is_ours or wording(mismatch) not in wordings or finding.step not in self.numbers_in(case):
            return False
        if not self.errors or not is_failed_call(mismatch.text):
            return True
        shown = printable(mismatch.detail).strip()
        return any(fnmatchcase(shown, re.sub(r"[?\[]", r"[\g<0>]", error)) for error in self.errors)

    def is_met_in(self, case: Case, result: Result) -> bool:
        return any(self.excuses(case, found, each) for found in result.findings for each in found.mismatches)


@dataclass
class KnownFile:
    """A file's entries and accepted lacks, each by the agent or server that they stand under."""

    sections: dict[str, list[KnownFailure]] = field(default_factory=dict)
    lacks: dict[str, list[str]] = field(default_factory=dict)
    causes: list[KnownCause] = field(default_factory=list)

    @property
    def entries(self) -> list[KnownFailure]:
        return [entry for entries in self.sections.values() for entry in entries]


def is_meant(entry: KnownFailure | KnownCause, agent: str, version: str) -> bool:
    return entry.agent in (agent, unversioned(agent)) and includes(entry.versions, version)


def row_of(case: Case) -> str:
    return case.id.partition(".")[2]


def read_known_file(path: Path, names: Iterable[str] = ()) -> KnownFile:
    """Reads a file. An agent or a server that is among `names`, in any letter case, is spelt as there."""
    document, file = Document(path), KnownFile()
    document.validate(load_schema("schemas/known-failures"), document.value)
    spellings = {each.casefold(): each for name in names for each in (name, unversioned(name))}
    for group in (*_GROUPS, "lacks", "causes"):
        for key, written in (document.value.get(group) or {}).items():
            name = spellings.get(key.strip().casefold(), key)
            if group == "lacks":
                file.lacks.setdefault(name, []).extend(
                    " ".join(each.lower().split()) for each in _listed(written or [])
                )
                continue
            if group == "causes":
                file.causes += [
                    KnownCause(
                        name,
                        _listed(each["mismatch"])[0],
                        _listed(each["steps"]),
                        " ".join(each["reason"].split()),
                        _listed(each.get("versions", [])),
                    )
                    for each in written or ()
                ]
                continue
            for at in (at for at, each in enumerate(written or ()) if "versions" in each):
                if group == "servers":
                    raise document.error((group, key, at, "versions"), "only an agent's entry has `versions`")
            file.sections.setdefault(name, []).extend(
                _entry(name, group, each, f"{shown_path(path)}:{document.line((group, key, at))}")
                for at, each in enumerate(written or ())
            )
    return file


def write_known_failures(path: Path, entries: Sequence[KnownFailure], lacks: Lacks) -> None:
    earlier = Document(path).value if path.exists() else {}
    groups: dict[str, dict[str, list[JsonObject]]] = {
        group: {name: [] for name in earlier.get(group) or ()} for group in _GROUPS
    }
    for entry in entries:
        groups["servers" if entry.is_server else "agents"].setdefault(entry.agent, []).append(_written(entry))
    document = {"format": FORMAT, **{key: group for key, group in groups.items() if group or key == "agents"}}
    _rewrite(path, document | {"lacks": lacks, "causes": earlier.get("causes")})


def record_causes(path: Path, found: Iterable[KnownCause]) -> int:
    """Adds the causes that a sweep found to a file. Returns how many were new."""
    document: JsonObject = Document(path).value if path.exists() else {"format": FORMAT, "agents": {}}
    known = read_known_file(path).causes if path.exists() else []
    new = [each for each in found if each.agent and each not in known]
    causes = {name: list(listed or ()) for name, listed in (document.get("causes") or {}).items()}
    for each in new:
        name, version = split_version(each.agent)
        entry = {
            "mismatch": each.mismatch,
            "steps": [*each.steps],
            "versions": version,
            "reason": NO_REASON_YET,
        }
        causes.setdefault(name, []).append({key: value for key, value in entry.items() if value != ""})
    if new or not path.exists():
        _rewrite(path, document | {"causes": causes})
    return len(new)


def _rewrite(path: Path, document: JsonObject) -> None:
    parts = {key: part for key, part in document.items() if part or key == "agents"}
    body = yaml.safe_dump(parts, sort_keys=False, allow_unicode=True, width=110)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = path.read_text("utf-8-sig").splitlines(keepends=True) if path.exists() else []
    heading = list(itertools.takewhile(lambda line: line.strip()[:1] in ("#", ""), lines))
    if any("#" in line for line in lines[len(heading) :]):  # Only the opening comment survives the rewrite.
        backups = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        replace_file(next(backup for backup in backups if not backup.exists()), "".join(lines))
    replace_file(path.resolve(), "".join(heading) + body)


def _listed(value: Json) -> tuple[Json, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(printable(each.strip()) if isinstance(each, str) else each for each in values)


def _entry(agent: str, group: str, written: JsonObject, origin: str) -> KnownFailure:
    def listed(key: str) -> tuple[Json, ...]:
        return _listed(written.get(key, []))

    return KnownFailure(
        agent=agent,
        case=written["case"].strip(),
        steps=listed("step"),
        mismatches=tuple(_OLD_ARTICLE.sub("expected an ", each) for each in listed("mismatch")),
        reason=" ".join(written["reason"].split()),
        errors=listed("error"),
        rows=listed("rows"),
        devices=tuple(filter(None, listed("device"))),
        lineup=listed("lineup"),
        is_server=group == "servers",
        versions=listed("versions"),
        is_flaky=written.get("flaky", False),
        origin=origin,
    )


def _written(entry: KnownFailure) -> JsonObject:
    def one_or_list(values: Sequence[Json]) -> Json:
        return values[0] if len(values) == 1 else [*values]

    written = {
        "case": entry.case,
        "rows": [*entry.rows],
        "step": one_or_list(entry.steps),
        "device": one_or_list(entry.devices),
        "lineup": [*entry.lineup],
        "mismatch": one_or_list(entry.mismatches),
        "error": one_or_list(entry.errors),
        "versions": one_or_list(entry.versions),
        "flaky": entry.is_flaky or [],
        "reason": entry.reason,
    }
    return {key: value for key, value in written.items() if value != []}
