"""The steps that the Arkret profile adds. Each builds a signed or sealed object, and may spoil it."""

from typing import TYPE_CHECKING

from readproof.catalogue.model import Step
from readproof.catalogue.templates import without_absent
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.profile import CaseError, StepFunction
from readproof.engine.steps import calls
from readproof.profiles.arkret.controls import EPOCH
from readproof.profiles.arkret.keyring import Signer, outer_header, seal
from readproof.profiles.arkret.reference.formats import scope_id, timestamp
from readproof.profiles.arkret.reference.realms import Commit
from readproof.profiles.arkret.reference.signals import LONGEST_LIFE_MS, signal_frame
from readproof.profiles.arkret.reference.station import START_MS
from readproof.profiles.arkret.reference.sync import cursor_update
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.world import ArkretWorld


class ArkretSteps:
    def __init__(self, world: "ArkretWorld") -> None:
        self._world = world
        self._station = world.station

    def functions(self) -> dict[str, StepFunction]:
        return {
            name: getattr(self, name) for name in ("call", "advance", "receipt", "submit", "store", "inject")
        }

    async def call(self, context: CaseContext, step: Step) -> None:
        """Most calls read the client's own state, so it must first have taken in all that it was sent."""
        if not (device := context.device(step)).is_raw:
            await events_delivered(context, device)
        await calls.call(context, step)

    async def advance(self, context: CaseContext, step: Step) -> None:
        signer, post = self._signer(context, step), _post(context, step)
        hlc = step.fields["hlc"] if "hlc" in step.fields else self._world.next_serial()
        cursor = {
            "schema": "ak.schema.read_cursor.v1",
            "actor_id": signer.account.actor_id,
            "device_id": signer.device_id,
            **(context.value(step.fields.get("at")) or post["cursor"]),
            "position": {
                "event_id": post["event_id"],
                "hlc": f"{START_MS + hlc:012x}-0000-00000000" if isinstance(hlc, int) else hlc,
            },
        }
        realm = {"kind": "realm", "realm_id": cursor["realm_id"]}
        event = signer.event("ak.read_cursor.advance", realm, _changed(context, cursor, "with"), self._now())
        update = cursor_update(self._station.cursors.marker_of(event))
        request = {"advance_event": {"event": _changed(context, event, "tamper")}}
        await self._send(
            context, "read_cursor.command.advance", request, _delta(to_device={"messages": [update]})
        )

    async def receipt(self, context: CaseContext, step: Step) -> None:
        signer, post = self._signer(context, step), _post(context, step)
        receipt = {
            "kind": "ak.receipt.read",
            "payload_sequence": self._world.next_serial(),
            "actor_id": signer.account.actor_id,
            "read_scope": post["receipt"]["read_scope"],
            "event_id": post["event_id"],
        }
        scope_ref = _changed(context, post, "envelope")["scope_ref"]
        envelope = _changed(context, self._outer_fields(signer, scope_ref), "envelope")
        key = self._world.scope_keys[scope_id(scope_ref)]
        envelope["encrypted_payload"] |= seal(key, _changed(context, receipt, "with"), outer_header(envelope))
        envelope = _changed(context, signer.signed(_changed(context, envelope, "reseal")), "tamper")
        await self._send(context, "signal.command.send", envelope, signal_frame(envelope))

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

    async def submit(self, context: CaseContext, step: Step) -> None:
        kind, within, payload = (context.value(step.fields[name]) for name in ("submit", "in", "payload"))
        event = self._signer(context, step).event(kind, within["scope_ref"], payload, self._now())
        event = _changed(context, event, "tamper")
        commit = Commit(event, len(self._station.realms.scopes[scope_id(event["scope_ref"])].commits))
        delta = _delta(realms={event["realm_id"]: {"commits": [commit.as_json()]}})
        await self._send(context, "events.command.submit", {"event": event}, delta)
        await self._world.let_sdks_catch_up()

    async def store(self, context: CaseContext, step: Step) -> None:
        key, value = context.value(step.fields["store"]), context.value(step.fields["value"])
        content = seal(self._signer(context, step).account.data_key, value, key.encode())
        request = {"key": key, "expected_revision": step.fields.get("revision", 0), "content": content}
        await self._send(context, "account_data.command.put", request, {})

    async def inject(self, context: CaseContext, step: Step) -> None:
        self._world.gateway.inject(step.fields["as"], _delta(**calls.params_of(context, step)))

    async def _send(
        self, context: CaseContext, operation: str, request: JsonObject, relayed: JsonObject
    ) -> None:
        """To the Station, or with `deliver_to` past it, as a late or a careless relay would."""
        if "deliver_to" in context.step.fields:
            self._world.gateway.inject(context.step.fields["deliver_to"], relayed)
        else:
            await calls.follow(
                context, calls.begin_call(context, context.device(context.step), operation, request)
            )

    def _signer(self, context: CaseContext, step: Step) -> Signer:
        if not context.device(step).is_raw:
            raise CaseError(f"{step.verb} is a step for a device with `agent: wire`")
        return self._world.signers[step.fields["as"]]

    def _now(self) -> str:
        return timestamp(self._station.now)


def _post(context: CaseContext, step: Step) -> JsonObject:
    post = context.value(step.fields[step.verb])
    if not isinstance(post, dict) or "event_id" not in post:
        raise CaseError(f"{step.verb} needs a saved post")
    return post


def _changed(context: CaseContext, value: JsonObject, option: str) -> JsonObject:
    changed: JsonObject = without_absent(_merged(value, context.pattern(context.step.fields.get(option, {}))))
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
