"""Applying the known failures to a run. An entry excuses what it records, for as long as that lasts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from readproof.agents.specs import AgentSpec, built_in_names, unversioned
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import SWEPT_TAG, Case, CaseInstance
from readproof.deployments.model import Deployment
from readproof.engine.results import VECTOR_PREFIX, Finding, Mismatch, Result, Status
from readproof.errors import suggest
from readproof.runs.known.causes import KnownCause
from readproof.runs.known.file import KnownFailure, KnownFile, is_meant, read_known_file, row_of
from readproof.runs.known.steps import step_to_record, was_released
from readproof.runs.known.versions import versions_of
from readproof.runs.outcome.causes import ending_finding
from readproof.runs.parties.agent_set import AgentInfo

NO_LONGER_FAILS = "a known failure no longer fails as recorded"
UNTRIED = "the run is now unsupported"


class KnownFailures:
    def __init__(
        self,
        specs: Iterable[AgentSpec],
        paths: Sequence[Path],
        server: Deployment | None = None,
        agents: Iterable[AgentInfo] = (),
    ) -> None:
        """`agents` tells the versions, without which only entries for every version hold."""
        versions = versions_of(agents)
        self._by_case: defaultdict[str, list[KnownFailure]] = defaultdict(list)
        self._misspelt: list[str] = []
        self._strangers: dict[str, None] = {}
        """Remarks on entries that stand under an agent which is not in the run."""
        self.accepted_lacks: dict[str, tuple[str, ...]] = {}
        self._causes: list[KnownCause] = []
        own_files = {spec.name: spec.manifest and spec.manifest.known_failures for spec in specs}
        if server:
            own_files[server.name] = Path(server.known_failures) if server.known_failures else None
        self._server = server.name if server else ""
        self._agents = {unversioned(name).casefold() for name in (*built_in_names(), *own_files)}
        given = [read_known_file(path, own_files) for path in paths]
        for name, own_file in own_files.items():
            files = [read_known_file(own_file, own_files), *given] if own_file else given
            entries = [
                each for file in files for each in self._pick(file, name, bool(own_file) and file is files[0])
            ]
            version, titles = versions.get(name, ""), (name, unversioned(name))
            for entry in dict.fromkeys(own for each in entries for own in each.for_agents({name: version})):
                self._by_case[entry.base_id].append(entry)
            causes = (each for file in files for each in file.causes if is_meant(each, name, version))
            self._causes += [replace(each, agent=name) for each in causes]
            if lacks := {each for file in files for title in titles for each in file.lacks.get(title, ())}:
                self.accepted_lacks[name] = tuple(sorted(lacks))

    def _pick(self, file: KnownFile, agent: str, is_own_file: bool) -> Iterator[KnownFailure]:
        """The agent's entries. Agents may share a file, so another name is a mistake only if it has none."""
        is_server, agent = agent == self._server, unversioned(agent)
        yield from (
            replace(each, is_server=is_server) for each in file.entries if unversioned(each.agent) == agent
        )
        for name, entries in file.sections.items():
            is_stranger = unversioned(name).casefold() not in self._agents
            if entries and is_stranger and (is_server or not entries[0].is_server):
                kind = "server" if entries[0].is_server else "agent"
                remark = f"{entries[0].origin}: the known failures of '{name}' name no {kind} of this run"
                is_near = get_close_matches(name.casefold(), [agent.casefold()], cutoff=0.7)
                if agent not in file.sections and (is_near or is_own_file):
                    self._misspelt.append(f"{remark}; did you mean '{agent}'? If not, add `{agent}: []`")
                else:
                    self._strangers[f"{remark}, and were not used"] = None

    def for_instance(self, instance: CaseInstance) -> list[KnownFailure]:
        return [entry for entry in self._by_case.get(instance.case.base_id, ()) if entry.applies_to(instance)]

    def causes_for(self, instance: CaseInstance) -> list[KnownCause]:
        return self._causes if SWEPT_TAG in instance.case.tags else []

    def mistakes(self, cases: Sequence[Case]) -> list[str]:
        """A complaint for each entry that names an agent, a case, a row or a device that never was."""
        return [*self._misspelt, *(text for text, is_retired in self._lost(cases) if not is_retired)]

    def notes(self, cases: Sequence[Case]) -> list[str]:
        """Remarks on entries for agents that are not in the run, and for cases that a release removed."""
        return [*self._strangers, *(text for text, is_retired in self._lost(cases) if is_retired)]

    def _lost(self, cases: Sequence[Case]) -> list[tuple[str, bool]]:
        # One file may serve both `run` and `vectors`, and a run of vectors may hold only some fixtures.
        families = {case.base_id for case in cases if case.id.startswith(VECTOR_PREFIX)}
        return [
            complaint
            for name, listed in self._by_case.items()
            if (name in families if families else not name.startswith(VECTOR_PREFIX))
            for entry in listed
            if any(_missing_names(entry, cases))
            for complaint in _missing_names(entry, [*built_in_cases(), *cases])
        ]

    def vague(self, instances: Iterable[CaseInstance]) -> list[str]:
        origins = {each.origin: None for run in instances for each in self.for_instance(run) if each.is_vague}
        if not origins:
            return []
        first, *others = origins
        more = f" (and {len(others)} more)" if others else ""
        return [
            f"{first}{more}: the known failure would excuse any error of its call; "
            f"add `error`, or run once with --record-failures {first.rpartition(':')[0]}"
        ]

    def judge(self, instance: CaseInstance, result: Result) -> Result:
        for cause in (
            self.causes_for(instance) if result.findings and not instance.trial_timeout_scale else ()
        ):
            if cause.explains(instance.case, result):
                return replace(result, status=Status.KNOWN, reason=cause.reason)
        entries = [entry for entry in self.for_instance(instance) if is_about(entry, result)]
        if not entries or not is_evidence(result):
            return result
        case = instance.case
        if others := unexcused(case, result, entries):
            step = step_to_record(case, others[0][0].step)
            name = f'; an entry would name this step "{step}"' if isinstance(step, str) else ""
            return replace(result, hint=f"this is not the known failure at {entries[0].origin}{name}")
        met = [entry for entry in entries if entry.is_met_in(case, result)]
        for entry in entries if is_repeatable(instance, result) else ():
            if entry not in met and not entry.is_flaky and not _is_hidden(entry, met, case, result):
                recorded = f"step {entry.steps[0]}: {entry.mismatches[0]}"
                is_untried = result.status is Status.UNSUPPORTED
                reason = f"{NO_LONGER_FAILS}: {recorded}{f'; {UNTRIED}: {result.reason}' * is_untried}"
                what = "the entry" if entry.case.endswith(case.id) else "this row from the `rows`"
                hint = f"if it is fixed, remove {what} at {entry.origin}"
                return replace(result, status=Status.FAILED, reason=reason, hint=hint, blamed=entry.agent)
        if not met:
            return result
        excused = replace(result, status=Status.KNOWN, reason=met[0].reason, blamed=met[0].agent)
        return replace(excused, is_flaky=all(entry.is_flaky for entry in met))


