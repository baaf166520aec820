"""The `outage` and `expire` steps. The proxy plays both, so they work against any server."""

import math
from typing import Annotated, ClassVar, Literal

from msgspec import field

from readproof.catalogue.model import Level
from readproof.engine.barriers import connection_regained
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.results import Mismatch
from readproof.engine.steps.keys import Holds
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.engine.steps.records import Record, runner
from readproof.errors import CaseError
from readproof.profiles.aun.frames import rewritten
from readproof.profiles.aun.proxy import AunProxy
from readproof.values import JsonObject, counted, text_at, to_json
from readproof.wire.frames import Frame
from readproof.wire.sockets import Closing
from readproof.wire.tap import Rule

_COUNTED_SECONDS = 0.5
_CLOSED_PATIENCE = 2
"""SDKs wait far longer after a server has closed their socket. This counts as that many failed attempts."""
_UNAVAILABLE = {"code": -32603, "message": "the gateway is unavailable"}
_TOKENS = {
    "access_token": ("auth.connect", ("params", "auth", "token")),
    "refresh_token": ("auth.refresh_token", ("params", "refresh_token")),
}


class OutageStep(Record, frozen=True, kw_only=True):
    constraint: ClassVar[JsonObject] = {
        "title": "only one of attempts and at_most",
        "not": {"required": ["attempts", "at_most"]},
    }
    kind: Annotated[Literal["upgrade", "handshake", "session", "flapping"], Holds(needs="auto_reconnect")] = (
        field(name="outage")
    )
    start: Annotated[
        Literal["abort", "silence"] | int,
        Holds(
            title="abort, silence or a close code",
            anyOf=[
                {"enum": ["abort", "silence", 1000, 1001, 1011, 1012, 1013]},
                {"type": "integer", "minimum": 3000, "maximum": 4999},
            ],
        ),
    ] = "abort"
    attempts: Annotated[int, Holds(minimum=0, maximum=100)] = 1
    at_most: Annotated[int | None, Holds(minimum=0, maximum=1000)] = None
    level: Level = "must"


class ExpireStep(Record, frozen=True, kw_only=True):
    token: Literal["access_token", "refresh_token"] = field(name="expire")


class Outages:
    def __init__(self, context: CaseContext, proxy: AunProxy, lifecycle: Lifecycle) -> None:
        self._context = context
        self._proxy = proxy
        self._lifecycle = lifecycle

    @runner(outage=OutageStep)
    async def outage(self, context: CaseContext, step: OutageStep) -> None:
        """Take the connection away and fail the attempts to reconnect. The device is left cut off."""
        device, proxy = context.devices[step.party], self._proxy
        if device.is_raw:
            raise CaseError(f"{device.name} has no SDK that could reconnect")
        await self._lifecycle.let_events_land(device)
        if step.start != "abort":
            await connection_regained(context, device)
        attempts = step.attempts if step.at_most is None else step.at_most + 1
        proxy.upgrades_to_refuse = attempts if step.kind == "upgrade" else 0
        self._lose_connection(device, step.start)
        if step.at_most is None:
            await self._expect_retries(device, step)
        else:
            await self._count_retries(device, step, attempts)
        proxy.upgrades_to_refuse = 0
        if not self._proxy.is_connecting(device.name):
            proxy.cut_off(device.name)

    def _lose_connection(self, device: Device, start: str | int) -> None:
        if start == "abort":
            self._proxy.cut_off(device.name)
            return
        connection = self._proxy.connection(device.name)
        self._proxy.bar(device.name)
        if isinstance(start, int):
            connection.close(Closing(start, "outage"))
        else:
            connection.socket.is_silent = True
        connection.upstream.abort()

    async def _expect_retries(self, device: Device, step: OutageStep) -> None:
        context, head_start = self._context, _CLOSED_PATIENCE * isinstance(step.start, int)
        for failed in range(step.attempts + 1):
            # An SDK may double its pause after each failure, unless it was given a limit.
            has_limit = "max_retry_ms" in device.spec.options
            seconds = context.step_timeout * (1 if has_limit else 1 + 2 * (failed + head_start))
            if failed < step.attempts:
                has_tried = await self._fail_attempt(device, step.kind, step.attempts - failed - 1, seconds)
            else:
                has_tried = bool(
                    await context.until(lambda: self._proxy.is_connecting(device.name), seconds=seconds)
                )
            if not has_tried:
                await context.ping(device)
                problem = (
                    "the SDK stopped trying to reconnect" if failed else "the SDK did not try to reconnect"
                )
                detail = f"{counted(failed, 'attempt')} had failed; {context.waited(device.name)}"
                context.judge(device.name, "outage", Mismatch("", problem, detail))
                return

    async def _count_retries(self, device: Device, step: OutageStep, too_many: int) -> None:
        """Judge how many attempts come in a fixed time. A slow machine can only lower that number."""
        context, deadline = self._context, self._context.tap.now() + _COUNTED_SECONDS
        for left in reversed(range(too_many)):
            seconds = deadline - context.tap.now()
            if seconds <= 0 or not await self._fail_attempt(device, step.kind, left, seconds):
                return
        if too_many == 1 or context.tap.now() <= deadline:
            problem = f"the SDK tried to connect more than {step.at_most} times in {_COUNTED_SECONDS:g} s"
            context.judge(device.name, "outage", Mismatch("", problem))

    async def _fail_attempt(self, device: Device, kind: str, left: int, seconds: float) -> bool:
        """Wait for the SDK's next attempt, and fail it. False if none came."""
        context, proxy, party = self._context, self._proxy, device.name
        if kind == "upgrade":
            return bool(await context.until(lambda: proxy.upgrades_to_refuse <= left, seconds=seconds))
        if not await context.until(lambda: self._proxy.is_connecting(device.name), seconds=seconds):
            return False
        if kind == "session":
            for connection in proxy.connections_of(party):
                if request := connection.session_request:
                    connection.session_request = None
                    connection.inject(
                        to_json({"jsonrpc": "2.0", "id": request.view["id"], "error": _UNAVAILABLE})
                    )
            proxy.forget_attempts(party)
            return True
        if kind == "flapping":
            proxy.restore(party)
            await context.until(lambda: proxy.is_online(party))
            await context.until(proxy.flush(party))
        proxy.cut_off(party)
        return True

    @runner(expire=ExpireStep)
    async def expire(self, context: CaseContext, step: ExpireStep) -> None:
        """From now on, each token that the server has granted so far is spoilt on its way back."""
        await context.server.settle()
        granted = {
            token
            for frame in context.tap.frames
            if frame.name.startswith("auth.")
            for name in ("token", *_TOKENS)
            if (token := text_at(frame.view, "result", name))
        }
        method, path = _TOKENS[step.token]

        def is_old(frame: Frame) -> bool:
            return text_at(frame.view, *path) in granted

        def spoil(frame: Frame) -> Frame:
            return rewritten(frame, {".".join(path): "expired"})

        # A refresh that the proxy cannot attribute belongs to no party.
        for party in {step.party, ""}:
            context.tap.rules.append(Rule("rewritten", (party, "request", method), is_old, math.inf, spoil))
