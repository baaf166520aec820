"""The seam between the core and a protocol: all that the core knows about a profile.

A profile named NAME is the package `readproof.profiles.NAME`, whose `profile` module has `make_profile`.
Its requirements and cases are in `cases/NAME/`, and its options and controls are declared in
`fixtures/NAME/vocabulary.schema.json`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import msgspec

import readproof.engine.steps.settling  # noqa: F401  (It declares a step, as the lifecycle's imports do.)
from readproof.catalogue.model import Step
from readproof.catalogue.vocabulary import DECLARED, vocabulary_of
from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.hosting import Hosting
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.wire.endpoint import Endpoint


@dataclass(frozen=True)
class OpenCase:
    """One case whose proxy and server are ready."""

    context: CaseContext
    lifecycle: Lifecycle
    steps: Sequence[object] = ()
    """The objects whose methods run the profile's own steps."""

    async def run_step(self, step: Step) -> None:
        kind = vocabulary_of(self.context.instance.case.profile).steps[step.verb]
        await self._methods.get(kind.run, kind.run)(self.context, msgspec.convert(step.fields, kind.record))

    @cached_property
    def _methods(self) -> dict[object, Callable[..., Awaitable[None]]]:
        """The bound method behind each runner of these objects' classes, with overrides applied."""
        return {
            function: getattr(holder, function.__name__)
            for holder in (self.lifecycle, *self.steps)
            for function in _runners_of(type(holder).__mro__)
        }


@cache
def _runners_of(classes: tuple[type, ...]) -> list[Callable[..., Awaitable[None]]]:
    own = [each for base in classes for each in vars(base).values()]
    return [kind.run for kind in DECLARED if kind.run in own]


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
