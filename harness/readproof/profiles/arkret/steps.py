"""The steps that the Arkret profile adds. Each builds a signed or sealed object, valid or not."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from msgspec import field
from msgspec.structs import replace

from readproof.catalogue.templates import without_absent
from readproof.engine.context import CaseContext
from readproof.engine.steps import calls, settling
from readproof.engine.steps.keys import DeviceName, Holds, Template, Value
from readproof.engine.steps.records import Outcome, Record, runner
from readproof.errors import CaseError
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.ciphers import SIGNAL_SUITE, seal_signal
from readproof.profiles.arkret.clients import (
    group_state_ref,
    let_sdk_catch_up,
    let_sdk_recover,
    let_sdks_catch_up,
)
from readproof.profiles.arkret.controls import Controls
from readproof.profiles.arkret.frames import KEY_PARAM, SIGNAL_STREAM
from readproof.profiles.arkret.keyring import Signer
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.reference.deltas import current, stream_row, to_device
from readproof.profiles.arkret.reference.devices import Caller
from readproof.profiles.arkret.reference.formats import encode, realm_ref, scope_id, timestamp
from readproof.profiles.arkret.reference.policies import INHERITED_POLICY, SCOPE_POLICY
from readproof.profiles.arkret.reference.signals import LONGEST_LIFE_MS, signal_frame
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Frame
from readproof.wire.tap import Rule

_TRAIT_OF_KIND = {INHERITED_POLICY: "inherited_policy", SCOPE_POLICY: "scope_policy"}


class ObjectStep(Outcome, frozen=True, kw_only=True):
    without = ("pending", "either")
    deliver_to: DeviceName = ""
    tamper: Value = None
    respell: tuple[str, str] | None = None
    """A piece of the request's text, and what to send in its place."""


class AdvanceStep(ObjectStep, frozen=True, kw_only=True):
    post: Value = field(name="advance")
    at: Value = None
    hlc: int | str | None = None
    changes: Value = field(name="with", default=None)


class ReceiptStep(ObjectStep, frozen=True, kw_only=True):
    post: Value = field(name="receipt")
    changes: Value = field(name="with", default=None)
    envelope: Value = None
    reseal: Value = None


class SubmitStep(ObjectStep, frozen=True, kw_only=True):
    kind: str = field(name="submit")
    within: Value = field(name="in")
    payload: Value


class StoreStep(ObjectStep, frozen=True, kw_only=True):
    key: str = field(name="store")
    value: Annotated[Template, Holds(type=["string", "object", "null"])]
    revision: int | str = 0
    changes: Value = field(name="with", default=None)


class InjectStep(Record, frozen=True, kw_only=True):
    kind: Literal["delta"] = field(name="inject")
    params: Value
    within: Value = field(name="in", default=None)


