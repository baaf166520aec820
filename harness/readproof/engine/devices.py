"""A device of a running case, and what its application has seen."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from readproof.agents.protocol import Agent
from readproof.catalogue.model import WIRE, DeviceSpec
from readproof.engine.history import Delivered
from readproof.engine.matching import Matcher


@dataclass(eq=False)
class Device:
    name: str
    spec: DeviceSpec
    agent: Agent
    handle: str
    """Its name in the control protocol, which is unique across cases."""
    user: str
    device_id: str = ""
    wants_connection: bool = False
    connects: int = 0
    """How often the case has had it connect."""
    overlooked_error: str = ""
    """What its latest call failed with, if the case took any outcome."""
    queues_calls: bool = False
    """Its SDK kept the latest pending call back, as one may that limits the calls in flight."""
    folders: int = 0
    connected_at_frame: int = 0
    switched_at: int = 0
    """The place in the agent's stream at which its latest identity switch was complete."""
    handlers: set[str] = field(default_factory=set)
    subscriptions: dict[str, str] = field(default_factory=dict)
    """The event of each handler, of those that were removed too."""
    unsubscribed_at: dict[str, int] = field(default_factory=dict)
    """By handler, the place in the agent's stream from which it was gone."""
    unsubscribable: dict[str, str] = field(default_factory=dict)
    """The events that the agent would not subscribe to, each with its reason."""
    blocked: set[str] = field(default_factory=set)
    handler_calls: list[Callable[[], bool]] = field(default_factory=list)
    """For each handler that calls the SDK, a test for whether it is inside that call."""
    deliveries: list[Delivered] = field(default_factory=list)
    """Every event that the application got, markers apart."""
    unread: defaultdict[str, deque[Delivered]] = field(default_factory=lambda: defaultdict(deque))
    """Events that no step has taken yet, by handler. The main handler of an event has the event's name."""
    markers: Counter[str] = field(default_factory=Counter)
    """How often each token has reached the marker handler."""

    @property
    def is_raw(self) -> bool:
        return self.agent.name == WIRE

    @property
    def matcher(self) -> Matcher:
        """The matcher for values that this device's application gets."""
        return Matcher(large_integers_are_text=self.agent.hello.integers == "safe-number")
