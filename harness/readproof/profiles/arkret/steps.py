"""The steps that the Arkret profile adds. Each builds a signed or sealed object, and may spoil it."""

from typing import TYPE_CHECKING

from readproof.catalogue.model import Step
from readproof.catalogue.templates import without_absent
from readproof.engine.barriers import events_delivered
from readproof.engine.profile import CaseError, StepFunction
from readproof.engine.scene import Scene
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

    async def call(self, scene: Scene, step: Step) -> None:
        """Most calls read the client's own state, so it must first have taken in all that it was sent."""
        if not (device := scene.device(step)).is_raw:
            await events_delivered(scene, device)
        await calls.call(scene, step)

    async def advance(self, scene: Scene, step: Step) -> None:
        signer, post = self._signer(scene, step), _post(scene, step)
        hlc = step.fields["hlc"] if "hlc" in step.fields else self._world.next_serial()
        cursor = {
            "schema": "ak.schema.read_cursor.v1",
            "actor_id": signer.account.actor_id,
            "device_id": signer.device_id,
            **(scene.value(step.fields.get("at")) or post["cursor"]),
            "position": {
                "event_id": post["event_id"],
                "hlc": f"{START_MS + hlc:012x}-0000-00000000" if isinstance(hlc, int) else hlc,
            },
        }
        realm = {"kind": "realm", "realm_id": cursor["realm_id"]}
        event = signer.event("ak.read_cursor.advance", realm, _changed(scene, cursor, "with"), self._now())
        update = cursor_update(self._station.cursors.marker_of(event))
        request = {"advance_event": {"event": _changed(scene, event, "tamper")}}
        await self._send(
            scene, "read_cursor.command.advance", request, _delta(to_device={"messages": [update]})
        )

    async def receipt(self, scene: Scene, step: Step) -> None:
        signer, post = self._signer(scene, step), _post(scene, step)
        receipt = {
            "kind": "ak.receipt.read",
            "payload_sequence": self._world.next_serial(),
            "actor_id": signer.account.actor_id,
            "read_scope": post["receipt"]["read_scope"],
            "event_id": post["event_id"],
        }
        scope_ref = _changed(scene, post, "envelope")["scope_ref"]
        envelope = _changed(scene, self._outer_fields(signer, scope_ref), "envelope")
        key = self._world.scope_keys[scope_id(scope_ref)]
        envelope["encrypted_payload"] |= seal(key, _changed(scene, receipt, "with"), outer_header(envelope))
        envelope = _changed(scene, signer.signed(_changed(scene, envelope, "reseal")), "tamper")
        await self._send(scene, "signal.command.send", envelope, signal_frame(envelope))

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

    async def submit(self, scene: Scene, step: Step) -> None:
        kind, within, payload = (scene.value(step.fields[name]) for name in ("submit", "in", "payload"))
        event = self._signer(scene, step).event(kind, within["scope_ref"], payload, self._now())
        event = _changed(scene, event, "tamper")
        commit = Commit(event, len(self._station.realms.scopes[scope_id(event["scope_ref"])].commits))
        delta = _delta(realms={event["realm_id"]: {"commits": [commit.as_json()]}})
        await self._send(scene, "events.command.submit", {"event": event}, delta)
        await self._world.let_sdks_catch_up()

    async def store(self, scene: Scene, step: Step) -> None:
        key, value = scene.value(step.fields["store"]), scene.value(step.fields["value"])
        content = seal(self._signer(scene, step).account.data_key, value, key.encode())
        request = {"key": key, "expected_revision": step.fields.get("revision", 0), "content": content}
        await self._send(scene, "account_data.command.put", request, {})

    async def inject(self, scene: Scene, step: Step) -> None:
        self._world.gateway.inject(step.fields["as"], _delta(**calls.params_of(scene, step)))

    async def _send(self, scene: Scene, operation: str, request: JsonObject, relayed: JsonObject) -> None:
        """To the Station, or with `deliver_to` past it, as a late or a careless relay would."""
        if "deliver_to" in scene.step.fields:
            self._world.gateway.inject(scene.step.fields["deliver_to"], relayed)
        else:
            await calls.follow(scene, calls.begin_call(scene, scene.device(scene.step), operation, request))

    def _signer(self, scene: Scene, step: Step) -> Signer:
        if not scene.device(step).is_raw:
            raise CaseError(f"{step.verb} is a step for a device with `agent: wire`")
        return self._world.signers[step.fields["as"]]

    def _now(self) -> str:
        return timestamp(self._station.now)


def _post(scene: Scene, step: Step) -> JsonObject:
    post = scene.value(step.fields[step.verb])
    if not isinstance(post, dict) or "event_id" not in post:
        raise CaseError(f"{step.verb} needs a saved post")
    return post


def _changed(scene: Scene, value: JsonObject, option: str) -> JsonObject:
    changed: JsonObject = without_absent(_merged(value, scene.pattern(scene.step.fields.get(option, {}))))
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
