"""`readproof run --server`: what runs, and who is blamed."""

import json
import socketserver
import sys
import threading

import pytest
import yaml

from readproof.profiles.aun.lag import Lag
from readproof.profiles.aun.traffic import Session, Traffic
from serving import DEVICES, HEARD, REPORT, SENT, served, server_case, spare_port
from support import case, faulty, readproof, write_cases

ADVANCE = server_case("advance", SENT, REPORT, HEARD)
WITH_SDK = case("with-sdk", SENT, REPORT, HEARD, devices=DEVICES, phase="e2e")
NO_LEAK = server_case("no-leak", SENT, REPORT, {"as": "sender", "no_event": "message.read_changed"})
RESTART = server_case("restart", {"control": "restart"})
FAR = server_case("far", SENT, users={"bob": {"domain": "two"}}, phase="federation")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    names = ("--domain", "North.Example.test", "--domain", "south.test")
    with served(folder, "--event-delay", 100, "--tls", folder / "ca.pem", *names) as running:
        yield running


def test_urls_alone_run_all_that_needs_no_hook(tmp_path, server):
    write_cases(tmp_path / "c.yaml", ADVANCE, WITH_SDK, NO_LEAK, RESTART, FAR)
    named = [f"--server={each['name']}={each['gateway']}" for each in server.manifest["domains"]]
    done = readproof(tmp_path, "run", "c.yaml", *named, "--server-ca", server.manifest["ca_file"])
    assert done.code == 0, done.output
    assert done.statuses == {
        **dict.fromkeys(["advance[wire]", "with-sdk[python]", "no-leak[wire]", "far[wire]"], "passed"),
        "restart[wire]": "unsupported",
    }
    assert done.results["aun/integration/restart[wire]"]["reason"].endswith("has no hook for: restart")
    assert {result["server"] for result in done.results.values()} == {"north.example.test"}
    for report in ("summary.md", "report.html", "junit.xml"):
        assert "250 ms" in (tmp_path / "reports" / report).read_text("utf-8"), report
    assert "a quiet period of 250 ms" in done.output


def test_hooks_run_alone_among_workers_and_results_are_reused_by_version(tmp_path, server):
    many = [server_case(f"advance-{number}", SENT, REPORT, HEARD) for number in range(4)]
    write_cases(tmp_path / "c.yaml", *many[:2], RESTART, *many[2:])
    server.save(tmp_path)
    done = readproof(tmp_path, "run", "c.yaml", "--server", ".", "-n", 2)
    assert set(done.statuses.values()) == {"passed"}, done.output
    assert "reusing 5 results" in readproof(tmp_path, "run", "c.yaml", "--server", ".", "--resume").output
    server.save(tmp_path, version=[sys.executable, "-c", "print(2)"])
    assert "server served changed" in readproof(tmp_path, "run", "c.yaml", "--server", ".", "--resume").output
    server.save(tmp_path, version=None)
    assert "reusing 0 results" in readproof(tmp_path, "run", "c.yaml", "--server", ".", "--resume").output


def test_a_faulty_sdk_is_blamed_and_the_server_is_not(tmp_path, server):
    agent = faulty("stale", "stale-event-is-delivered")
    done = readproof(
        tmp_path, "run", "-k", "stale-event-is-dropped", "--server", server.save(tmp_path), "--agent", agent
    )
    assert done.code == 1, done.output
    assert {result["blamed"] for result in done.results.values() if result["status"] == "failed"} == {"stale"}


