"""Running the hooks of a user's server: checking their effects, and undoing what they leave in force."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from msgspec.structs import replace

from readproof.catalogue.model import Case
from readproof.deployments.commands import HOOK_SECONDS, run_command
from readproof.deployments.in_force import InForce, Lasting
from readproof.deployments.model import Deployment
from readproof.deployments.reading import RESET
from readproof.engine.server import ServerError
from readproof.profiles.aun.effects import Effects, NoEffectError
from readproof.profiles.aun.needs import NEEDS_FRESH_SERVER, controls_by_domain, controls_of, undoing_hook
from readproof.profiles.aun.probe import Probe
from readproof.redaction import redact
from readproof.values import Json, JsonObject, shorten

_CONTROLS_WITH_RESULTS = ("counters", "cursors", "logs")


class Hooks:
    def __init__(
        self,
        deployment: Deployment,
        timeout_scale: float,
        new_probe: Callable[[], Probe],
        wait_until_up: Callable[[float], Awaitable[None]],
    ) -> None:
        self._deployment = deployment
        self._seconds = HOOK_SECONDS * timeout_scale
        self._new_probe = new_probe
        self._wait_until_up = wait_until_up
        self._in_force = InForce(deployment)
        self._tried: dict[tuple[str, str], ServerError | None] = {}

    @property
    def is_disturbing(self) -> bool:
        return bool(self._in_force.entries)

    async def prepare(self, case: Case) -> None:
        """Undo what was left in force, and try each hook that the case is the first to need."""
        await self.undo()
        names = [gateway.domain for gateway in self._deployment.gateways]
        domains = dict(zip(("one", "two"), names, strict=False))
        for control, label in sorted(controls_by_domain(case)):
            if (key := (control, domains.get(label, names[0]))) not in self._tried:
                self._tried[key] = await self._try(*key)
            if error := self._tried[key]:
                raise error
        if controls_of(case).intersection(NEEDS_FRESH_SERVER):
            await self.run(RESET, {"domain": names[0]})

    async def _try(self, control: str, domain: str) -> ServerError | None:
        """Returns the error if the hook has no effect. The case has no users yet, so none is disturbed."""
        try:
            with self._effects(domain) as effects:
                stopped = await effects.check(control)
        except ServerError as error:
            await self.undo()
            if isinstance(error.__cause__, NoEffectError):
                return error
            raise
        if self.is_disturbing:
            self._in_force.save([replace(each, checks=stopped) for each in self._in_force.entries])
            await self.undo()
        return None

    @contextmanager
    def _effects(self, domain: str) -> Iterator[Effects]:
        deployment = self._deployment
        with closing(self._new_probe()) as probe:
            try:
                yield Effects(probe, domain, self._run, deployment.hooks, deployment.quiet_ms / 1000)
            except NoEffectError as error:
                hint = "a hook must exit 0 only once its effect holds"
                raise ServerError(deployment.name, f"is broken: {error}", hint) from error

    async def run(self, name: str, params: JsonObject) -> Json:
        """Run a case's hook. A case passes without a partition too, so each cut is checked."""
        # The check's own messages would take an order that the case has set.
        if name != "cut_link" or any(each.control in (name, "next_order") for each in self._in_force.entries):
            return await self._run(name, params)
        with self._effects(params["domain"]) as effects:
            await effects.check_stop(name, partial(self._run, name, params))
        return None

    async def _run(self, name: str, params: JsonObject) -> Json:
        in_force, domain = self._in_force, params["domain"]
        if undoing_hook(name):  # It is written down first, in case we are killed.
            await in_force.take()
            in_force.save(list(dict.fromkeys([*in_force.entries, Lasting(name, domain)])))
        if name == "restart":
            with self._effects(domain) as effects:
                result = await effects.check_restart(partial(self._command, name, params))
            await self._wait_until_up(self._seconds)
            return result
        result = await self._command(name, params)
        if self.is_disturbing:
            self._forget(name, domain)
        return result

    def _forget(self, hook: str, domain: str) -> None:
        entries = self._in_force.entries
        self._in_force.save(
            [each for each in entries if (undoing_hook(each.control), each.domain) != (hook, domain)]
        )
        if not self.is_disturbing:
            self._in_force.release()

    async def _command(self, name: str, params: JsonObject) -> Json:
        deployment = self._deployment
        output = await run_command(deployment, f"{name} hook", deployment.hooks[name], self._seconds, params)
        if name not in _CONTROLS_WITH_RESULTS and not params.get("orderly"):
            return None
        with suppress(ValueError, RecursionError):
            return json.loads(output)
        shown = shorten(redact(output), 2000)
        raise ServerError(deployment.name, f"is broken: its {name} hook printed no JSON", output=shown)

    async def undo(self) -> list[str]:
        """Undo all that is in force, whichever run left it. Returns the controls."""
        in_force = self._in_force
        if not in_force.path.exists():
            return []
        await in_force.take()
        controls = [each.control for each in in_force.entries]
        try:
            while in_force.entries:
                await self._undo(min(in_force.entries, key=_undoing_order))
        finally:
            in_force.entries = []
            in_force.release()
        return controls

    async def _undo(self, lasting: Lasting) -> None:
        hook, name = undoing_hook(lasting.control), self._deployment.name
        hint = f"{lasting.control} may still be in force; {self._in_force.hint}"
        if hook not in self._deployment.hooks:
            raise ServerError(name, f"has no {hook} hook, and an earlier run left that to be done", hint)
        try:
            await self._command(hook, {"domain": lasting.domain})
            if lasting.checks:
                with self._effects(lasting.domain) as effects:
                    await effects.check_undone(lasting.control, hook, lasting.checks)
        except ServerError as error:
            error.hint = hint
            raise
        self._forget(hook, lasting.domain)


def _undoing_order(lasting: Lasting) -> tuple[bool, bool]:
    """Writes recover before the held ones are released, and `reset` comes last."""
    return undoing_hook(lasting.control) == RESET, lasting.control == "hold_writes"
