"""`readproof_gateway`, in our own tests and in a project's."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from readproof.agents.specs import parse_spec
from readproof.errors import CaseError
from readproof.runs.traces import read_trace
from support import ROOT, write

PROJECT = """
import asyncio, aiohttp

def test_malformed_frame(request):
    phone = request.getfixturevalue("readproof_gateway").identity("alice", "phone")

    async def main():
        async with aiohttp.ClientSession() as http, http.ws_connect(phone.gateway_url) as socket:
            await socket.receive()
            await socket.send_json(dict(jsonrpc="2.0", id=1, method="auth.connect", params={"auth": 7}))
            await socket.receive()

    asyncio.run(main())

def test_idle_rule(readproof_gateway):
    readproof_gateway.drop(readproof_gateway.identity("alice"), event="misspelt")

def test_own_failure(readproof_gateway):
    readproof_gateway.peer("bob").send(readproof_gateway.identity("alice"), "a needle")
    assert 1 == 2
"""


def test_values_stay_as_given_and_rules_meet_their_frames(readproof_gateway):
    gateway = readproof_gateway
    phone, laptop, bob = gateway.peer("alice"), gateway.peer("alice"), gateway.peer("bob")
    assert (phone.aid, phone.name) == (laptop.aid, "alice1")
    gateway.drop(laptop, event="message.read_changed", where={"params": {"topic_key": "$lost"}})
    gateway.rewrite(laptop, {"params": {"topic_key": "$other"}}, event="message.read_changed")
    held = gateway.hold(laptop, event="message.read_changed", where={"params": {"topic_key": "$$held"}})
    for topic in ("$lost", "changed", "$$held", "last"):
        phone.call("message.read", {"topic_key": topic, "last_read_message_id": bob.send(phone, "$5")})
    held.wait()
    held.release()
    assert [laptop.event("message.read_changed")["topic_key"] for _ in range(3)] == [
        "$other",
        "last",
        "$$held",
    ]


def test_a_slip_is_named_at_once(readproof_gateway):
    phone = readproof_gateway.identity("alice", "phone")
    assert "PRIVATE" not in repr(phone)
    with pytest.raises(CaseError, match="exactly one of request, response and event"):
        readproof_gateway.hold(phone)
    with pytest.raises(CaseError, match="'phone' is taken"):
        readproof_gateway.peer("bob", "phone")


def test_a_projects_tests_are_judged_and_fastaun_needs_no_adapter(tmp_path):
    (spec := parse_spec("fastaun")).prepare(print)
    (packages,) = spec.manifest.build_folder.glob("venv/[Ll]ib/**/site-packages")
    write(tmp_path / "conftest.py", f"import sys; sys.path.append({str(packages)!r})")
    write(tmp_path / "test_own.py", PROJECT)
    write(tmp_path / "test_fastaun.py", (ROOT / "examples/test_fastaun.py").read_text())
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not races", f"--basetemp={tmp_path / 'kept'}"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert "3 failed, 1 passed, 1 deselected" in output, output
    assert "phone, auth.connect request on the wire" in output
    assert "this drop never fired" in output
    ((folder, run),) = re.findall(r"view +file://(.*)/trace.html#run=(.*test_own_failure.*)", output)
    assert Path(folder, "trace.html").is_file()
    assert "a needle" in str(read_trace(Path(folder, run)).entries)


def test_the_plugin_imports_nothing_else_of_ours():
    script = "import sys, readproof.plugin; print(*(name for name in sys.modules if 'readproof' in name))"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"readproof",
        b"readproof.plugin",
    ]