def _missing_names(entry: KnownFailure, cases: Sequence[Case]) -> Iterator[tuple[str, bool]]:
    """A complaint for each name in the entry that the cases lack, and whether a release removed it."""

    def complaint(what: str, hint: str = "", case_id: str = "") -> tuple[str, bool]:
        is_retired = bool(case_id) and was_released(case_id)
        hint = "a release of readproof removed it, so remove it here too" if is_retired else hint
        return f"{entry.origin}: the known failure names {what}{hint and '; '}{hint}", is_retired

    named = [case for case in cases if case.is_named(entry.case)]
    rows, devices = [*map(row_of, named)], [name for case in named for name in case.devices]
    if not named:
        hint = suggest(entry.case, (case.id for case in cases))
        yield complaint(f"the case '{entry.case}', which exists nowhere", hint, entry.case)
        return
    for row in (each for each in entry.rows if each not in rows):
        what = f"the row '{row}', which {entry.case} does not have"
        yield complaint(what, suggest(row, rows), f"{entry.base_id}.{row}")
    for device in (each for each in entry.devices if each not in devices):
        yield complaint(f"the device '{device}', which {entry.case} does not have", suggest(device, devices))
    if entry.lineup and unversioned(entry.agent) not in map(unversioned, entry.lineup):
        yield complaint(f"a lineup without {entry.agent}")


def is_about(entry: KnownFailure, result: Result) -> bool:
    """Whether the entry and the result's failure are of the same side: the server, or an SDK."""
    return not result.findings or entry.is_server == result.blames_server


def is_repeatable(instance: CaseInstance, result: Result) -> bool:
    """Whether an entry has to show. An SDK on a user's server may take a path on which it does not."""
    return not (result.server and instance.sdks)


def is_evidence(result: Result) -> bool:
    """Whether the result says anything about a known failure. In a matrix, the other SDK may lack a trait."""
    if result.status is Status.UNSUPPORTED:
        return len(set(result.lineup)) == 1 and not result.server
    return result.status not in (Status.ERROR, Status.NOT_RUN)


def unexcused(case: Case, result: Result, entries: Sequence[KnownFailure]) -> list[tuple[Finding, Mismatch]]:
    return [
        (finding, mismatch)
        for finding in result.findings
        for mismatch in finding.mismatches
        if finding.level == "must" and not any(entry.excuses(case, finding, mismatch) for entry in entries)
    ]


def _is_hidden(entry: KnownFailure, met: Sequence[KnownFailure], case: Case, result: Result) -> bool:
    """Whether its step now only warns, or a flaky failure or another role's ended the case before it."""
    numbers, ending = entry.numbers_in(case), ending_finding(result)
    if any(finding.level != "must" and finding.step in numbers for finding in result.findings):
        return True
    if ending is None or ending.step > max(numbers, default=0):
        return False
    role, is_matrix = (entry.agent, entry.devices), len(result.lineup) > 1
    others = (each for each in met if each.is_flaky or (is_matrix and (each.agent, each.devices) != role))
    return any(ending.step in other.numbers_in(case) for other in others)
