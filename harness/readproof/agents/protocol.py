"""The control protocol's messages, and what the engine asks of any agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from readproof.activity import ActivitySignal
from readproof.errors import BrokenError
from readproof.redaction import redact
from readproof.values import Json, JsonObject, shorten

PROTOCOL_VERSION = 1
PROTOCOL_SCHEMA = "schemas/agent-protocol"
ARKRET_DEFAULTS = {"inherited_policy": "scope_policy", "streaming": "polling", "virtual_clock": "real_clock"}


class AgentError(BrokenError):
    """An agent crashed, hung or broke the control protocol."""

    def __init__(self, agent: str, cause: str, hint: str = "", output: str = "") -> None:
        super().__init__(f"agent {agent} {redact(shorten(cause, 2000))}", hint, output)
        self.agent = agent


@dataclass(frozen=True)
class Sdk:
    name: str
    version: str


@dataclass(frozen=True)
class Hello:
    sdk: Sdk
    profiles: tuple[str, ...]
    integers: str = "int64"
    ordered_events: bool = True
    features: tuple[str, ...] = ()

    @property
    def traits(self) -> set[str]:
        """An Arkret agent has each of `ARKRET_DEFAULTS` unless it names the opposite."""
        implied = {"ordered_events": self.ordered_events} | {
            trait: "arkret" in self.profiles and opposite not in self.features
            for trait, opposite in ARKRET_DEFAULTS.items()
        }
        return {self.integers, *self.features, *(trait for trait, holds in implied.items() if holds)}


@dataclass(frozen=True, slots=True)
class Reply:
    position: int
    """Its position in the agent's output, which replies and events share."""
    result: Json = None
    error: JsonObject | None = None


@dataclass(frozen=True, slots=True, eq=False)
class AppEvent:
    position: int
    handler: str
    data: Json


@dataclass(slots=True)
class Request:
    op: str
    on_reply: Callable[[Reply], object] = lambda _: None
    _reply: Reply | None = None

    @property
    def reply(self) -> Reply | None:
        return self._reply

    @reply.setter
    def reply(self, reply: Reply) -> None:
        self._reply = reply
        self.on_reply(reply)


class Agent(ABC):
    hello: Hello

    def __init__(self, name: str, activity: ActivitySignal) -> None:
        self.name = name
        self.activity = activity
        self.failure: AgentError | None = None
        self.listeners: dict[str, Callable[[AppEvent], None]] = {}
        """The listener for each open device's events."""

    @abstractmethod
    def request(self, op: str, **fields: Json) -> Request:
        """Send a request. Its reply is filled in when it arrives, and waiters are woken."""

    def scratch_folder(self, name: str) -> str:
        """A path, on the agent's own machine, for one device's files."""
        return name

    def fail(self, cause: str, hint: str = "") -> AgentError:
        """Mark the agent as broken. Only the first cause is kept."""
        self.failure = self.failure or AgentError(self.name, cause, hint)
        self.activity.notify()
        return self.failure
