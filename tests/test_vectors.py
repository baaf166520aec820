"""`readproof vectors`, on fixtures of our own. READPROOF_ARKRET_FIXTURES names a folder of upstream's."""

import base64
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import arkret_vectors
from readproof.errors import ReadproofError
from readproof.files.schema import load_schema
from readproof.profiles.arkret.ciphers import open_signal
from readproof.profiles.arkret.vectors.loading import load_vectors
from support import ROOT, readproof, write

FAULTY = f"faulty={shlex.join([sys.executable, str(ROOT / 'tests/agents/faulty_rules.py')])}"
SAMPLES = ("--agent", "python", "--agent", "typescript")
NOT_RUN = {"merge.provisional", "inbox.storage", "sync.delivery_cancellation.ack", "private.cases.kinds"}
RECEIPTS = ("realm", "circle", "agent")
STAGES = ("aad", "key", "nonce", "plaintext", "seal", "proof", "open")
UPSTREAM = os.environ.get("READPROOF_ARKRET_FIXTURES")


@pytest.fixture
def fixtures(tmp_path):
    return arkret_vectors.write_checkout(tmp_path / "checkout")


def with_status(done, status):
    return {
        each["case"].removeprefix("vector:") for each in done.results.values() if each["status"] == status
    }


def test_the_samples_pass_a_checkout_and_what_cannot_run_is_named(tmp_path, fixtures):
    write(fixtures / "calendar.json", "{}")
    done = readproof(tmp_path, "vectors", "checkout", *SAMPLES)
    assert done.code == 0, done.output
    assert with_status(done, "unsupported") == {*NOT_RUN, "other.calendar"}
    assert len(with_status(done, "passed")) == 33 + len(RECEIPTS) * len(STAGES)
    assert "overruled: it expects a provisional winner" in done.output
    assert "  vector:merge.provisional\n" in done.output
    assert "vector:event.message.proof" in (tmp_path / "reports/report.html").read_text("utf-8")


def test_a_seeded_fault_fails_each_family_until_it_is_known(tmp_path, fixtures):
    command = ("vectors", "checkout", "--agent", FAULTY)
    done = readproof(tmp_path, *command)
    assert done.code == 1, done.output
    assert with_status(done, "failed") == {
        *("merge.further_wins", "policy.schema.old", "policy.decision.unverified", "policy.update.gone"),
        *("sequence.reservation.restart", "sequence.receiver.large"),
        *("inbox.keys.inbox", "inbox.states.read", "inbox.merge"),
        *("event.message", "event.message.proof", "notification.example_1", "digest.prefixed"),
        *("encoding.sorted", "encoding.numbers.1", "encoding.numbers.2", "encoding.text.duplicate_keys"),
        *("encoding.overflow", "nonce.fold", "nonce.reject", "sync.stream_tails.gap", "sync.reconnect.stale"),
        *("private.cases.kinds.data", "private.schema_validation.write"),
        *("readproof.agent.key", "readproof.agent.seal", "readproof.agent.open", "readproof.circle.nonce"),
        *("readproof.realm.open", "sync.checkpoint_ordering.late_baseline"),
        *(f"readproof.{name}.{stage}" for name in RECEIPTS for stage in ("plaintext", "proof")),
    }
    assert "FAILED arkret/sdk/vector:encoding.overflow[" in done.output, "another function is another cause"
    rerun = next(line for line in done.output.splitlines() if "readproof vectors" in line)
    assert (
        len(with_status(readproof(tmp_path, *shlex.split(rerun.partition("readproof ")[2])), "failed")) == 1
    )

    readproof(tmp_path, *command, "--record-failures", "known.yaml")
    done = readproof(tmp_path, *command, "--known-failures", "known.yaml")
    assert (done.code, with_status(done, "failed")) == (0, set()), done.output


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_a_new_agent_needs_no_client(tmp_path, fixtures, language):
    readproof(tmp_path, "new-agent", "mine", "--language", language, "--vectors")
    done = readproof(tmp_path, "vectors", "checkout", "--agent", "./mine")
    assert (done.code, with_status(done, "unsupported")) == (0, NOT_RUN), done.output
    assert not [*(tmp_path / "mine").rglob("client.*")]


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_a_new_rust_agent_passes_until_its_aad_has_a_number_for_epoch(tmp_path, fixtures):
    cache = {"READPROOF_CACHE": str(tmp_path / "cache")}
    readproof(tmp_path, "new-agent", "mine", "--language", "rust", "--vectors")
    done = readproof(tmp_path, "vectors", "checkout", "--agent", "./mine", "--complete", env=cache)
    assert (done.code, with_status(done, "unsupported")) == (0, NOT_RUN), done.output

    rules = tmp_path / "mine/src/rules/signals.rs"
    line = '    canonical(&without(&header, &["encrypted_payload"'
    fault = (
        'let header = joined(&[header.clone(), json!({"epoch": text(&header["epoch"]).parse::<u64>()?})]);'
    )
    rules.write_text(rules.read_text().replace(line, fault + line))
    done = readproof(tmp_path, "vectors", "--agent", "./mine", env=cache)
    assert done.code == 1, done.output
    assert with_status(done, "failed") == {
        f"readproof.{name}.{stage}" for name in RECEIPTS for stage in ("aad", "seal", "open")
    }
    assert r'got "\",\"epoch\":3,\"expires' in done.output


def test_our_receipts_fit_the_wire_schema_and_open_in_the_harness():
    for each in json.loads((ROOT / "fixtures/arkret/sealed-receipts.json").read_bytes())["cases"]:
        envelope, receipt = each["envelope"], json.loads(each["plaintext"])
        assert not [*load_schema("arkret/wire", "plaintext:signal.command.send").violations(receipt)]
        if "sender_device_id" in envelope:  # The harness has no Agent senders.
            assert not [*load_schema("arkret/wire", "envelope").violations(envelope)]
            root = base64.urlsafe_b64decode(each["root"] + "=")
            assert open_signal(root, envelope) == each["plaintext"].encode()


