"""The steps that the AUN profile adds: send, group, raw and inject."""

from typing import TYPE_CHECKING

from readproof.agents.protocol import Reply, Request
from readproof.catalogue.model import Step
from readproof.catalogue.templates import without_absent
from readproof.engine.barriers import servers_idle
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.matching import Matcher
from readproof.engine.profile import StepFunction
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import begin_call, conclude, follow, params_of
from readproof.profiles.aun.reference.rpc import domain_of, notification
from readproof.values import JsonObject, show, to_json

if TYPE_CHECKING:
    from readproof.profiles.aun.world import AunWorld


class AunSteps:
    def __init__(self, world: "AunWorld") -> None:
        self._world = world

    def functions(self) -> dict[str, StepFunction]:
        return {"send": self.send, "group": self.group, "raw": self.raw, "inject": self.inject}

    async def send(self, context: CaseContext, step: Step) -> None:
        device, sending = context.device(step), context.value({**step.fields["send"], **_options(step)})
        method, params = self._send_call(context, device, sending)
        if "order" in sending:
            addressee = params.get("group_id") or params["to"]
            order = {"order": sending["order"], "group": params.get("group_id", "")}
            await self._world.control(
                "next_order", {"domain": domain_of(addressee).partition(".")[0], **order}
            )
        call = begin_call(context, device, method, params)
        if "refused" in step.fields:
            await conclude(context, call)
            return
        result = await context.result(call)
        # Published servers nest a group message's fields; SDKs pass on either shape.
        sent = result.get("message", result) if isinstance(result, dict) else None
        if not isinstance(sent, dict) or not isinstance(sent.get("message_id"), str):
            context.fail(device, method, Mismatch("message_id", "expected the message's id", show(result)))
        if "save" in step.fields and "id" not in sending:
            context.label(sent["message_id"], f"${step.fields['save']}.id")
        context.save(step, {"id": sent["message_id"], **({"seq": sent["seq"]} if "seq" in sent else {})})
        await servers_idle(context)

    def _send_call(self, context: CaseContext, device: Device, sending: JsonObject) -> tuple[str, JsonObject]:
        params: JsonObject = {"payload": {"type": "text", "text": sending.get("text", "hello")}}
        if "id" in sending:
            params["message_id"] = sending["id"]
        if "group" in sending:
            method, params["group_id"] = "group.send", context.saved[sending["group"]]["id"]
        else:
            method, params["to"] = "message.send", self._world.aids[sending["to"]]
        if "device" in sending:
            params["to_device_id"] = context.devices[sending["device"]].device_id
        if not device.is_raw:
            return method, {**params, "encrypt": sending.get("encrypt", False)}
        return _as_ciphertext(method, params) if sending.get("encrypt") else (method, params)

    async def group(self, context: CaseContext, step: Step) -> None:
        device, label = context.device(step), step.fields["group"]
        name = self._world.fresh_name(label)
        domain = self._world.user(device.user)["domain"]
        created = await context.result(begin_call(context, device, "group.create", {"name": name}))
        group_id = f"{name}.{domain}"
        context.compare(device.name, "group.create", {"group": {"group_id": group_id}}, created, Matcher())
        for member in step.fields.get("members", ()):
            added = {"group_id": group_id, "aid": self._world.aids[member]}
            await context.result(begin_call(context, device, "group.add_member", added))
        context.saved[label] = {"id": group_id, "name": name, "domain": domain}

    async def raw(self, context: CaseContext, step: Step) -> None:
        device, method = context.device(step), context.value(step.fields["raw"])
        request = Request("call")

        def settle(response: JsonObject) -> None:
            error = {"kind": "sdk", **response["error"]} if "error" in response else None
            request.reply = Reply(0, response.get("result"), error)
            context.activity.notify()

        self._world.connection(device).call_behind_the_sdk(method, params_of(context, step), settle)
        await follow(context, Call(device, method, request, is_raw=True))

    async def inject(self, context: CaseContext, step: Step) -> None:
        device, name = context.device(step), context.value(step.fields["inject"])
        params = context.pattern(step.fields.get("params", {}))
        if name.endswith(".read_changed"):
            params = self._world.change_event(device, name, params)
        await servers_idle(context)
        self._world.connection(device).inject(to_json(notification(f"event/{name}", without_absent(params))))


def _options(send: Step) -> JsonObject:
    return {key: send.fields[key] for key in ("text", "encrypt", "id", "order") if key in send.fields}


def _as_ciphertext(method: str, params: JsonObject) -> tuple[str, JsonObject]:
    """The server never opens an envelope, so the raw client's need only look like one."""
    del params["payload"]
    if method == "group.send":
        return "group.v2.send", {
            **params,
            "envelope": {"type": "e2ee.group_encrypted", "ciphertext": "c2VhbGVk"},
        }
    if "to_device_id" in params:
        params["device_id"] = params.pop("to_device_id")
    return method, {**params, "payload": {"type": "e2ee.p2p_encrypted", "ciphertext": "c2VhbGVk"}}
