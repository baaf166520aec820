"""What was so in a history, whoever knew it: who is who, what was committed, and who signed what."""

from dataclasses import dataclass

import msgspec

from readproof.catalogue.model import WIRE
from readproof.engine.history import Controlled, History, Identified
from readproof.profiles.arkret.model.shapes import Account, Actor, Cursor, Place, Row, read, retyped
from readproof.values import Json, JsonObject, objects_at, text_at
from readproof.wire.frames import Entry, Frame


@dataclass(frozen=True, eq=False)
class Message:
    id: str
    stream: str
    position: int
    author: Account
    strand: str
    place: Place
    """Its thread, or else its Strand's track."""
    parent: "Message | None"
    mentions: list[Account | None]

    def kind_for(self, account: Account) -> str:
        if account in self.mentions:
            return "mention"
        return "reply" if self.parent and self.parent.author == account else "message"


class World:
    def __init__(self, history: History) -> None:
        self.history = history
        identities = {each.party: each.fields for each in history.entries if isinstance(each, Identified)}
        self.accounts = {p: msgspec.convert(f["actor_id"], Actor).account_id for p, f in identities.items()}
        self.device_ids: dict[str, str] = {party: fields["device_id"] for party, fields in identities.items()}
        self.rows: dict[str, Row] = {}
        """Every commit, by event id."""
        self.committed_by: dict[Entry, Row] = {}
        self.messages: dict[str, Message] = {}
        self.forged: set[str] = set()
        self.rewritten = {
            each.connection
            for each in history.entries
            if isinstance(each, Frame) and each.note == "rewritten"
        }
        """The connections on which the tap changed a frame."""
        self._signed: dict[str, JsonObject] = {}
        self._plaintexts: dict[str, Json] = {}
        for each in history.facts["signed"]:
            self._note(**each)
        is_forging = False
        for entry in history.entries:
            match entry:
                case Controlled(name="post", params=params):
                    is_forging = bool(params.get("forged"))
                case Controlled(name="commit", params=params):
                    self._commit(entry, params, is_forging and params["event"]["kind"] == "ak.message.create")
                case Frame(kind="response", name="events.command.submit"):
                    if text_at(view := sent(entry), "result", "status") == "committed":
                        self._commit(entry, view["params"] | view["result"], False)
                case Frame(kind="request") if history.devices[entry.party].agent != WIRE:
                    signed = signed_in(view := sent(entry))
                    self._note(self.device_ids.get(entry.party, ""), signed, view.get("plaintext"))

    def _note(self, by: str, object: JsonObject, plaintext: Json) -> None:
        self._signed[_signature(object)] = {"by": by, "object": object, "plaintext": plaintext}
        self._plaintexts[text_at(object, "payload", "encrypted_payload", "ciphertext")] = plaintext

    def _commit(self, entry: Entry, fields: JsonObject, is_forged: bool) -> None:
        if not (row := read(fields, Row)):
            return
        commit, event, name = row.commit, row.event, row.commit.event_ref
        self.rows[name] = self.committed_by[entry] = row
        if is_forged:
            self.forged.add(name)
        if not isinstance(entry, Controlled) or event["kind"] != "ak.message.create":
            return
        payload, realm = event["payload"], commit.stream_ref.realm_id
        place = Place(realm, "strand", payload["strand_id"], payload["track_name"])
        if parent := self.messages.get(retyped(text_at(payload, "reply_to_id"), "event")):
            place = parent.place if parent.parent else Place(realm, "thread", payload["reply_to_id"], "")
        mentions = [
            read(m.get("subject_account_id"), Account) for m in objects_at(payload["content"], "mentions")
        ]
        author = msgspec.convert(event["actor_id"], Actor).account_id
        at = commit.stream_ref.stream, commit.stream_position
        self.messages[name] = Message(name, *at, author, payload["strand_id"], place, parent, mentions)

    def signing(self, signed: Json) -> JsonObject:
        """`by` and `plaintext` of an event or an envelope. It is empty if the proof cannot verify."""
        found = self._signed.get(_signature(signed), {})
        return found if found.get("object") == signed else {}

    def is_signed_by(self, signed: Json, device_id: str, actor: Actor) -> bool:
        owners = {self.device_ids[party]: account for party, account in self.accounts.items()}
        return self.signing(signed).get("by") == device_id and owners.get(device_id) == actor.account_id

    def is_genuine(self, event: JsonObject) -> bool:
        row = self.rows.get(name := text_at(event, "event_id"))
        return bool(name not in self.forged and ((row and row.event == event) or self.signing(event)))

    def opened(self, sealed: Json) -> JsonObject | None:
        """An account data value. A deleted one is empty, and one that the history lacks is None."""
        value = self._plaintexts.get(text_at(sealed, "ciphertext")) if sealed else {}
        return value if isinstance(value, dict) else None

    def distance(self, event_id: str, other: str) -> int | None:
        """How far an event is past another. None unless both are on one stream."""
        if not (event_id in self.rows and other in self.rows):
            return None
        ours, theirs = self.rows[event_id].commit, self.rows[other].commit
        return ours.stream_position - theirs.stream_position if ours.stream_ref == theirs.stream_ref else None

    def covers(self, event_id: str, other: str) -> bool:
        """Whether a position is at or past an event of the same stream."""
        return (distance := self.distance(event_id, other)) is not None and distance >= 0

    def beats(self, cursor: Cursor, other: Cursor) -> bool:
        """Section 6.5: the position on one stream, then the HLC, then the device."""
        if distance := self.distance(cursor.position.event_id, other.position.event_id):
            return distance > 0
        return (cursor.position.hlc, cursor.device_id) > (other.position.hlc, other.device_id)

    def as_seen_by(self, party: str) -> list[Entry]:
        """A device's entries and all controls. A frame to it counts from when it arrived."""
        entries: list[tuple[int, int, Entry]] = []
        for each in self.history.entries:
            at = each.arrived if isinstance(each, Frame) and each.direction == "down" else each.index
            owner = (
                each.params.get("device", party)
                if isinstance(each, Controlled)
                else getattr(each, "party", "")
            )
            if owner == party and at is not None:
                entries.append((at, each.index, each))
        return [each for _, _, each in sorted(entries)]


def arrival(entry: Entry) -> int:
    return entry.arrived if isinstance(entry, Frame) and entry.arrived is not None else entry.index


def sent(frame: Frame) -> JsonObject:
    """The frame's view as its sender made it."""
    return frame.original or frame.view


def signed_in(request: JsonObject) -> JsonObject:
    """The event or the envelope that a request carries."""
    match request.get("params"):
        case {"advance_event": {"event": dict(event)}} | {"set_event": {"event": dict(event)}}:
            return event
        case dict(params):
            return params
    return {}


def _signature(signed: Json) -> str:
    return text_at(signed, "producer_proof", "jws") or text_at(signed, "proof", "jws")
