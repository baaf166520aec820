"""The steps that the AUN profile adds: send, group, raw, inject, answer and its controls."""

import math
from typing import Annotated, ClassVar

from msgspec import Struct, field

from readproof.agents.protocol import Reply, Request
from readproof.catalogue.templates import without_absent
from readproof.engine.barriers import connection_regained
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import Controlled
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import ControlStep, begin_call, follow, params_of, run_control
from readproof.engine.steps.keys import DeviceName, EventName, Holds, Label, Method, UserName, Value
from readproof.engine.steps.records import Outcome, Record, runner
from readproof.errors import CaseError
from readproof.profiles.aun.clock_tick import Pacing
from readproof.profiles.aun.proxy import AunProxy
from readproof.profiles.aun.reference.rpc import domain_of, notification
from readproof.profiles.aun.signing import signed
from readproof.profiles.aun.unread import topic_fields
from readproof.profiles.aun.users import Users
from readproof.values import Json, JsonObject, show, to_json
from readproof.wire.tap import Rule


class Addressee(Struct, frozen=True):
    constraint: ClassVar[JsonObject] = {
        "title": "either `to`, with or without `device`, or `group`",
        "oneOf": [{"required": ["to"]}, {"required": ["group"], "properties": {"device": False}}],
    }
    to: UserName = ""
    device: DeviceName = ""
    group: Annotated[str, Holds(uses="group")] = ""


class SendStep(Outcome, frozen=True, kw_only=True):
    without = ("expect", "level")
    addressee: Addressee = field(name="send")
    text: str = "hello"
    topic: Annotated[str, Holds(minLength=1)] = ""
    encrypt: Annotated[bool, Holds(needs="encryption", when=[True])] = False
    id: Value = None
    order: Annotated[int, Holds(minimum=1, maximum=2**63 - 1)] = 0


class GroupStep(Record, frozen=True, kw_only=True):
    name: Annotated[Label, Holds(defines=["group", "saved value"])] = field(name="group")
    members: tuple[UserName, ...] = ()


class RawStep(Outcome, frozen=True, kw_only=True):
    method: Method = field(name="raw")
    params: Value = field(default_factory=dict)


class InjectStep(Record, frozen=True, kw_only=True):
    event: EventName = field(name="inject")
    params: Value = field(default_factory=dict)


class AnswerStep(Record, frozen=True, kw_only=True):
    method: Method = field(name="answer")
    result: Value


