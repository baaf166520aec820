"""`readproof serve`, and what the references do with clients that misbehave."""

import contextlib
import json
import subprocess
import urllib.error
import urllib.request

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from support import COMMAND, case, readproof, write_cases


@contextlib.contextmanager
def serving(profile, lines):
    with subprocess.Popen(
        [*COMMAND, "serve", "--profile", profile], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield dict(server.stdout.readline().strip().split(": ", 1) for _ in range(lines))
        finally:
            server.terminate()
        assert server.wait() == 130


@pytest.fixture(scope="module")
def gateway():
    with serving("aun", 1) as facts:
        yield facts["one.test"]


@contextlib.contextmanager
def client(url):
    with connect(url, proxy=None, max_size=None) as socket:
        nonce = json.loads(socket.recv())["params"]["nonce"]
        yield lambda frame: (socket.send(frame), json.loads(socket.recv()))[1], nonce


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


BAD_FRAMES = {
    "not-json": "{",
    "a-list": "[]",
    "binary": b"\x00\xff",
    "nan": '{"id": 1, "method": "meta.ping", "params": {"a": NaN}}',
    "huge-integer": '{"id": ' + "9" * 10_000 + "}",
    "deep": '{"id": 1, "method": "meta.ping", "params": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}",
    "params-are-text": '{"id": 1, "method": "meta.ping", "params": "x"}',
    "lone-surrogate": '{"id": 1, "method": "auth.create_aid", "params": {"aid": "\\ud800"}}',
    "unauthenticated": request("message.read_state"),
    "made-up-token": request("auth.connect", nonce="n", auth={"token": "t"}, device={"id": "d"}),
    "made-up-certificate": request("auth.aid_login1", aid="alice.one.test", cert="x", client_nonce="n"),
}


@pytest.mark.parametrize("name", BAD_FRAMES)
def test_a_bad_frame_gets_an_error_and_the_connection_goes_on(gateway, name):
    with client(gateway) as (exchange, _):
        assert "error" in exchange(BAD_FRAMES[name])
        assert exchange(request("meta.ping"))["result"]["pong"]


def test_an_oversized_frame_ends_only_its_own_connection(gateway):
    with client(gateway) as (bystander, _), client(gateway) as (exchange, _):
        with pytest.raises(ConnectionClosed):
            exchange(request("meta.ping", filler="x" * 5 * 2**20))
        assert bystander(request("meta.ping"))["result"]["pong"]


def test_login_needs_the_certificates_own_key(gateway):
    from readproof.pki import Authority

    own, stranger = Authority().issue("own"), Authority().issue("stranger")
    with client(gateway) as (exchange, _):
        cert = exchange(request("auth.create_aid", aid="alice.one.test", public_key=own.public_key_der_b64))[
            "result"
        ]["cert"]
        for signer, outcome in ((stranger, "error"), (own, "result")):
            begun = exchange(request("auth.aid_login1", aid="alice.one.test", cert=cert, client_nonce="n"))[
                "result"
            ]
            proof = {"client_time": "1", "signature": signer.sign(f"{begun['nonce']}:1")}
            assert outcome in exchange(request("auth.aid_login2", aid="alice.one.test", **begun, **proof))


def test_the_station_answers_bad_requests_with_problems():
    with serving("arkret", 2) as facts:
        known = {"Authorization": f"DPoP {json.loads(facts['phone'])['access_token']}"}
        operation = {"Arkret-Operation": "ak.self.read_cursor.command.advance.v1"}
        for headers, body, code in [
            (known, b"{}", "operation_selector_required"),
            (operation, b"{}", "unauthenticated"),
            (known | operation, b"\xff{", "schema_violation"),
            (known | operation, b"[" * 100_000, "schema_violation"),
            (known | operation, b'{"advance_event": ' + b"[" * 900 + b"]" * 900 + b"}", "schema_violation"),
        ]:
            sent = urllib.request.Request(f"{facts['station.test']}/_arkret/self/read-cursors", body, headers)
            with pytest.raises(urllib.error.HTTPError) as refusal:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent)
            assert json.load(refusal.value)["type"].endswith(code)


def test_500_devices_reporting_at_once_end_at_the_furthest_positions(tmp_path):
    devices = [f"d{number}" for number in range(500)]
    steps = [{"as": "sender", "send": {"to": "alice"}, "id": f"m{number}"} for number in range(50)]
    steps.append({"control": "hold_writes"})
    for number, name in enumerate(devices):
        item = {"topic_key": f"t{number % 2}", "last_read_message_id": f"m{number * 7 % 50}"}
        steps.append({"as": name, "call": "message.read", "params": item, "pending": name})
    steps += [{"control": "release_writes"}, *({"await": name} for name in devices)]
    furthest = [
        {"topic_key": "t0", "last_read_message_id": "m48"},
        {"topic_key": "t1", "last_read_message_id": "m49"},
    ]
    steps += [
        {"as": name, "call": "message.read_state", "expect": {"states": {"$any_order": furthest}}}
        for name in devices
    ]
    crowd = case("crowd", *steps, agent="wire", devices={"sender": "bob", **dict.fromkeys(devices, "alice")})
    done = readproof(tmp_path, "run", write_cases(tmp_path / "crowd.yaml", crowd), "--agent", "python")
    assert done.statuses == {"crowd[wire]": "passed"}, done.output