def test_a_faulty_server_is_blamed_in_every_case_and_can_be_excused(tmp_path):
    write_cases(tmp_path / "c.yaml", ADVANCE, WITH_SDK)
    with served(tmp_path, "--fault", "only-one-device-is-told") as running:
        running.save(tmp_path, quiet_ms=20)
        run = ("run", "c.yaml", "--server", ".", "--timeout-scale", 0.2)
        done = readproof(tmp_path, *run, "--record-failures", "known.yaml")
        assert {(each["status"], each["blamed"]) for each in done.results.values()} == {("failed", "served")}
        assert "blame  server served, and no SDK" in done.output
        assert "--agent python --server . --timeout-scale 0.2 -k" in done.output
        recorded = yaml.safe_load((tmp_path / "known.yaml").read_bytes())
        assert (len(recorded["servers"]["served"]), recorded["agents"]) == (2, {})
        running.save(tmp_path, quiet_ms=20, known_failures="known.yaml")
        done = readproof(tmp_path, *run)
    assert (done.code, set(done.statuses.values())) == (0, {"known"}), done.output


def test_a_known_failure_of_a_server_that_was_mended_fails_the_run(tmp_path, server):
    write_cases(tmp_path / "c.yaml", ADVANCE)
    entry = {"case": "advance", "step": 3, "mismatch": "no event", "reason": "slow"}
    (tmp_path / "known.yaml").write_text(json.dumps({"servers": {"Served": [entry]}}))
    done = readproof(
        tmp_path, "run", "c.yaml", "--server", server.save(tmp_path, known_failures="known.yaml")
    )
    assert (done.code, "no longer fails as recorded" in done.output) == (1, True), done.output


LATE_LEAK = """
import asyncio
from readproof.cli import main
from readproof.profiles.aun.reference.events import Events

def leak(self, aid, *event, push=Events.push):
    push(self, aid, *event)
    for other in set(self.sessions.online) - {aid}:
        if other.partition("-")[2] == aid.partition("-")[2]:
            asyncio.get_running_loop().call_later(0.8, push, self, other, *event)

Events.push = leak
main()
"""


def test_a_leak_after_the_quiet_period_fails_its_own_case(tmp_path):
    write_cases(tmp_path / "c.yaml", NO_LEAK, WITH_SDK, server_case("no-report", SENT), RESTART)
    with served(tmp_path, command=[sys.executable, "-c", LATE_LEAK]) as running:
        done = readproof(
            tmp_path, "run", "c.yaml", "--server", running.save(tmp_path), "-n", 2, "--keep-going"
        )
    assert {each["case"]: (each["status"], each["blamed"]) for each in done.results.values()} == {
        "no-leak": ("failed", "served"),
        "with-sdk": ("failed", "served"),
        "no-report": ("passed", ""),
        "restart": ("passed", ""),
    }, done.output


def test_a_late_event_about_a_user_of_another_case_is_left_to_that_case():
    traffic = Traffic(print)
    traffic.sessions.append(Session(aid="bob-0123abcd.one.test"))
    owners = ["alice-0123abcd.one.test", "alice-4567abcd.one.test", "nobody.one.test"]
    events = [
        json.dumps({"method": "event/group.read_changed", "params": {"owner_aid": aid}}) for aid in owners
    ]
    assert [traffic.is_of_another_case(each) for each in events] == [False, True, False]


def test_the_waits_follow_the_latest_lag():
    lag = Lag(0.25)
    assert (lag.quiet, lag.listening) == (0.25, 3)
    lag.note(1)
    assert (lag.quiet, lag.listening) == (2, 4)
    for _ in range(100):
        lag.note(0.01)
    assert lag.quiet == 0.25


def test_shards_of_different_servers_do_not_merge(tmp_path, server):
    write_cases(tmp_path / "c.yaml", ADVANCE, NO_LEAK)
    readproof(tmp_path, "run", "c.yaml", "--server", server.save(tmp_path), "--shard", "1/2", "--out", "a")
    readproof(tmp_path, "run", "c.yaml", "--agent", "python", "--shard", "2/2", "--out", "b")
    done = readproof(tmp_path, "merge", "a", "b")
    assert (done.code, "the server differs" in done.output) == (2, True), done.output


