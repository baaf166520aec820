"""Small fixtures of our own, in the form of Arkret's. No expected value comes from the samples' code."""

import base64
import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

EARLY, LATE = "019b76daa800-0009-ffffffff", "019b76daa801-0000-00000001"
REALM = {"kind": "realm", "realm_id": "ak:realm:AQ" + "R" * 42}
INBOX_KEY = "ak.notifications.inbox.ak:notification_projection:AQ" + "N" * 42
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def digest(text):
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def derived_id(kind, text):
    return f"ak:{kind}:" + base64url(b"\x01" + hashlib.sha256(text.encode()).digest())


def actor(name):
    account = {"principal_id": f"ak:did_core:web:{name}.test", "station_id": "ak:did_core:web:station.test"}
    return {"kind": "account", "account_id": account}


def device(number):
    return f"ak:device:019b76da-a800-7000-8000-{number:012}"


def suite(name, **sections):
    return {"runner": {"entrypoint": f"ak.suite.{name}.v1"}, **sections}


def merge():
    def vector(name, relation, winner):
        return {
            "name": name,
            "a": {"device_id": device(1), "event_id": derived_id("event", "a"), "hlc": EARLY},
            "b": {"device_id": device(2), "event_id": derived_id("event", "b"), "hlc": LATE},
            "causal_relation": relation,
            "expected_winner": winner,
            "expected_provisional": winner == "current",
            "verify_both_delivery_orders": True,
            "verify_idempotent": True,
        }

    shared = {
        "schema": "ak.schema.read_cursor.v1",
        "actor_id": actor("alice"),
        "realm_id": REALM["realm_id"],
        "read_scope": {"kind": "realm"},
    }
    cases = [
        vector("further_wins", "a_dominates_b", "a"),
        vector("later_clock_wins", "concurrent", "b"),
        vector("provisional", "undecidable", "current"),
    ]
    return suite("read_cursor.multi_device_merge", shared=shared, cases=cases)


def policy():
    people = {"viewer": actor("alice"), "target_author": actor("bob")}
    facts = {
        **people,
        **{f"{part}scope_ref": REALM for part in ("", "signal_", "target_", "basis_")},
        **dict.fromkeys(("basis_verified", "complete", "scope_authorized", "target_verified"), True),
        **dict.fromkeys(
            ("viewer_member", "viewer_observer", "sender_preference", "display_preference"), True
        ),
        "current_status": "never_written",
        "policies": [],
    }
    payloads = {"plain": ({"visibility": "private"}, True), "old": ({"scope_overrides_allowed": True}, False)}
    reference = "payload.json#/$defs/read_receipt_policy_payload"
    writes = [{"disclosure": each} for each in ("optional", "disabled", "optional")]
    return suite(
        "read_receipt.scope_policy",
        schema_cases=[
            {"name": name, "schema_ref": reference, "instance": payload, "expected_valid": valid}
            for name, (payload, valid) in payloads.items()
        ],
        decision_cases=[
            {"name": name, "input": {**facts, "basis_verified": ok}, "expected": {"send": ok, "display": ok}}
            for name, ok in (("verified", True), ("unverified", False))
        ],
        update_cases=[
            {
                "name": "gone",
                "scope_ref": REALM,
                **people,
                "writes": writes,
                "expected_display": [True, False, False],
            }
        ],
    )


def sequence():
    restart = {"name": "restart", "used_before_crash": [1, 2, 3], "first_after_restart": 11}
    outcomes = ["accepted", "accepted", "signal_payload_sequence_stale"]
    numbers = [str(2**53), str(2**53 + 1), "5"]
    return suite(
        "signal.sequence_high_water",
        allocator={"block_size": 10, "initial_next_unreserved": 1, "reservation_cases": [restart]},
        receiver_cases=[
            {"name": "large", "arrivals": numbers, "expected": outcomes, "final_high_water": numbers[1]}
        ],
    )


def inbox():
    values = [
        {"id": name, "state": state, "updated_hlc": hlc, "origin_device_id": device(number)}
        for name, state, hlc, number in (
            ("low", "archived", EARLY, 2),
            ("high", "dismissed", EARLY, 3),
            ("new", "archived", LATE, 1),
        )
    ]
    states = [{"name": state, "state": state, "accepted": state != "read"} for state in ("archived", "read")]
    winners = {"newer_hlc_winner": "new", "equal_hlc_winner": "high"}
    cases = [
        {"name": "keys", "accepted_keys": [INBOX_KEY], "rejected_keys": ["ak.notifications.inbox.7"]},
        {"name": "states", "account_data_key": INBOX_KEY, "decrypted_plaintext_cases": states},
        {"name": "merge", "account_data_key": INBOX_KEY, "values": values, "expected": winners},
        {"name": "storage", "requests": []},
    ]
    return suite("account_data.private_view_inbox_binding", cases=cases)


