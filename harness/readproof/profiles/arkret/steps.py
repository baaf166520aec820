"""The steps that the Arkret profile adds. Each builds a signed or sealed object, and may spoil it."""

from msgspec import field

from readproof.catalogue.templates import without_absent
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.steps import calls
from readproof.engine.steps.records import Outcome, Record, StepRunner, Template, runner
from readproof.errors import CaseError
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.controls import EPOCH, Controls, let_sdks_catch_up
from readproof.profiles.arkret.keyring import Signer, outer_header, seal
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.reference.formats import scope_id, timestamp
from readproof.profiles.arkret.reference.realms import Commit
from readproof.profiles.arkret.reference.signals import LONGEST_LIFE_MS, signal_frame
from readproof.profiles.arkret.reference.station import START_MS
from readproof.profiles.arkret.reference.sync import cursor_update
from readproof.values import Json, JsonObject


class ObjectStep(Outcome, frozen=True, kw_only=True):
    deliver_to: str = ""
    tamper: Template = None


class AdvanceStep(ObjectStep, frozen=True, kw_only=True):
    post: Template = field(name="advance")
    at: Template = None
    hlc: int | str | None = None
    changes: Template = field(name="with", default=None)


class ReceiptStep(ObjectStep, frozen=True, kw_only=True):
    post: Template = field(name="receipt")
    changes: Template = field(name="with", default=None)
    envelope: Template = None
    reseal: Template = None


class SubmitStep(ObjectStep, frozen=True, kw_only=True):
    kind: Template = field(name="submit")
    within: Template = field(name="in")
    payload: Template


class StoreStep(ObjectStep, frozen=True, kw_only=True):
    key: Template = field(name="store")
    value: Template
    revision: int = 0


class InjectStep(Record, frozen=True, kw_only=True):
    params: Template = field(default_factory=dict)