def test_our_vectors_are_left_out_only_when_files_are_named(fixtures):
    def ours(*paths):
        return sum(each.case.id.startswith("vector:readproof.") for each in load_vectors(paths))

    assert ours() == ours(fixtures) == len(load_vectors([])) == len(RECEIPTS) * len(STAGES)
    assert ours(fixtures / "merge.json") == 0


@pytest.mark.parametrize(
    ("language", "file", "old", "new"),
    [
        ("python", "arkret_functions.py", "FUNCTIONS[function](**params)", 'params["no such key"]'),
        ("typescript", "arkret_functions.ts", "return call(params)", 'return JSON.parse("{")'),
    ],
)
def test_a_crash_in_a_new_agents_adapter_is_an_error(tmp_path, fixtures, language, file, old, new):
    readproof(tmp_path, "new-agent", "mine", "--language", language, "--vectors")
    adapter = tmp_path / "mine" / file
    adapter.write_text(adapter.read_text().replace(old, new))
    done = readproof(tmp_path, "vectors", fixtures / "merge.json", "--agent", "./mine")
    assert {"error", "failed"} & set(done.statuses.values()) == {"error"}, done.output


def test_an_agent_that_computes_nothing_does_not_pass(tmp_path, fixtures):
    readproof(tmp_path, "new-agent", "mine", "--language", "python")
    done = readproof(tmp_path, "vectors", fixtures / "merge.json", "--agent", "./mine")
    assert done.code == 1
    assert "no vector could be run with mine" in done.output


def test_a_bom_and_crlf_change_nothing(tmp_path, fixtures):
    def read():
        return [(each.case.id, each.case.line, each.vector) for each in load_vectors([tmp_path / "checkout"])]

    clean = read()
    for path in tmp_path.rglob("*.*"):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert read() == clean


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("merge", '"cases": [', '"cases": [,', "not valid JSON"),
        ("merge", "ak.suite.read_cursor", "ak.suite.other", "not a fixture that readproof knows"),
        ("merge", '"expected_winner": "a"', '"expected_winner": "c"', "damaged.*expected_winner"),
        ("merge", "later_clock_wins", "further_wins", "is also at"),
        ("policy", '"decision_cases"', '"decisions"', "damaged"),
        ("sequence", '"accepted",', "", "differ in length"),
        ("sequence", '"final_high_water":', '"final_high_water": 0, "final_high_water":', "twice"),
        ("sequence", '"final_high_water":', '"final_high_water": 123, "was":', "not among the arrivals"),
        ("inbox", '"newer_hlc_winner": "new"', '"newer_hlc_winner": "x"', "not among the values"),
        ("sync", '"previous_commit_ref"', '"previous"', "damaged.*previous_commit_ref"),
        ("nonces", '"decision"', '"outcome"', "damaged.*decision"),
        ("private", '"operation_id"', '"operation"', "damaged.*operation_id"),
        ("digests", '"sha256:', '"sha256:0', "not the SHA-256"),
        ("event", '"derived_event_id": "ak:event:A', '"derived_event_id": "ak:event:B', "not derived from"),
        ("event", "did:key:z6", "did:key:z7", "not an Ed25519 key"),
    ],
)
def test_a_damaged_fixture_is_refused_and_no_agent_is_blamed(fixtures, name, old, new, complaint):
    path = fixtures / f"{name}.json"
    write(path, path.read_text("utf-8").replace(old, new))
    with pytest.raises(ReadproofError, match=complaint):
        load_vectors([path])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"cases": [{}] * 1_500_000}, "more than 1,000,000 values"),
        ({"cases": [{}] * 200_000}, "damaged"),
        (
            {"cases": [arkret_vectors.merge()["cases"][0] | {"name": f"v{n}"} for n in range(1001)]},
            "more than 1,000 vectors",
        ),
        ({"notes": json.loads("[" * 100 + "]" * 100)}, "nested more than 64"),
    ],
)
def test_a_fixture_past_the_limits_is_refused(tmp_path, change, complaint):
    (path := tmp_path / "merge.json").write_text(json.dumps(arkret_vectors.merge() | change))
    with pytest.raises(ReadproofError, match=complaint):
        load_vectors([path])


def test_a_new_section_is_named(fixtures):
    path = write(fixtures / "merge.json", json.dumps({**arkret_vectors.merge(), "reset_cases": [{}]}))
    last = load_vectors([path])[-1]
    assert (last.case.id, bool(last.vector.skipped)) == ("vector:merge.reset_cases", True)


def test_an_outcome_that_agents_were_never_told_of_is_not_asked_for(fixtures):
    path = fixtures / "sequence.json"
    write(path, path.read_text("utf-8").replace("signal_payload_sequence_stale", "signal_too_old"))
    assert [each.case.id for each in load_vectors([path]) if each.vector.skipped] == [
        "vector:sequence.receiver.large"
    ]


@pytest.mark.skipif(not UPSTREAM, reason="READPROOF_ARKRET_FIXTURES is not set")
def test_upstreams_vectors_pass_the_samples_and_fail_the_faults(tmp_path):
    done = readproof(tmp_path, "vectors", Path(UPSTREAM).resolve(), *SAMPLES)
    assert done.code == 0, done.output
    families = {name.partition(".")[0] for name in with_status(done, "passed")}
    done = readproof(tmp_path, "vectors", Path(UPSTREAM).resolve(), "--agent", FAULTY)
    assert {name.partition(".")[0] for name in with_status(done, "failed")} == families