class ArkretSteps:
    def __init__(self, context: CaseContext, proxy: ArkretProxy, accounts: Accounts) -> None:
        self._proxy = proxy
        self._station = proxy.station
        self._store = proxy.station.store
        self._accounts = accounts
        self._controls = Controls(context, proxy, accounts)

    @runner(control=calls.ControlStep)
    async def control(self, context: CaseContext, step: calls.ControlStep) -> None:
        await calls.run_control(context, step, self._controls.apply)

    @runner(call=calls.CallStep)
    async def call(self, context: CaseContext, step: calls.CallStep) -> None:
        """Call the client once it has taken in all that it was sent, since most calls read its state."""
        if not (device := context.devices[step.party]).is_raw:
            await let_sdk_catch_up(context, device)
        if step.pending and not device.is_raw:
            # An SDK's calls are not named as its requests are, so a case waits for those with `frame`.
            method, params = context.value(step.method), calls.params_of(context, step.params)
            begun = calls.begin_call(context, device, method, params)
            context.calls[step.pending] = partial(calls.conclude, context, begun)
            await context.ping(device)
        else:
            await calls.call(context, step)

    @runner(settle=settling.SettleStep)
    async def settle(self, context: CaseContext, step: settling.SettleStep) -> None:
        """Only a heartbeat shows that a client has read its streams, and acknowledged what they held."""
        for device in context.devices.values():
            if not (device.is_raw or context.tap.is_obstructing(device.name)):
                await let_sdk_catch_up(context, device)
        await settling.settle(context, step)

    @runner(advance=AdvanceStep)
    async def advance(self, context: CaseContext, step: AdvanceStep) -> None:
        signer, post = self._signer(context, step), _post(context, step)
        hlc = self._accounts.next_serial() if step.hlc is None else step.hlc
        cursor = {
            "schema": "ak.schema.read_cursor.v1",
            "actor_id": signer.account.actor_id,
            "device_id": signer.device_id,
            **(context.value(step.at) or post["cursor"]),
            "position": {
                "event_id": post["event_id"],
                "hlc": f"{self._store.started + hlc:012x}-0000-00000000" if isinstance(hlc, int) else hlc,
            },
        }
        realm, payload = realm_ref(cursor["realm_id"]), _changed(context, cursor, step.changes)
        event = self._accounts.vouch(
            signer, signer.event("ak.read_cursor.advance", realm, payload, self._now())
        )
        marker, now = self._station.cursors.marker_of(event), self._store.now
        await self._send(
            context,
            step,
            "read_cursor.command.advance",
            {"advance_event": {"event": _changed(context, event, step.tamper)}},
            lambda recipient: _delta(to_device=to_device([marker], recipient, now)),
        )

    @runner(receipt=ReceiptStep)
    async def receipt(self, context: CaseContext, step: ReceiptStep) -> None:
        signer, post = self._signer(context, step), _post(context, step)
        receipt = {
            "kind": "ak.receipt.read",
            "payload_sequence": self._accounts.next_serial(),
            "actor_id": signer.account.actor_id,
            "read_scope": post["receipt"]["read_scope"],
            "event_id": post["event_id"],
        }
        receipt = _with_decimal(_changed(context, receipt, step.changes), "payload_sequence")
        scope_ref = _changed(context, post, step.envelope)["scope_ref"]
        envelope = _changed(context, self._outer_fields(signer, scope_ref), step.envelope)
        sealed = envelope["encrypted_payload"] = _with_decimal(envelope["encrypted_payload"], "epoch")
        secret = self._accounts.secret(scope_ref, sealed.get("epoch"))
        sealed["ciphertext"] = seal_signal(secret, envelope, receipt)
        signed = signer.signed(resealed := _changed(context, envelope, step.reseal))
        self._accounts.vouch(signer, signed, receipt if resealed == envelope else None)
        envelope = _changed(context, signed, step.tamper)
        await self._send(
            context,
            step,
            "signal.command.send",
            envelope,
            lambda recipient: signal_frame(envelope, signer.caller, recipient),
        )
        # The Station cannot see inside a Signal, so it relays a malformed receipt too.
        if (step.changes or step.envelope or step.reseal) and not (step.deliver_to or step.pending):
            for device in context.devices.values():
                await let_sdk_recover(context, self._proxy, device, SIGNAL_STREAM)
        if not step.pending:
            await let_sdks_catch_up(context)

    def _outer_fields(self, signer: Signer, scope_ref: JsonObject) -> JsonObject:
        head, realm_head = (
            self._store.scopes[name].commits[-1].id for name in (scope_id(scope_ref), scope_ref["realm_id"])
        )
        epoch = self._accounts.epoch(scope_ref)
        return {
            "realm_id": scope_ref["realm_id"],
            "scope_ref": scope_ref,
            "sender_actor_id": signer.account.actor_id,
            "sender_device_id": signer.device_id,
            "authority_commit_id": head,
            **({"parent_realm_authority_commit_id": realm_head} if "circle_id" in scope_ref else {}),
            "signal_class": "session",
            "sent_at": timestamp(now := self._store.now),
            "expires_at": timestamp(now + LONGEST_LIFE_MS["session"]),
            "encrypted_payload": {
                "scheme": "ak.signal_exporter_aead.v1",
                "key_ref": {"group_state_ref": group_state_ref(scope_ref, epoch)},
                "purpose": "ak.signal.v1",
                "aead_profile": SIGNAL_SUITE,
                "epoch": epoch,
                "nonce": encode(self._accounts.next_serial().to_bytes(12)),
            },
        }

    @runner(submit=SubmitStep)
    async def submit(self, context: CaseContext, step: SubmitStep) -> None:
        within, payload = context.value(step.within), context.value(step.payload)
        kind, scope = self._kind(context, step), self._store.scopes[scope_id(within["scope_ref"])]
        # The clock stands still, and a repeat of an earlier event would be taken for its retry.
        created_at = timestamp(self._store.now + len(scope.commits))
        signer = self._signer(context, step)
        event = self._accounts.vouch(signer, signer.event(kind, scope.ref, payload, created_at))
        sent = _changed(context, event, step.tamper)
        commit = self._store.next_commit(scope, event)
        entry = {"committed_events": [{**stream_row(commit), "event": sent}]}
        state = {} if step.tamper else {"current": current([commit], [commit])}
        delta = _delta(realms={event["realm_id"]: entry | state})
        await self._send(context, step, "events.command.submit", {"event": sent}, lambda _: delta)
        await let_sdks_catch_up(context)

    def _kind(self, context: CaseContext, step: SubmitStep) -> str:
        kind, in_force = str(context.value(step.kind)), self._station.policies.kind
        if kind in _TRAIT_OF_KIND and kind != in_force and step.refused is None and not step.deliver_to:
            remedy = f"add `requires: [{_TRAIT_OF_KIND[kind]}]`, or write `submit: receipt_policy`"
            raise CaseError(f"this run follows the other revision of the receipt policy; {remedy}")
        return in_force if kind == "receipt_policy" else kind

    @runner(store=StoreStep)
    async def store(self, context: CaseContext, step: StoreStep) -> None:
        signer, key, value = self._signer(context, step), context.value(step.key), context.value(step.value)
        payload = _changed(
            context, signer.data_payload(key, value, context.value(step.revision)), step.changes
        )
        event = signer.data_event(payload, self._now())
        event = _changed(
            context, self._accounts.vouch(signer, event, None if step.changes else value), step.tamper
        )
        await self._send(
            context,
            step,
            f"account_data.resource.{'delete' if value is None else 'replace'}",
            {KEY_PARAM: key, "set_event": {"event": event}},
            lambda _: _delta(account_data={"events": [event]}),
        )

    @runner(inject=InjectStep)
    async def inject(self, context: CaseContext, step: InjectStep) -> None:
        sections = calls.params_of(context, step.params)
        if within := context.value(step.within):
            sections = {"realms": {within["scope_ref"]["realm_id"]: sections}}
        await self._hand_over(context, step.party, _delta(**sections))

    async def _hand_over(self, context: CaseContext, party: str, message: JsonObject) -> None:
        operation = self._proxy.inject(party, message)
        await let_sdk_recover(context, self._proxy, context.devices[party], operation)

    async def _send(
        self,
        context: CaseContext,
        step: ObjectStep,
        operation: str,
        request: JsonObject,
        relayed: Callable[[Caller], JsonObject],
    ) -> None:
        """Sends it to the Station, or with `deliver_to` straight to a device, as a faulty relay would."""
        if step.deliver_to:
            recipient = self._accounts.signers[step.deliver_to].caller
            await self._hand_over(context, step.deliver_to, relayed(recipient))
            return
        if step.respell:
            context.tap.rules.append(_respelling(step.party, operation, request, *step.respell))
        await calls.follow(
            context, calls.begin_call(context, context.devices[step.party], operation, request), step
        )

    def _signer(self, context: CaseContext, step: ObjectStep) -> Signer:
        if not context.devices[step.party].is_raw:
            raise CaseError(f"{context.step.verb} is a step for a device with `agent: wire`")
        return self._accounts.signers[step.party]

    def _now(self) -> str:
        return timestamp(self._store.now)


