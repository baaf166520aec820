"""Arkret's objects as the model reads them."""

import base64
import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec

from readproof.values import Json, JsonObject, text_at

ADVANCE, SIGNAL = "read_cursor.command.advance", "signal.command.send"
WRITE, DELETE = "account_data.resource.replace", "account_data.resource.delete"
ACCOUNT_STREAM, SIGNAL_STREAM = "account.stream.subscribe", "signal.stream.subscribe"
PREIMAGE = "recipient_account_id", "realm_id", "source_event_id", "notification_kind"

Hlc = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{12}-[0-9a-f]{4}-[0-9a-f]{8}$")]
Read = TypeVar("Read")
Faults = Iterator[tuple[str, str]]
"""Each is a requirement and a problem."""
as_json = msgspec.to_builtins


class UnsureError(Exception):
    """The documents or the history leave the answer open, so nothing is judged."""


def read(value: Json, shape: type[Read]) -> Read | None:
    """None if the value has another shape."""
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError):
        return None


class Account(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    principal_id: str
    station_id: str


class Actor(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    account_id: Account
    kind: Literal["account"] = "account"


class Place(NamedTuple):
    """A Realm and a read scope, for which a user has one cursor."""

    realm: str
    kind: str
    ref: str
    track: str


class ReadScope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: str
    container_ref: str = ""
    object_ref: str = ""
    track_name: str = ""
    track_scope: str = ""


class Placed(msgspec.Struct, frozen=True):
    realm_id: str
    read_scope: ReadScope

    @property
    def place(self) -> Place:
        scope = self.read_scope
        return Place(self.realm_id, scope.kind, scope.container_ref or scope.object_ref, scope.track_name)


class Position(msgspec.Struct, frozen=True):
    event_id: str
    hlc: Hlc


class Cursor(Placed, frozen=True):
    actor_id: Actor
    device_id: str
    position: Position
    updated_at: str = ""


class Receipt(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["ak.receipt.read"]
    payload_sequence: Annotated[str, msgspec.Meta(pattern="^(0|[1-9][0-9]{0,19})$")]
    actor_id: Actor
    read_scope: ReadScope
    event_id: str
    hlc: Hlc = ""


class ScopeRef(msgspec.Struct, frozen=True):
    realm_id: str
    circle_id: str = ""

    @property
    def stream(self) -> str:
        return self.circle_id or self.realm_id


class Envelope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    realm_id: str
    scope_ref: ScopeRef
    sender_actor_id: Actor
    sender_device_id: str
    authority_commit_id: str
    signal_class: str
    sent_at: str
    expires_at: str
    encrypted_payload: JsonObject
    proof: JsonObject
    parent_realm_authority_commit_id: str = ""


class Commit(msgspec.Struct, frozen=True):
    commit_id: str
    event_ref: str
    stream_ref: ScopeRef
    stream_position: int


class Row(msgspec.Struct, frozen=True):
    """A commit, with its event unless that is withheld."""

    commit: Commit
    event: JsonObject = {}


class Window(msgspec.Struct, frozen=True):
    stream_ref: ScopeRef
    next_position: int


class RealmEntry(msgspec.Struct, frozen=True):
    committed_events: list[Row] = []
    streams: list[Window] | None = None
    streams_limited: bool = False
    unread_notifications: dict[str, int] | None = None


class Delta(msgspec.Struct, frozen=True):
    realms: dict[str, RealmEntry] = {}
    realm_list_changes: JsonObject = {}
    to_device: JsonObject = {}
    account_data: JsonObject = {}
    notifications: JsonObject = {}


def cursor_in(request: JsonObject) -> Cursor | None:
    """The cursor of an advance, as the Station would hold it."""
    match request.get("params"):
        case {"advance_event": {"event": {"payload": dict(payload), "created_at": created_at}}}:
            return read(payload | {"updated_at": created_at}, Cursor)
    return None


def problem_in(response: JsonObject) -> str:
    return text_at(response, "error", "type").rpartition("/")[2]


def timestamp(ms: int) -> str:
    """Arkret's timestamps have one form, so they compare as text."""
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def retyped(name: str, kind: str) -> str:
    """The id of what an event made has that event's token."""
    return f"ak:{kind}:{name.rpartition(':')[2]}"


def notification_id(*fields: Json) -> str:
    """The fields are those of the preimage, in its order."""
    preimage = dict(zip(PREIMAGE, as_json(fields), strict=True))
    text = json.dumps(preimage, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(f"ak.notification-projection.v1\n{text}".encode()).digest()
    return "ak:notification_projection:" + base64.urlsafe_b64encode(b"\x01" + digest).decode()