@pytest.mark.parametrize(("start", "code"), [("open('started', 'w')", 0), ("exit('port in use')", 3)])
def test_the_server_is_stopped_even_if_its_start_fails(tmp_path, server, start, code):
    write_cases(tmp_path / "c.yaml", ADVANCE)
    server.save(tmp_path, start=["{python}", "-c", start], stop=["{python}", "-c", "open('stopped', 'w')"])
    done = readproof(tmp_path, "run", "c.yaml", "--server", ".")
    assert (done.code, (tmp_path / "stopped").exists()) == (code, True), done.output
    assert "port in use" in done.output if code else (tmp_path / "started").exists()


def test_an_unknown_certificate_is_named(tmp_path, server):
    done = readproof(tmp_path, "run", "-k", "one-call", "--server", server.save(tmp_path, ca_file=None))
    assert (done.code, "has a bad certificate" in done.output) == (3, True), done.output


def test_a_server_that_accepts_and_drops_connections_is_named(tmp_path):
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as dropping:
        threading.Thread(target=dropping.serve_forever, daemon=True).start()
        domains = [{"name": "one.test", "gateway": f"ws://127.0.0.1:{dropping.server_address[1]}/aun"}]
        (tmp_path / "server.yaml").write_text(json.dumps({"name": "dying", "domains": domains}))
        write_cases(tmp_path / "c.yaml", ADVANCE)
        done = readproof(tmp_path, "run", "c.yaml", "--server", ".", "--timeout-scale", 0.2)
        dropping.shutdown()
    assert (done.code, "is down or drops connections" in done.output) == (3, True), done.output


def test_a_refused_registration_is_named(tmp_path, server):
    domains = [{**server.manifest["domains"][0], "name": "elsewhere.test"}]
    write_cases(tmp_path / "c.yaml", ADVANCE, FAR)
    done = readproof(tmp_path, "run", "c.yaml", "--server", server.save(tmp_path, domains=domains))
    assert (done.code, "refused to register a new AID" in done.output) == (3, True), done.output


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit('no such container')", "no such container"),
        ("import threading as t; t.Event().wait()", "finish"),
    ],
)
def test_a_hook_that_fails_or_hangs_is_named(tmp_path, server, script, cause):
    write_cases(tmp_path / "c.yaml", RESTART)
    server.save(tmp_path, controls={"Restart": ["{python}", "-c", script]}, version=None)
    done = readproof(tmp_path, "run", "c.yaml", "--server", ".", "--timeout-scale", 0.03)
    assert (done.code, "its restart hook" in done.output, cause in done.output) == (3, True, True), (
        done.output
    )


@pytest.mark.parametrize(("signal", "cause"), [("KILL", "is down"), ("STOP", "hangs")])
def test_a_server_that_ends_or_hangs_mid_run_loses_no_result(tmp_path, signal, cause):
    strike = server_case("strike", {"control": "logs"}, SENT, phase="e2e")
    write_cases(tmp_path / "c.yaml", ADVANCE, strike, FAR)
    run = ("run", "c.yaml", "--server", ".", "--timeout-scale", 0.2)
    port = spare_port()
    with served(tmp_path, "--port", port) as running:
        hook = ["sh", "-c", f"kill -{signal} {running.process.pid}; echo []"]
        running.save(tmp_path, controls={"logs": hook}, quiet_ms=20)
        done = readproof(tmp_path, *run)
    assert (done.code, cause in done.output) == (3, True), done.output
    assert done.statuses == {"advance[wire]": "passed", "strike[wire]": "error", "far[wire]": "not_run"}
    if signal == "KILL":
        assert readproof(tmp_path, *run, "--resume").code == 3
        with served(tmp_path, "--port", port) as again:
            again.save(tmp_path, controls={"logs": again.manifest["controls"]["logs"]}, quiet_ms=20)
            done = readproof(tmp_path, *run, "--resume")
        assert (done.code, set(done.statuses.values())) == (0, {"passed"}), done.output


def test_a_seeded_fault_is_killed_in_another_process(tmp_path):
    done = readproof(tmp_path, "faults", "--served", "-k", "only-one-device-is-told", "-n", 1)
    assert (done.code, "killed 1 of 1 fault and blamed the server" in done.output) == (0, True), done.output