class ArkretSteps:
    def __init__(self, context: CaseContext, proxy: ArkretProxy, accounts: Accounts) -> None:
        self._proxy = proxy
        self._station = proxy.station
        self._accounts = accounts
        self._controls = Controls(context, proxy.station, accounts)

    def runners(self) -> dict[str, StepRunner]:
        return {
            "call": runner(calls.CallStep, self.call),
            "advance": runner(AdvanceStep, self.advance),
            "receipt": runner(ReceiptStep, self.receipt),
            "submit": runner(SubmitStep, self.submit),
            "store": runner(StoreStep, self.store),
            "inject": runner(InjectStep, self.inject),
            "control": calls.control_runner(self._controls.apply),
        }

    async def call(self, context: CaseContext, step: calls.CallStep) -> None:
        """Most calls read the client's own state, so it must first have taken in all that it was sent."""
        if not (device := context.devices[step.party]).is_raw:
            await events_delivered(context, device)
        await calls.call(context, step)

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
                "hlc": f"{START_MS + hlc:012x}-0000-00000000" if isinstance(hlc, int) else hlc,
            },
        }
        realm = {"kind": "realm", "realm_id": cursor["realm_id"]}
        event = signer.event(
            "ak.read_cursor.advance", realm, _changed(context, cursor, step.changes), self._now()
        )
        update = cursor_update(self._station.cursors.marker_of(event))
        request = {"advance_event": {"event": _changed(context, event, step.tamper)}}
        await self._send(
            context, step, "read_cursor.command.advance", request, _delta(to_device={"messages": [update]})
        )

    async def receipt(self, context: CaseContext, step: ReceiptStep) -> None:
        signer, post = self._signer(context, step), _post(context, step)
        receipt = {
            "kind": "ak.receipt.read",
            "payload_sequence": self._accounts.next_serial(),
            "actor_id": signer.account.actor_id,
            "read_scope": post["receipt"]["read_scope"],
            "event_id": post["event_id"],
        }
        scope_ref = _changed(context, post, step.envelope)["scope_ref"]
        envelope = _changed(context, self._outer_fields(signer, scope_ref), step.envelope)
        key = self._accounts.scope_keys[scope_id(scope_ref)]
        envelope["encrypted_payload"] |= seal(
            key, _changed(context, receipt, step.changes), outer_header(envelope)
        )
        envelope = _changed(context, signer.signed(_changed(context, envelope, step.reseal)), step.tamper)
        await self._send(context, step, "signal.command.send", envelope, signal_frame(envelope))

    def _outer_fields(self, signer: Signer, scope_ref: JsonObject) -> JsonObject:
        return {
            "realm_id": scope_ref["realm_id"],
            "scope_ref": scope_ref,
            "sender_actor_id": signer.account.actor_id,
            "sender_device_id": signer.device_id,
            "commit_ref": self._station.realms.scopes[scope_id(scope_ref)].commits[-1].id,
            "signal_class": "session",
            "sent_at": self._now(),
            "expires_at": timestamp(self._station.now + LONGEST_LIFE_MS),
            "encrypted_payload": {
                "scheme": "ak.signal_exporter_aead.v1",
                "key_ref": {"group_state_ref": scope_id(scope_ref)},
                "purpose": "ak.signal.v1",
                "aead_profile": "A256GCM",
                "epoch": EPOCH,
            },
        }

    async def submit(self, context: CaseContext, step: SubmitStep) -> None:
        kind, within, payload = map(context.value, (step.kind, step.within, step.payload))
        event = self._signer(context, step).event(kind, within["scope_ref"], payload, self._now())
        event = _changed(context, event, step.tamper)
        commit = Commit(event, len(self._station.realms.scopes[scope_id(event["scope_ref"])].commits))
        delta = _delta(realms={event["realm_id"]: {"commits": [commit.as_json()]}})
        await self._send(context, step, "events.command.submit", {"event": event}, delta)
        await let_sdks_catch_up(context)

    async def store(self, context: CaseContext, step: StoreStep) -> None:
        key, value = context.value(step.key), context.value(step.value)
        content = seal(self._signer(context, step).account.data_key, value, key.encode())
        request = {"key": key, "expected_revision": step.revision, "content": content}
        await self._send(context, step, "account_data.command.put", request, {})

    async def inject(self, context: CaseContext, step: InjectStep) -> None:
        self._proxy.inject(step.party, _delta(**calls.params_of(context, step.params)))

    async def _send(
        self, context: CaseContext, step: ObjectStep, operation: str, request: JsonObject, relayed: JsonObject
    ) -> None:
        """To the Station, or with `deliver_to` past it, as a late or a careless relay would."""
        if step.deliver_to:
            self._proxy.inject(step.deliver_to, relayed)
        else:
            await calls.follow(
                context, calls.begin_call(context, context.devices[step.party], operation, request), step
            )

    def _signer(self, context: CaseContext, step: ObjectStep) -> Signer:
        if not context.devices[step.party].is_raw:
            raise CaseError(f"{context.step.verb} is a step for a device with `agent: wire`")
        return self._accounts.signers[step.party]

    def _now(self) -> str:
        return timestamp(self._station.now)


def _post(context: CaseContext, step: AdvanceStep | ReceiptStep) -> JsonObject:
    post = context.value(step.post)
    if not isinstance(post, dict) or "event_id" not in post:
        raise CaseError(f"{context.step.verb} needs a saved post")
    return post


def _changed(context: CaseContext, value: JsonObject, changes: Template) -> JsonObject:
    changed: JsonObject = without_absent(_merged(value, context.pattern(changes or {})))
    return changed


def _merged(value: Json, changes: Json) -> Json:
    """Objects are changed key by key, but one with a `kind` is given whole."""
    if not isinstance(value, dict) or not isinstance(changes, dict):
        return changes
    return value | {
        key: part if isinstance(part, dict) and "kind" in part else _merged(value.get(key), part)
        for key, part in changes.items()
    }


def _delta(**sections: Json) -> JsonObject:
    return {"kind": "delta", "cursor": "ak:cursor:injected", **sections}
