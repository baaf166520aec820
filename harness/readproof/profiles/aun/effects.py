"""Trying a hook on users of our own, to see whether it has its effect.

A hook is accused only if the wire shows the server going on as before. Whatever else goes wrong raises
`ProbeError` and proves nothing, so that a server's bug is left for the cases to find.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from readproof.deployments.reading import RESET
from readproof.profiles.aun.probe import (
    DEVICE_ID,
    DIRECTIONS,
    SCOPES,
    Conversation,
    Probe,
    ProbeError,
    User,
    fresh_name,
    within,
)
from readproof.values import Json, JsonObject, to_json

_RETRY_SECONDS = 0.1
_JUMP = 10**6

_STOPPED: dict[str, tuple[Callable[[Conversation], Awaitable[Json]], str]] = {
    "cut_link": (Conversation.deliver, "a message crosses between the domains"),
    "hold_writes": (Conversation.report, "a report is stored"),
    "fail_writes": (Conversation.report, "a report is stored"),
    "disable_read_state": (Conversation.report, "a report is accepted"),
    "fail_events": (Conversation.announce, "a report's event arrives"),
}
"""What each of these controls stops, until it is undone."""


class NoEffectError(Exception):
    def __init__(self, hook: str, evidence: str) -> None:
        super().__init__(f"its {hook} hook had no effect: {evidence}")


@dataclass
class Effects:
    probe: Probe
    domain: str
    run: Callable[[str, JsonObject], Awaitable[Json]]
    """Runs a hook."""
    hooks: Collection[str]
    quiet_seconds: float

    async def _hook(self, name: str, **params: Json) -> Json:
        return await self.run(name, {"domain": self.domain, **params})

    async def check(self, control: str) -> tuple[str, ...]:
        """Try a control's hook. Returns the kinds of conversation that it has stopped."""
        if control in _STOPPED:
            return await self.check_stop(control, lambda: self._hook(control))
        trials = {
            "purge": (self._purge, SCOPES),
            "next_order": (self._next_order, SCOPES),
            "publish": (self._publish, SCOPES),
            "cursors": (self._cursors, SCOPES),
            "inline_payloads": (self._inline_payloads, SCOPES[:1]),
            "next_seq": (self._next_seq, SCOPES[:1]),
            "expire_tokens": (self._expire_tokens, SCOPES[:1]),
            "counters": (self._counters, SCOPES[:1]),
        }
        if control in trials:
            trial, scopes = trials[control]
            for scope in scopes:
                with suppress(ProbeError):
                    await trial(await self.probe.conversation(scope, self.domain))
        return ()

    async def check_restart(self, restart: Callable[[], Awaitable[Json]]) -> Json:
        """Run `restart`, and see that it drops a device."""
        try:
            witness = await self.probe.user(self.domain)
        except ProbeError:
            return await restart()
        result = await restart()
        if await self._stays_connected(witness):
            raise NoEffectError("restart", f"a device of {self.domain} is still connected")
        return result

    async def _stays_connected(self, user: User) -> bool:
        deadline = time.monotonic() + self.probe.seconds
        with suppress(ProbeError):
            while time.monotonic() < deadline:  # A server may take a while to shut down.
                await user.call("meta.ping")
                await asyncio.sleep(_RETRY_SECONDS)
            return True
        return False

    async def check_stop(self, control: str, apply: Callable[[], Awaitable[Json]]) -> tuple[str, ...]:
        """Run `apply`, and see that it stops what worked. Returns the kinds of conversation that did."""
        action, success = _STOPPED[control]
        working: dict[str, Conversation] = {}
        began = time.monotonic()

        async def prepare(kind: str) -> None:
            with suppress(ProbeError):
                await action(conversation := await self.probe.conversation(kind, self.domain))
                working[kind] = conversation

        async def attempt(conversation: Conversation, seconds: float) -> Json:
            with suppress(ProbeError):
                async with within(seconds):
                    return await action(conversation)
            return None

        await asyncio.gather(*map(prepare, DIRECTIONS if control == "cut_link" else SCOPES))
        patience = self.quiet_seconds + time.monotonic() - began
        await apply()
        results = await asyncio.gather(*(attempt(each, patience) for each in working.values()))
        for (kind, conversation), result in zip(working.items(), results, strict=True):
            if result and (
                not control.endswith("_writes") or await self._is_stored(control, conversation, result)
            ):
                raise NoEffectError(control, f"{success} as before ({kind})")
        return tuple(working)

    async def _is_stored(self, control: str, conversation: Conversation, topic: str) -> bool:
        """Whether a confirmed report survives a crash. If it does not, the server is at fault."""
        with suppress(ProbeError):
            if not await conversation.state(topic):
                return False
            if "restart" not in self.hooks:
                evidence = (
                    "a report is confirmed as before. Or else the server confirms what it has not stored"
                )
                raise NoEffectError(control, f"{evidence}, which a restart hook would show")
            await self._hook("restart")
            await conversation.reader.connect()
            return bool(await conversation.state(topic))
        return False

    async def check_undone(self, control: str, hook: str, kinds: Collection[str]) -> None:
        """See that some of what `control` stopped works again. The rest is for the cases to judge."""
        action, success = _STOPPED[control]
        conversations: dict[str, Conversation] = {}
        deadline = time.monotonic() + self.probe.seconds
        while time.monotonic() < deadline:
            for kind in kinds:
                with suppress(ProbeError):
                    if kind not in conversations:
                        conversations[kind] = await self.probe.conversation(kind, self.domain)
                    await action(conversations[kind])
                    return
            await asyncio.sleep(_RETRY_SECONDS)
        raise NoEffectError(
            hook, f"{success} before {control}, but not since. Or else the server cannot recover"
        )

    async def _purge(self, conversation: Conversation) -> None:
        message_id = (await conversation.deliver()).get("message_id", "")
        topic = await conversation.report(message_id)
        await self._hook("purge", message_id=message_id)
        page = await conversation.reader.call(f"{conversation.service}.pull", **conversation.source)
        status = (await conversation.state(topic)).get("mapping_status")
        if message_id in to_json(page.get("messages")) and status != "unresolved":
            raise NoEffectError("purge", f"{conversation.service}.pull still returns the message")

    async def _next_order(self, conversation: Conversation) -> None:
        wanted = 2 * await _new_order(conversation) + _JUMP
        await self._hook("next_order", order=wanted, **_group_param(conversation))
        if (order := await _new_order(conversation)) < wanted * 3 // 4:
            raise NoEffectError("next_order", f"asked for {wanted}, the next message got {order}")
        await self._hook(RESET)
        if not conversation.group:
            afterwards = await self.probe.conversation("p2p", self.domain)
            if await _new_order(afterwards) > wanted:
                raise NoEffectError(RESET, "orders go on from the one that next_order set")

    async def _next_seq(self, conversation: Conversation) -> None:
        wanted = 2 * _number(await conversation.deliver(), "seq") + _JUMP
        await self._hook("next_seq", device=conversation.reader.device, seq=wanted)
        if (seq := _number(await conversation.deliver(), "seq")) < wanted * 3 // 4:
            raise NoEffectError("next_seq", f"asked for {wanted}, the next delivery got {seq}")

    async def _publish(self, conversation: Conversation) -> None:
        real, name, service = await conversation.announce(), fresh_name(), conversation.service
        order = _number(real, "last_read_order") + 1
        change = real | {"topic_key": name, "last_read_message_id": name, "last_read_order": order}
        await self._hook("publish", source=service, event=f"{service}.read_changed", params=change)
        try:
            await conversation.reader.event(name)
        except ProbeError:
            await conversation.announce()
            raise NoEffectError(
                "publish", f"its {service}.read_changed never came, though a report's did"
            ) from None

    async def _cursors(self, conversation: Conversation) -> None:
        reader, seq = conversation.reader, _number(await conversation.deliver(), "seq")
        asked = {"device": reader.device} | _group_param(conversation)
        await reader.call(f"{conversation.service}.pull", **conversation.source)
        before = await self._hook("cursors", **asked)
        position = {"device_id": DEVICE_ID, "msg_seq": seq} if conversation.group else {"seq": seq}
        await reader.call(f"{conversation.service}.ack", **conversation.source, **position)
        await asyncio.sleep(self.quiet_seconds)
        if await self._hook("cursors", **asked) == before and str(seq) not in to_json(before):
            raise NoEffectError("cursors", f"it prints the same after a {conversation.service}.ack")

    async def _inline_payloads(self, conversation: Conversation) -> None:
        await conversation.reader.connect(inline_realtime_payload_v1=True)
        await self._hook("inline_payloads")
        sent = await conversation.send(text := fresh_name())
        await conversation.reader.event(sent["message_id"])
        try:
            await conversation.reader.event(text)
        except ProbeError:
            raise NoEffectError("inline_payloads", "a notice comes without its payload") from None

    async def _expire_tokens(self, conversation: Conversation) -> None:
        user = conversation.reader
        await self._hook("expire_tokens", user=user.aid)
        await user.connect(user.token)
        raise NoEffectError("expire_tokens", "the user's access token is still accepted")

    async def _counters(self, conversation: Conversation) -> None:
        before = await self._hook("counters")
        await conversation.report()
        if (after := await self._hook("counters")) == before:
            raise NoEffectError("counters", "it prints the same after a report")
        await self._hook(RESET)
        if await self._hook("counters") == after:
            raise NoEffectError(RESET, "the counters are as they were")


async def _new_order(conversation: Conversation) -> int:
    """Send a message, and return the order that it got."""
    if conversation.group:
        return _number(await conversation.send(), "seq")
    state = await conversation.state(await conversation.report())
    if state.get("last_read_order") == state.get("current_device_seq"):  # It may be no order at all.
        raise ProbeError
    return _number(state, "last_read_order")


def _group_param(conversation: Conversation) -> JsonObject:
    return {"group": conversation.group["group_id"]} if conversation.group else {}


def _number(holder: JsonObject, name: str) -> int:
    if not isinstance(value := holder.get(name), int) or value <= 0:
        raise ProbeError
    return value
