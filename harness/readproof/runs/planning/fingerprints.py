"""What each result depends on, as hashes of content."""

from dataclasses import astuple

import msgspec

from readproof.catalogue.cache import shared_digests
from readproof.catalogue.model import CaseInstance
from readproof.files.digests import digest
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.outcome.journal import Fingerprint
from readproof.runs.parties.agent_set import AgentInfo, AgentSet
from readproof.runs.parties.servers import ServerInfo

AGENT_PREFIX = "agent "
SERVER_PREFIX = "server "


class Fingerprints:
    def __init__(self, agent_set: AgentSet, known: KnownFailures, server: ServerInfo | None) -> None:
        self._server = {SERVER_PREFIX + server.name: server.fingerprint} if server else {}
        self._known = known
        self._agents = {agent.name: _agent_digest(agent) for agent in agent_set.agents}
        self._cases: dict[str, str] = {}

    def of(self, instance: CaseInstance) -> Fingerprint:
        if instance.case.id not in self._cases:
            self._cases[instance.case.id] = digest(instance.case.source)
        excuses: list[object] = [
            (entry.agent, entry.steps, entry.mismatches, entry.errors, entry.reason, entry.is_flaky)
            for entry in self._known.for_instance(instance)
        ]
        causes = list(map(astuple, self._known.causes_for(instance)))
        return {
            "the case": self._cases[instance.case.id],
            **shared_digests(),
            **self._server,
            **{AGENT_PREFIX + name: self._agents[name] for name in instance.sdks},
            **({"its known failures": digest(excuses + causes)} if excuses or causes else {}),
        }


def _agent_digest(agent: AgentInfo) -> str:
    """Empty if the agent lists no sources, because its version string alone permits no reuse."""
    content = agent.image or agent.fingerprint
    return content and digest([content, msgspec.to_builtins(agent.hello)])
