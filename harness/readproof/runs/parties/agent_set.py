"""The agents of a run, which are found, built and asked for `hello` before anything is planned."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field

from readproof.activity import ActivitySignal
from readproof.agents.building import stop_builds
from readproof.agents.channel import AgentLog
from readproof.agents.protocol import AgentError, Hello
from readproof.agents.session import START_SECONDS, Session
from readproof.agents.specs import (
    PARTNER,
    AgentSpec,
    built_in_names,
    parse_spec,
    parse_specs,
    refuse_ambiguity,
)
from readproof.agents.started import StartedAgents
from readproof.errors import BrokenError
from readproof.runs.parties.environment import LOOPBACK, AgentEnvironment
from readproof.runs.parties.loaded_files import LoadedFiles
from readproof.values import redact

_SAMPLE_PREFIX = "readproof-sample-"
"""Our sample clients give an SDK name that starts with this, even when started as NAME=COMMAND."""


@dataclass(frozen=True)
class AgentInfo:
    name: str
    spec: str
    """What --agent takes for it, with secrets redacted."""
    hello: Hello
    sample: bool = False
    """True for readproof's own clients, which are not any upstream's SDK."""
    partner: bool = False
    """True if it is in the run only as a lone agent's partner in the matrices."""
    fingerprint: str = ""
    """A hash that vouches for the agent's code; empty if the agent does not list its sources."""
    image: str = ""
    identity: str = ""
    """A hash of what is known of the agent even so, by which `merge` tells two agents apart."""

    @property
    def description(self) -> str:
        role = ", ".join(["sample"] * self.sample + ["partner"] * self.partner)
        return f"{self.name} ({role or f'{self.hello.sdk.name} {self.hello.sdk.version}'})"


@dataclass
class AgentSet:
    specs: dict[str, AgentSpec] = field(default_factory=dict)
    agents: list[AgentInfo] = field(default_factory=list)
    left_out: list[AgentError] = field(default_factory=list)
    files: dict[str, LoadedFiles] = field(default_factory=dict)
    """For each of the user's agents that `--resume` can reuse. A built-in's manifest lists all its files."""
    environment: AgentEnvironment = LOOPBACK
    started: StartedAgents | None = None
    """Where the agents are kept after their greeting. Without it, they are ended."""

    def run(self, work: Coroutine[None, None, None]) -> None:
        self.started.runner.run(work) if self.started else asyncio.run(work)

    def serving(self, profile: str) -> list[str]:
        return [agent.name for agent in self.agents if profile in agent.hello.profiles and not agent.partner]

    def partner_for(self, profile: str) -> str:
        samples = (
            agent for agent in self.agents if agent.name == PARTNER and profile in agent.hello.profiles
        )
        return next((agent.name for agent in samples), "")


def discover_agents(
    texts: Sequence[str],
    announce: Callable[[str], None],
    timeout_scale: float = 1,
    environment: AgentEnvironment = LOOPBACK,
    started: StartedAgents | None = None,
) -> AgentSet:
    """The agents asked for, or else each built-in that can run here."""
    for text in texts:
        refuse_ambiguity(text)
    agent_set = AgentSet(environment=environment, started=started)
    agent_set.run(_add_agents(agent_set, parse_specs(texts or built_in_names()), announce, timeout_scale))
    if agent_set.left_out and texts:
        raise agent_set.left_out[0]
    if not agent_set.agents:
        raise BrokenError("no agent can run here", "`readproof agents` says what each one needs")
    return agent_set


def add_partner(agent_set: AgentSet, announce: Callable[[str], None], timeout_scale: float = 1) -> None:
    if PARTNER not in agent_set.specs:
        agent_set.run(_add_agents(agent_set, [parse_spec(PARTNER)], announce, timeout_scale, partner=True))
    if PARTNER not in agent_set.specs:
        raise agent_set.left_out[-1]


async def _add_agents(
    agent_set: AgentSet,
    specs: list[AgentSpec],
    announce: Callable[[str], None],
    scale: float,
    partner: bool = False,
) -> None:
    async def greet(spec: AgentSpec) -> AgentInfo | AgentError:
        try:
            launcher, image = await asyncio.to_thread(agent_set.environment.prepare, spec, announce)
            identity = image or spec.fingerprint()
            if spec.manifest and spec.lists_its_sources and not (image or spec.manifest.is_built_in):
                agent_set.files[spec.name] = LoadedFiles(spec.manifest)
            seconds = START_SECONDS * max(scale, 0.02)
            activity = agent_set.started.activity if agent_set.started else ActivitySignal()
            session = await Session.start(spec.name, launcher, AgentLog(), activity, seconds)
        except AgentError as error:
            return error
        except asyncio.CancelledError:
            stop_builds()
            raise
        if agent_set.started:
            agent_set.started.sessions[spec.name] = session
        else:
            await session.close()
        sample = session.hello.sdk.name.startswith(_SAMPLE_PREFIX)
        fingerprint = identity if spec.lists_its_sources and not image else ""
        text = redact(spec.text)
        return AgentInfo(spec.name, text, session.hello, sample, partner, fingerprint, image, identity)

    for spec, outcome in zip(specs, await asyncio.gather(*map(greet, specs)), strict=True):
        if isinstance(outcome, AgentError):
            agent_set.left_out.append(outcome)
        else:
            agent_set.specs[spec.name] = spec
            agent_set.agents.append(outcome)
