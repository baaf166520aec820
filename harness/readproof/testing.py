"""What the pytest fixture `readproof_gateway` gives a test. Tests import these only as types."""

import asyncio
import inspect
import itertools
from collections.abc import Generator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, Unpack

from readproof.runs.live_case import LiveCase

__all__ = ["Frames", "Gateway", "Identity", "Peer", "Rule"]


@dataclass(frozen=True)
class Identity:
    """A registered user's device, for the SDK under test. The SDK is to log in with this `device_id`."""

    name: str
    user: str
    aid: str
    device_id: str
    gateway_url: str
    root_ca_pem: str = field(repr=False)
    cert_pem: str = field(repr=False)
    public_key_der_b64: str = field(repr=False)
    private_key_pem: str = field(repr=False)


class Frames(TypedDict, total=False):
    """Which frames a rule meets: exactly one of the first three keys, and any of the others."""

    request: str
    response: str
    event: str
    where: Mapping[str, Any]
    """A pattern for the frame, with the operators of a case's `expect`."""
    nth: int
    times: int | Literal["all"]


class Rule:
    """`wait()`, or `await` in an async test, returns once the rule has met a frame."""

    def __init__(self, case: LiveCase, name: str) -> None:
        self._case, self._name = case, name

    def wait(self) -> None:
        _step(self._case, "fired", {"fired": self._name}).result()

    def __await__(self) -> Generator[Any, None, None]:
        yield from asyncio.wrap_future(_step(self._case, "fired", {"fired": self._name})).__await__()

    def release(self) -> None:
        """Ends the rule, and lets go of the frames that it holds."""
        _step(self._case, "release", {"release": self._name}).result()


@dataclass(frozen=True)
class Peer:
    """A connected device with no SDK, which sends what it is told. A refusal fails the test."""

    name: str
    user: str
    aid: str
    _case: LiveCase = field(repr=False)

    def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Returns the gateway's result."""
        return self._saved("call", {"call": method, "params": _literal(params or {})})

    def send(self, to: "Identity | Peer | str", text: str = "hello") -> str:
        """Sends to a device's user, or to the group with this id. Returns the message's id."""
        payload = {"type": "text", "text": text}
        if isinstance(to, str):
            return str(self.call("group.send", {"group_id": to, "payload": payload})["message"]["message_id"])
        return str(self.call("message.send", {"to": to.aid, "payload": payload})["message_id"])

    def create_group(self, name: str, *members: "Identity | Peer") -> str:
        """Returns the group's id."""
        fields = {"as": self.name, "group": name, "members": [each.user for each in members]}
        return str(_step(self._case, "group", fields).result()["id"])

    def event(self, name: str) -> Any:
        """Waits for the next event of this name, and returns its params."""
        return self._saved("event", {"event": name})

    def _saved(self, verb: str, fields: dict[str, Any]) -> Any:
        return _step(self._case, verb, {"as": self.name, **fields}, is_saved=True).result()


class Gateway:
    """A fresh AUN reference behind the proxy."""

    def __init__(self, case: LiveCase) -> None:
        self._case = case
        self._numbers = itertools.count(1)

    def identity(self, user: str, device: str = "") -> Identity:
        """A new device of the user, who is registered at the first mention. `device` names it in traces."""
        made = self._case.add_device(user, device, is_raw=False)
        return Identity(
            name=made["name"],
            user=user,
            device_id=made["device_id"],
            gateway_url=made["endpoint"]["gateway"],
            root_ca_pem=made["endpoint"]["root_ca_pem"],
            **made["identity"],
        )

    def peer(self, user: str, device: str = "") -> Peer:
        made = self._case.add_device(user, device, is_raw=True)
        return Peer(made["name"], user, made["aid"], self._case)

    def hold(self, device: Identity | Peer, **frames: Unpack[Frames]) -> Rule:
        return self._rule("hold", device, frames)

    def drop(self, device: Identity | Peer, **frames: Unpack[Frames]) -> Rule:
        return self._rule("drop", device, frames)

    def rewrite(self, device: Identity | Peer, changes: Mapping[str, Any], **frames: Unpack[Frames]) -> Rule:
        """`changes` are merged into the frame, as a case's `with` is."""
        return self._rule("rewrite", device, frames, {"with": _literal(changes, keeps_operators=True)})

    def _rule(
        self, verb: str, device: Identity | Peer, frames: Frames, more: Mapping[str, Any] | None = None
    ) -> Rule:
        selector, name = _literal(frames, keeps_operators=True), f"{verb}{next(self._numbers)}"
        fields = {"as": device.name, "times": selector.pop("times", 1), verb: selector, "name": name}
        _step(self._case, verb, {**fields, **(more or {})}).result()
        return Rule(self._case, name)


def _step(case: LiveCase, verb: str, fields: dict[str, Any], is_saved: bool = False) -> Future[Any]:
    """Starts a step, which reports give the line of the test's own call."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return case.step(verb, fields, frame.f_lineno if frame else 0, is_saved)


def _literal(value: Any, keeps_operators: bool = False) -> Any:
    """Escapes dollar signs, with which a case would refer to saved values."""
    if isinstance(value, Mapping):
        return {
            "$" * (key.startswith("$") and not keeps_operators) + key: _literal(item, keeps_operators)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_literal(item, keeps_operators) for item in value]
    return value.replace("$", "$$") if isinstance(value, str) else value
