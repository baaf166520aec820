"""The seam between the core and a protocol: all that the core knows about a profile.

A profile named NAME is the package `readproof.profiles.NAME`, whose `profile` module has `make_profile`.
Its requirements and cases are in `cases/NAME/`, and its steps, options and controls are declared in
`fixtures/NAME/vocabulary.schema.json`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.hosting import Hosting
from readproof.engine.invariants import Invariants
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.engine.steps.records import StepRunner
from readproof.wire.endpoint import Endpoint


@dataclass(frozen=True)
class OpenCase:
    """One case whose proxy and server are ready."""

    context: CaseContext
    lifecycle: Lifecycle
    steps: Mapping[str, StepRunner]
    """The steps that the profile adds or replaces, `control` among them."""
    invariants: Invariants | None = None


class Profile(ABC):
    """One protocol. Its listeners last as long as the worker, and lead to the proxy of the running case."""

    listeners: Sequence[Endpoint]

    @abstractmethod
    async def open_case(self, setup: CaseSetup) -> OpenCase: ...

    async def close(self) -> None:
        for listener in self.listeners:
            await listener.close()


ProfileStarter = Callable[[str, Hosting], Awaitable[Profile]]
"""Starts the profile with the given name."""