def _post(context: CaseContext, step: AdvanceStep | ReceiptStep) -> JsonObject:
    post = context.value(step.post)
    if not isinstance(post, dict) or "event_id" not in post:
        raise CaseError(f"{context.step.verb} needs a saved post")
    return post


def _changed(context: CaseContext, value: JsonObject, changes: Template) -> JsonObject:
    changed: JsonObject = without_absent(_merged(value, context.pattern(changes or {})))
    return changed


def _with_decimal(value: JsonObject, name: str) -> JsonObject:
    """Turn a field's number into the decimal text that the wire has."""
    return {**value, name: str(value[name])} if type(value.get(name)) is int else value


def _respelling(party: str, operation: str, request: JsonObject, old: str, new: str) -> Rule:
    if old not in to_json(request):
        raise CaseError(f"respell does not find {old} in the request")

    def respelt(frame: Frame) -> Frame:
        return replace(frame, text=frame.text.replace(old, new, 1))

    return Rule("rewritten", (party, "request", operation), rewrite=respelt)


def _merged(value: Json, changes: Json) -> Json:
    """Apply changes key by key. An object with a `kind` is replaced whole."""
    if not isinstance(value, dict) or not isinstance(changes, dict):
        return changes
    return value | {
        key: part if isinstance(part, dict) and "kind" in part else _merged(value.get(key), part)
        for key, part in changes.items()
    }


def _delta(**sections: Json) -> JsonObject:
    return {"kind": "delta", "cursor": "ak:cursor:injected", **sections}