def event():
    key = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    number = int.from_bytes(b"\xed\x01" + key.public_key().public_bytes_raw())
    method = "did:key:z" + "".join(BASE58[number // 58**place % 58] for place in reversed(range(47)))
    body = {"actor_id": actor("alice"), "created_at": "2026-01-01T00:00:00.000Z", "payload": {"body": "hi"}}
    text, header = canonical(body), base64url(b'{"alg":"Ed25519"}')
    proof = {"created_at": body["created_at"], "event_digest": digest(text), "verification_method": method}
    binding = canonical({"context": "ak.event_proof.v1", "actor_id": body["actor_id"], **proof})
    proof["jws"] = f"{header}..{base64url(key.sign(f'{header}.{base64url(binding.encode())}'.encode()))}"
    vector = {
        "name": "message",
        "digest_preimage_canonical_bytes_utf8": text,
        "derived_event_id": derived_id("event", text),
        "complete_wire_event": {**body, "event_id": derived_id("event", text), "producer_proof": proof},
    }
    return suite("encoding.content_bound_event_id", cases=[vector])


def encoding():
    vectors = [
        {
            "vector_id": "sorted",
            "kind": "canonical_json",
            "input": {"b": "é", "a": [2, 1]},
            "expected_canonical_bytes_utf8": '{"a":[2,1],"b":"é"}',
        },
        {
            "vector_id": "numbers",
            "kind": "canonical_json_reject",
            "rejected_inputs": [{"n": 1.0}, {"n": "-0"}],
        },
        {"vector_id": "text", "kind": "canonical_json_reject", "rejected_input_classes": ["duplicate keys"]},
        {"vector_id": "hlc", "kind": "ordering", "input": [LATE, EARLY], "expected_ascending": [EARLY, LATE]},
        {
            "vector_id": "overflow",
            "kind": "producer_constraint",
            "input": {
                "last_emitted_hlc": "019b76daa800-ffff-00000001",
                "observed_unix_ms_hex": "019b76daa800",
            },
        },
    ]
    return suite("encoding.core", vectors=vectors)


def digests():
    vector = {
        "name": "prefixed",
        "prefix_bytes_hex": b"test\n".hex(),
        "transcript": {"z": 1, "a": 2},
        "canonical_transcript_utf8": '{"a":2,"z":1}',
        "expected_digest": digest('test\n{"a":2,"z":1}'),
    }
    return {"suite": "canonical_json_digest_known_answers", "cases": [vector]}


def sync():
    def tail(name, position, expected):
        commits = [
            {"stream_position": 4, "commit_id": "ak:realm_commit:a", "previous_commit_ref": None},
            {
                "stream_position": position,
                "commit_id": "ak:realm_commit:b",
                "previous_commit_ref": "ak:realm_commit:a",
            },
        ]
        return {"name": name, "stream_ref": REALM, "commits": commits, "expected": expected}

    late_baseline = [{"stream_position": 8}, {"as_of_stream_position": 6}]
    return suite(
        "sync.client_account_stream",
        stream_tails=[tail("whole", 5, "accepted"), tail("gap", 6, "rejected")],
        checkpoint_ordering=[{"name": "late_baseline", "steps": late_baseline, "expected": "accepted"}],
        reconnect=[
            {"name": "expired", "server_outcome": "cursor_expired", "expected": "reset"},
            {"name": "stale", "server_outcome": "revision_stale", "expected": "resume"},
        ],
        delivery_cancellation=[{"name": "ack"}],
    )


def nonces():
    cases = [
        {
            "case": decision,
            "prior_binding": prior,
            "candidate_ciphertext_digest": digest("a"),
            "expected": {"decision": decision},
        }
        for decision, prior in (("accept", None), ("fold", digest("a")), ("reject", digest("b")))
    ]
    return suite("crypto.aead_nonce_replay", cases=cases)


def private():
    submit = {"operation_id": "ak.self.actor_private_events.command.submit.v1"}
    refused = {"decision": "reject", "rejected_as": "schema_violation"}
    variants = [
        {"name": "route", **submit, "event_kind": "ak.device.push_route", "expected": {"decision": "accept"}},
        {"name": "data", **submit, "event_kind": "ak.account_data.set", "expected": refused},
    ]
    write = {
        "name": "write",
        "schema_ref": "payload.json#/$defs/account_data_set_payload",
        "expect_valid": True,
        "instance": {"key": INBOX_KEY, "expected_server_revision": 2, "tombstone": True},
    }
    cases = [{"name": "kinds", "variants": variants}]
    return suite("actor_private_events.submit", cases=cases, schema_validation_cases=[write])


def chapter():
    source = {
        "realm_id": REALM["realm_id"],
        "source_event_id": derived_id("event", "a"),
        "notification_kind": "mention",
    }
    preimage = canonical({"recipient_account_id": actor("alice")["account_id"], **source})
    name = derived_id("notification_projection", f"ak.notification-projection.v1\n{preimage}")
    example = json.dumps({"id": name, "actor_id": actor("alice"), **source}, indent=2)
    return f"# Notifications\n\n```json\n{example}\n```\n"


def write_checkout(folder):
    """Lays the files out as a checkout of the spec does. Returns the fixtures' folder."""
    fixtures = folder / "spec/v1/artifacts/fixtures"
    files = {
        fixtures / f"{make.__name__}.json": json.dumps(make(), indent=2)
        for make in (merge, policy, sequence, inbox, event, encoding, digests, sync, nonces, private)
    }
    for path, text in {**files, folder / "spec/v1/zh/discovery/read-receipts.md": chapter()}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return fixtures
