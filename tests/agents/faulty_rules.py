"""The Python sample's vector agent, with a seeded fault in the rules behind each function."""

import json
import runpy
import sys
from importlib import import_module
from pathlib import Path

SAMPLE = Path(__file__).parents[2] / "agents" / "python"
sys.path.insert(0, str(SAMPLE))

from arkret_client.rules import (  # noqa: E402
    cursor_merge,
    encoding,
    hlc,
    ids,
    inbox,
    policy,
    proofs,
    scope_policy,
    sequence,
    signals,
    sync,
)

decide, is_payload, notification_id = scope_policy.decide, policy.is_payload, ids.notification_id

cursor_merge.Position.beats = lambda self, other: self.hlc > other.hlc
policy.is_payload = lambda payload: is_payload(payload, "scope_overrides_allowed")
scope_policy.decide = lambda facts: decide({**facts, "basis_verified": True})
scope_policy.withdraw = lambda *_: None
sequence.Allocator.block_size = property(lambda _: 1, lambda *_: None)
sequence.STALE = sequence.ACCEPTED
inbox.is_key = lambda key: key.startswith(inbox.ENTRY_PREFIX)
inbox.STATES += ("read", "unread")
inbox.merge = lambda _, *values: max(values, key=lambda each: each["updated_hlc"])
ids.event_id = lambda event: encoding.digest_id("event", json.dumps(event, separators=(",", ":")).encode())
ids.notification_id = lambda **fields: notification_id(**{**fields, "notification_kind": "message"})
proofs.is_signed = signals.is_signed = lambda *_: True
encoding.canonical = lambda value: json.dumps(value, separators=(",", ":")).encode()
encoding.parse = json.loads
hlc.next_hlc = lambda last, _: f"{last[:13]}{int(last[13:17], 16) + 1:04x}{last[17:]}"
signals._with_length = lambda data: bytes([len(data)]) + data
signals.nonce = lambda counter: encoding.base64url((counter % 2**32).to_bytes(12))
sequence.Nonces.receive = lambda *_: "accept"
sync.is_continuous = sync.is_account_data_write = lambda *_, **__: True
sync.LOST_CURSOR += ("revision_stale",)
sync.PRIVATE_KINDS += ("ak.account_data.set",)
proof = signals.proof
signals.proof = lambda envelope, *signer: {**proof(envelope, *signer), "created_at": envelope["sent_at"]}
import_module("arkret_functions").FUNCTIONS["sync.merge"] = lambda arrivals: arrivals[-1]["stream_position"]

runpy.run_path(str(SAMPLE / "arkret_vectors_agent.py"), run_name="__main__")
