"""Every frame of a full Arkret run against upstream's schemas, in the folder READPROOF_ARKRET_SCHEMAS."""

import json
import os
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest

from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.profiles import start_profile
from readproof.profiles.arkret.reference.policies import INHERITED_POLICY
from readproof.runs.scheduling.worker import Settings, Worker
from readproof.wire.tap import Tap

FOLDER = os.environ.get("READPROOF_ARKRET_SCHEMAS")
SAMPLES = ["python", "typescript"]
ACK = "device_messages.command.ack"
SCHEMAS = {
    ("request", "read_cursor.command.advance"): "read-cursor-operations#read_cursor_advance_request_body",
    ("response", "read_cursor.command.advance"): "read-cursor-operations#read_marker_response_body",
    ("response", "read_cursor.read.list"): "read-cursor-operations#read_cursor_list",
    ("request", "signal.command.send"): "signal-envelope",
    ("response", "signal.command.send"): "service-operation-dtos#SignalSubmitResponseBody",
    ("request", ACK): "service-operation-dtos#DeviceMessagesAcknowledgementRequestBody",
    ("response", ACK): "service-operation-dtos#DeviceMessagesAcknowledgementResponseBody",
    ("request", "events.command.submit"): "authority-commit-operations#self_submit_request_body",
    ("response", "events.command.submit"): "authority-commit-operations#self_submit_response_body",
    ("request", "account_data.resource.replace"): "account-data-operations#account_data_replace_request_body",
    ("request", "account_data.resource.delete"): "account-data-operations#account_data_delete_request_body",
    ("response", "account_data.resource.replace"): "account-data-operations#account_data_entry",
    ("response", "account_data.resource.get"): "account-data-operations#account_data_entry",
    ("response", "account_data.resource.delete"): "account-data-operations#account_data_delete_response_body",
    ("response", "account_data.read.list"): "account-data-operations#account_data_list",
    ("event", "delta"): "account-subscribe-frame",
    ("event", "catchup_complete"): "account-subscribe-frame",
    ("event", "signal"): "signal-stream-frame",
}

pytestmark = pytest.mark.skipif(not FOLDER, reason="READPROOF_ARKRET_SCHEMAS is not set")


@cache
def validator(name):
    def retrieve(uri):
        return json.loads(next(Path(FOLDER).rglob(uri.rpartition("/")[2])).read_bytes())

    file, _, part = name.partition("#")
    uri = f"https://arkret.org/v1/schemas/{file}.schema.json" + (f"#/$defs/{part}" if part else "")
    return jsonschema_rs.Draft202012Validator({"$ref": uri}, retriever=retrieve)


def objects_in(frame, is_from_sdk):
    """A raw client's request may be spoilt on purpose, so it counts only once the Station has accepted it."""
    view, name = frame.view, frame.name
    if frame.note in ("injected", "rewritten") or INHERITED_POLICY in repr(view):
        return  # Upstream has withdrawn the earlier policy's schema.
    if frame.kind == "event":
        yield SCHEMAS["event", name], view["params"]
    elif "details" in view.get("error", {}):
        yield "account-data-operations#account_data_cas_conflict_details", view["error"]["details"]
    elif "result" in view:
        yield SCHEMAS.get(("response", name)), view["result"]
    if frame.kind == "request" if is_from_sdk else "result" in view:
        yield SCHEMAS.get(("request", name)), view["params"]
        if name == "account_data.resource.replace":
            yield (
                "account-data-encrypted-value",
                view["params"]["set_event"]["event"]["payload"]["encrypted_payload"],
            )
        if name == "signal.command.send" and is_from_sdk:
            yield "read-receipt", view["plaintext"]


def test_every_frame_fits_upstreams_schema(monkeypatch):
    frames, record = [], Tap.record
    monkeypatch.setattr(Tap, "record", lambda self, frame: frames.append(frame) or record(self, frame))
    checked, wrong = Counter(), {}
    cases = [case for case in load_cases() if case.profile == "arkret"]
    launchers = {name: parse_spec(name).launcher for name in SAMPLES}
    with closing(Worker(launchers, start_profile, Settings())) as worker:
        for instance in (each for case in cases for each in instances_of(case, SAMPLES)):
            frames.clear()
            assert worker.run(instance).status in ("passed", "unsupported"), instance.id
            for frame in frames:
                for schema, value in objects_in(frame, instance.agents[frame.party] in SAMPLES):
                    checked[schema] += 1
                    if schema and not validator(schema).is_valid(value):
                        wrong.setdefault(
                            schema, f"{instance.id}: {next(validator(schema).iter_errors(value))}"
                        )
    print(*(f"{count:6} {schema or 'with no schema'}" for schema, count in checked.most_common()), sep="\n")
    assert wrong == {}
    assert checked.keys() >= {*SCHEMAS.values(), "read-receipt", "account-data-encrypted-value"}


@pytest.mark.parametrize("schema", ["account-subscribe-frame", "signal-stream-frame"])
def test_the_heartbeat_fits_both_streams_and_has_no_room_for_a_token(schema):
    assert validator(schema).is_valid({"kind": "heartbeat"})
    assert not validator(schema).is_valid({"kind": "heartbeat", "marker": "1"})