class AunSteps:
    def __init__(self, context: CaseContext, proxy: AunProxy, users: Users) -> None:
        self._context = context
        self._proxy = proxy
        self._server = proxy.server
        self._users = users
        self._pacing = Pacing(context, proxy.server.clock_tick())

    @runner(send=SendStep)
    async def send(self, context: CaseContext, step: SendStep) -> None:
        device = context.devices[step.party]
        method, params = self._send_call(context, device, step)
        if step.order:
            group = {"group": params["group_id"]} if "group_id" in params else {}
            domain = domain_of(params.get("group_id") or params["to"])
            await self._control("next_order", {"domain": domain, "order": step.order, **group})
        elif "to" in params:
            await self._pacing.before_sending(params)
        call = begin_call(context, device, method, params)
        if step.refused is not None or step.pending or step.either:
            await follow(context, call, step)
            return
        result = await context.result(call)
        # Servers nest a group message's fields, and SDKs pass on either shape.
        sent = result.get("message", result) if isinstance(result, dict) else None
        if not isinstance(sent, dict) or not isinstance(sent.get("message_id"), str):
            context.fail(device, method, Mismatch("message_id", "expected the message's id", show(result)))
        if step.save and step.id is None:
            context.label(sent["message_id"], f"${step.save}.id")
        context.save(step.save, {"id": sent["message_id"], **({"seq": sent["seq"]} if "seq" in sent else {})})

    def _send_call(self, context: CaseContext, device: Device, step: SendStep) -> tuple[str, JsonObject]:
        params: JsonObject = {"payload": {"type": "text", "text": context.value(step.text)}}
        if step.id is not None:
            params["message_id"] = context.value(step.id)
        if step.addressee.group:
            method, params["group_id"] = "group.send", context.saved[step.addressee.group]["id"]
        else:
            method, params["to"] = "message.send", self._users.aids[step.addressee.to]
        if step.addressee.device:
            params["to_device_id"] = context.devices[step.addressee.device].device_id
        if step.topic:
            author, is_targeted = self._users.aids[device.user], bool(step.addressee.device)
            params["payload"] |= topic_fields(
                context.value(step.topic), params.get("group_id", ""), author, is_targeted
            )
        if not device.is_raw:
            return method, {**params, "encrypt": step.encrypt}
        return _as_ciphertext(method, params) if step.encrypt else (method, params)

    @runner(group=GroupStep)
    async def group(self, context: CaseContext, step: GroupStep) -> None:
        device, title = context.devices[step.party], self._users.fresh_name(step.name)
        created = await context.result(begin_call(context, device, "group.create", {"name": title}))
        match created:
            case {"group": {"group_id": str(group_id)} | {"group_aid": str(group_id)}} if "." in group_id:
                name, _, domain = group_id.partition(".")
            case _:
                mismatch = Mismatch("group.group_id", "expected the group's canonical id", show(created))
                context.fail(device, "group.create", mismatch)
        if name != title:
            context.label(group_id, f"{step.name}.{domain}")
        for member in step.members:
            added = {"group_id": group_id, "aid": self._users.aids[member]}
            await context.result(begin_call(context, device, "group.add_member", added))
        context.saved[step.name] = {
            "id": group_id,
            "id_in_capitals": group_id.upper(),
            "name": name,
            "domain": domain,
        }

    @runner(raw=RawStep)
    async def raw(self, context: CaseContext, step: RawStep) -> None:
        device, method = context.devices[step.party], context.value(step.method)
        request = Request("call")

        def answer(response: JsonObject) -> None:
            error = {"kind": "sdk", **response["error"]} if isinstance(response.get("error"), dict) else None
            request.reply = Reply(0, response.get("result"), error)
            context.activity.notify()

        credential = self._users.credentials.get(self._users.aids[device.user])
        params = signed(credential, method, params_of(context, step.params))
        await connection_regained(context, device)
        self._proxy.connection(device.name).call_behind_the_sdk(method, params, answer)
        await follow(context, Call(device, method, request, is_raw=True), step)

    @runner(inject=InjectStep)
    async def inject(self, context: CaseContext, step: InjectStep) -> None:
        name, params = context.value(step.event), context.pattern(step.params)
        if name.endswith(".read_changed"):
            params = self._proxy.change_event(step.party, name, params)
        await context.server.settle()
        await connection_regained(context, context.devices[step.party])
        event = notification(f"event/{name}", without_absent(params))
        self._proxy.connection(step.party).inject(to_json(event))

    @runner(answer=AnswerStep)
    async def answer(self, context: CaseContext, step: AnswerStep) -> None:
        channel, canned = (
            (step.party, "response", context.value(step.method)),
            {"result": context.value(step.result)},
        )
        rule = Rule(
            "rewritten", channel, times=math.inf, rewrite=lambda frame: self._proxy.rewritten(frame, canned)
        )
        context.tap.rules.insert(0, rule)  # A later answer replaces an earlier one.

    @runner(control=ControlStep)
    async def control(self, context: CaseContext, step: ControlStep) -> None:
        await run_control(context, step, self._apply)

    async def _apply(self, name: str, params: JsonObject) -> Json:
        """Carry out a control, with the server's own names in place of the case's."""
        devices, label = self._context.devices, params.get("domain", "one")
        if label not in self._server.domains:
            raise CaseError(f"no user of this case lives in the domain '{label}'")
        params = {**params, "domain": self._server.domains[label]}
        if device := devices.get(params.get("device", "")):
            params["device"] = {"aid": self._users.aids[device.user], "device_id": device.device_id}
        if "user" in params:
            params["user"] = self._users.aids[params["user"]]
        if name == "restart":  # The domain's devices then stay away, as after `do: drop`.
            for device in devices.values():
                if device.wants_connection and domain_of(self._users.aids[device.user]) == params["domain"]:
                    self._proxy.cut_off(device.name)
        return await self._control(name, params)

    async def _control(self, name: str, params: JsonObject) -> Json:
        entry = self._context.tap.add(Controlled(name, params))
        entry.result = await self._server.control(name, params)
        return entry.result


def _as_ciphertext(method: str, params: JsonObject) -> tuple[str, JsonObject]:
    """The call with a stand-in for its ciphertext. The reference never opens an envelope."""
    del params["payload"]
    if method == "group.send":
        return "group.v2.send", {
            **params,
            "envelope": {"type": "e2ee.group_encrypted", "ciphertext": "c2VhbGVk"},
        }
    if "to_device_id" in params:
        params["device_id"] = params.pop("to_device_id")
    return method, {**params, "payload": {"type": "e2ee.p2p_encrypted", "ciphertext": "c2VhbGVk"}}
