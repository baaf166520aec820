import gc
import json
import shutil
import subprocess
import sys
import types
from contextlib import closing

import pytest

from in_process import load, run
from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.errors import CaseError
from readproof.profiles import start_profile
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.ciphers import xchacha20_poly1305
from readproof.profiles.arkret.reference.formats import encode
from readproof.profiles.arkret.reference.signals import Signals
from readproof.profiles.arkret.reference.station import Station
from readproof.runs.scheduling.worker import Settings, Worker
from support import ROOT, readproof, write


def data_within(root):
    """All text and bytes that can be reached from an object, but not through code."""
    seen, waiting = set(), [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            yield item
        elif id(item) not in seen and not isinstance(item, type | types.FunctionType | types.ModuleType):
            seen.add(id(item))
            waiting += gc.get_referents(item)


def test_the_station_holds_no_key_and_nothing_of_a_receipts_plaintext(monkeypatch):
    made, stations, held = [], [], set()
    send, make, start = Signals.send, Accounts.__init__, Station.__init__

    def spy(self, caller, envelope):
        result = send(self, caller, envelope)
        held.update(data_within([stations[0], envelope]))
        return result

    monkeypatch.setattr(Signals, "send", spy)
    monkeypatch.setattr(Accounts, "__init__", lambda self, *given: made.append(self) or make(self, *given))
    monkeypatch.setattr(Station, "__init__", lambda self: stations.append(self) or start(self))
    (case,) = (each for each in load_cases() if each.id == "receipt-is-a-sealed-session-signal")
    with closing(Worker({"python": parse_spec("python").launcher}, start_profile, Settings())) as worker:
        assert worker.run(with_lineup(case, ("python",))).status == "passed"
    keys = [key for epochs in made[0].scope_keys.values() for key in epochs]
    assert keys
    assert "ak.signal.v1" in held
    assert held.isdisjoint([*keys, *map(encode, keys), "ak.receipt.read", "payload_sequence", "object_ref"])


def test_an_agent_built_for_the_old_shapes_gets_one_failure(tmp_path):
    agent = shutil.copytree(ROOT / "agents/python", tmp_path / "old")
    write(agent / "agent.py", (agent / "agent.py").read_text().replace('"arkret_wire_2",', ""))
    done = readproof(
        tmp_path, "run", "--profile", "arkret", "-m", "receipt or notification", "--agent", "./old"
    )
    (failed,) = (each for each in done.results.values() if each["status"] == "failed")
    assert "built for the old Arkret shapes" in failed["reason"]
    assert "docs/upgrading.md" in done.output


def test_a_case_with_the_first_releases_names_still_loads():
    load(
        "{as: phone, frame: {event: delta}, expect: {params: {to_device: {messages: []}}}}",
        "{as: phone, no_frame: {request: account_data.command.put}}",
        "{as: phone, frame: {request: signal.command.send}, expect: {params: {commit_ref: x}}}",
        profile="arkret",
    )


def test_a_case_that_submits_the_other_revisions_policy_is_told_so():
    steps = (
        "{control: realm, params: {members: [alice]}, save: team}",
        "{as: phone, submit: ak.scope.read_receipt_policy, in: $team, payload: {disclosure: disabled}}",
    )
    with pytest.raises(CaseError, match=r"requires: \[scope_policy\]"):
        run(*steps, profile="arkret", agent="wire")
    assert not run(*steps, profile="arkret", agent="wire", requires=["scope_policy"]).findings


def test_xchacha20_poly1305_gives_the_tag_of_its_drafts_example():
    """draft-irtf-cfrg-xchacha, appendix A.3.1."""
    cipher, nonce = xchacha20_poly1305(bytes(range(0x80, 0xA0)), bytes(range(0x40, 0x58)))
    text = b"Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, "
    sealed = cipher.encrypt(
        nonce, text + b"sunscreen would be it.", bytes.fromhex("50515253c0c1c2c3c4c5c6c7")
    )
    assert sealed[-16:].hex() == "c0875924c1c7987947deafd8780acf49"


STRICT = {
    '"\\u00e9"': True,
    '"e\\u0301"': False,
    '{"e\\u0301":1}': False,
    '"a\\ufeff"': False,
    "[" * 63 + '{"[":"{"}' + "]" * 63: True,
    "[" * 64 + "{}" + "]" * 64: False,
}
PYTHON_PARSE = """
import json, sys
from arkret_client.rules.encoding import EncodingError, parse
for text in json.load(sys.stdin):
    try: parse(text.encode()); print("true")
    except EncodingError: print("false")
"""
NODE_PARSE = """
const { parse } = await import("./arkret/rules/encoding.ts");
for (const text of JSON.parse((await import("node:fs")).readFileSync(0))) {
  try { parse(Buffer.from(text)); console.log("true"); } catch { console.log("false"); }
}
"""


@pytest.mark.parametrize(
    ("sample", "command"),
    [
        ("python", [sys.executable, "-c", PYTHON_PARSE]),
        ("typescript", ["node", "--input-type=module", "-e", NODE_PARSE]),
    ],
)
def test_the_samples_take_only_normal_text_and_64_levels(sample, command):
    answers = subprocess.check_output(
        command, cwd=ROOT / "agents" / sample, input=json.dumps([*STRICT]), text=True
    )
    assert [json.loads(each) for each in answers.split()] == [*STRICT.values()]


def test_a_post_that_clients_would_refuse_is_the_cases_mistake():
    steps = (
        "{control: realm, params: {members: [alice]}, save: team}",
        "{control: strand, params: {in: $team}, save: chat}",
        '{control: post, params: {in: $chat, by: alice, text: "e\\u0301"}}',
    )
    with pytest.raises(CaseError, match="not in NFC"):
        run(*steps, profile="arkret", agent="wire")


def test_only_an_exact_time_requires_a_virtual_clock():
    def requires(params, **more):
        return load(f"{{control: advance_clock, params: {params}}}", profile="arkret", **more).requires

    assert requires("{ms: 1}") == ("virtual_clock",)
    assert requires("{up_to_ms: 1}") == requires("{ms: 1}", agent="wire") == ()
