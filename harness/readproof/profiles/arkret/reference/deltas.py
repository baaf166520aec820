"""The sections of an account subscribe `delta`, as Arkret shapes them."""

import itertools
from collections.abc import Iterable, Sequence

from readproof.profiles.arkret.reference.devices import Caller
from readproof.profiles.arkret.reference.formats import STATION_ID, canonical, timestamp
from readproof.profiles.arkret.reference.policies import SCOPE_POLICY
from readproof.profiles.arkret.reference.store import Commit
from readproof.values import JsonObject

PAGE_SIZE = 100
"""No list in a frame may be longer."""
_MESSAGE_LIFE_MS = 24 * 3600 * 1000
_message_numbers = itertools.count(1)


def stream_row(commit: Commit, is_readable: bool = True) -> JsonObject:
    """A commit is sent even if its event may not be, so that the reader can see that the chain is whole."""
    shown = {"event": commit.event} if is_readable else {"event_disclosure": {"status": "withheld"}}
    return {"commit": commit.record, **shown}


def realm_entry(rows: Sequence[JsonObject], heads: Iterable[Commit], is_complete: bool = True) -> JsonObject:
    windows = [
        {
            "stream_ref": head.record["stream_ref"],
            "head_commit_ref": head.id,
            "next_position": head.position + 1,
            "limited": False,
            "window_limit": PAGE_SIZE,
            "complete": is_complete,
        }
        for head in sorted(heads, key=lambda head: canonical(head.record["stream_ref"]))
    ]
    return {"streams": windows, "committed_events": list(rows)}


def current(heads: Sequence[Commit], commits: Iterable[Commit]) -> JsonObject:
    """A Realm's state at these heads, as far as the commits changed it. Only receipt policies have rows."""
    rows = {
        commit.stream: {
            "selector": {"kind": "scope_read_receipt_policy", "scope_ref": commit.event["scope_ref"]},
            "source_stream_ref": commit.record["stream_ref"],
            "revision": _revision(commit),
            "value": commit.event["payload"],
        }
        for commit in commits
        if commit.event["kind"] == SCOPE_POLICY
    }
    return {
        "realm_id": heads[0].realm_id,
        "governance_generation": "0",
        "stream_heads": [{"stream_ref": head.record["stream_ref"], **_revision(head)} for head in heads],
        "entries": list(rows.values()),
    }


def realm_baseline(state: JsonObject, revision: int) -> JsonObject:
    """Says that a `current` has every row, so that a scope without one has never had a policy."""
    coverage = {name: state[name] for name in ("realm_id", "stream_heads")}
    return {
        "snapshot_cursor": f"ak:cursor:{revision}",
        "cut_revision": revision,
        "coverage": {**coverage, "complete_for_authorized_streams": True},
        "complete": True,
    }


def account_baseline(revision: int, is_complete: bool) -> JsonObject:
    channels = ["account_data_events", "notifications"]
    return {
        "snapshot_cursor": f"ak:cursor:{revision}",
        "channels": channels,
        "completed_channels": channels if is_complete else [],
    }


def _revision(commit: Commit) -> JsonObject:
    return {"commit_id": commit.id, "stream_position": commit.position}


def to_device(markers: Sequence[JsonObject], recipient: Caller, now: int) -> JsonObject:
    messages = [
        {
            "device_message_id": f"ak:device_message:01964137-0000-7000-8000-{next(_message_numbers):012}",
            "kind": "ak.read_cursor.update",
            "sender_id": STATION_ID,
            "recipient_account_id": recipient.actor_id["account_id"],
            "recipient_device_id": recipient.device_id,
            "sent_at": timestamp(now),
            "expires_at": timestamp(now + _MESSAGE_LIFE_MS),
            "content": {"schema": "ak.schema.read_cursor_update.v1", **marker},
        }
        for marker in markers
    ]
    deliveries = [{"delivery_kind": "device_message", "device_message": each} for each in messages]
    acknowledgement = {"acknowledgement_token": messages[-1]["device_message_id"]} if messages else {}
    return {"deliveries": deliveries, **acknowledgement}
