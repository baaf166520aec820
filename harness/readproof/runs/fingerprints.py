"""What each result depends on, as hashes of content."""

from functools import cache

import msgspec

from readproof.catalogue.model import Run
from readproof.catalogue.requirements import REQUIREMENTS_FILE
from readproof.files.digests import digest, file_digests
from readproof.resources import CASES, FIXTURES, PACKAGE
from readproof.runs.journal import Fingerprint
from readproof.runs.known import KnownFailures
from readproof.runs.roster import AgentInfo, Roster

AGENT_PREFIX = "agent "


class Fingerprints:
    def __init__(self, roster: Roster, known: KnownFailures) -> None:
        self._known = known
        self._agents = {agent.name: _agent_digest(agent) for agent in roster.agents}
        self._cases: dict[str, str] = {}

    def of(self, run: Run) -> Fingerprint:
        if run.case.id not in self._cases:
            self._cases[run.case.id] = digest(run.case.source)
        excuses = [
            (entry.agent, entry.step, entry.mismatch, entry.reason) for entry in self._known.for_run(run)
        ]
        return {
            "the case": self._cases[run.case.id],
            **_shared_digests(),
            **{AGENT_PREFIX + name: self._agents[name] for name in run.sdks},
            **({"its known failures": digest(excuses)} if excuses else {}),
        }


def _agent_digest(agent: AgentInfo) -> str:
    """Empty if there is only the agent's own word for what it is: a version string permits no reuse."""
    content = agent.image or agent.fingerprint
    return content and digest([content, msgspec.to_builtins(agent.hello)])


@cache
def _shared_digests() -> Fingerprint:
    code = {
        name: hashed
        for name, hashed in file_digests(PACKAGE, "**/*.py").items()
        if not name.startswith("bundled/")
    }
    requirements = file_digests(CASES, f"*/{REQUIREMENTS_FILE}")
    return {"the harness": digest([code, requirements]), "the fixtures": digest(file_digests(FIXTURES))}
