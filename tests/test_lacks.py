"""A `must` that went unchecked for lack of a hook, a domain or a function earns no pass until accepted."""

from dataclasses import replace

import pytest

import arkret_vectors
from outcomes import outcome, passed
from readproof.agents.specs import parse_specs
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.catalogue.requirements import requirements_of
from readproof.deployments.model import Deployment, Gateway
from readproof.engine.results import Result, Status
from readproof.profiles.aun.needs import unmet_need
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.recording import record_failures
from readproof.runs.parties.servers import ServerInfo
from support import PASSING_STEP, case, readproof, write, write_cases

GATEWAYS = (Gateway("one.test", "ws://127.0.0.1:1"), Gateway("two.test", "ws://127.0.0.1:2"))
BY_LEVEL = {each.level: each.id for each in requirements_of("aun").values()}


@pytest.fixture
def gate(tmp_path):
    """The outcome of three cases on a server with these hooks, where each case that can run passes."""
    path = write(tmp_path / "known.yaml", "agents: {}")

    def gate(hooks=(), domains=2, level="must", record=False):
        common = {"covers": [BY_LEVEL[level]], "agent": "wire"}
        written = (
            case("plain", PASSING_STEP, **common),
            case("durable", {"control": "restart"}, PASSING_STEP, **common),
            case("abroad", PASSING_STEP, users={"alice": {"domain": "two"}}, **common),
        )
        cases = load_cases([write_cases(tmp_path / f"{level}.yaml", *written)])
        server = Deployment(name="ours", gateways=GATEWAYS[:domains], hooks=dict.fromkeys(hooks, ("true",)))
        runs = [run for each in cases for run in instances_of(each, ["wire"])]
        needs = [unmet_need(run.case, server) for run in runs]
        results = [
            replace(Result.of(run, Status.UNSUPPORTED, need) if need else passed(run), server="ours")
            for run, need in zip(runs, needs, strict=True)
        ]
        told = outcome(
            *results,
            server=ServerInfo(name="ours", gateways=server.gateways, quiet_ms=1, hooks=tuple(hooks)),
            accepted_lacks=KnownFailures(parse_specs([]), [path], server).accepted_lacks,
        )
        if record:
            record_failures(path, cases, runs, told)
        return told

    return gate


@pytest.mark.parametrize(
    ("server", "lack"), [({}, "restart"), ({"hooks": ["restart"], "domains": 1}, "second domain")]
)
def test_a_lack_is_partial_until_it_is_recorded_and_so_is_the_next(gate, server, lack):
    told = gate(**server, record=True)
    assert (told.verdict, f"ours lacks: {lack};" in told.reasons[0]) == ("partial", True)
    assert gate(**server).verdict == "pass"
    shrunk = gate(domains=1)
    assert (shrunk.exit_code(complete=True), lack in shrunk.reasons[0]) == (1, False)


def test_a_lack_that_is_over_is_noted_and_recording_drops_it(gate):
    gate(record=True)
    told = gate(["restart"], record=True)
    assert (told.verdict, "no longer lacks: restart" in told.notes[0]) == ("pass", True)
    assert gate().verdict == "partial"


def test_a_typed_entry_is_read_in_any_letter_case(tmp_path, gate):
    write(tmp_path / "known.yaml", "lacks: {Ours: [Restart, ' Second Domain']}")
    assert gate(domains=1).verdict == "pass"


def test_a_should_needs_no_entry(gate):
    assert gate(domains=1, level="should").verdict == "pass"


def test_vectors_tell_when_a_pinned_agent_loses_a_function(tmp_path):
    arkret_vectors.write_checkout(tmp_path / "spec")
    readproof(tmp_path, "new-agent", "mine", "--language", "python", "--vectors")
    write(tmp_path / "mine/agent.yaml", 'name: mine\ncommand: ["{python}", agent.py]')
    functions = tmp_path / "mine/arkret_functions.py"

    def without(function, *flags):
        functions.write_text(f"{functions.read_text()}\nFUNCTIONS.pop('{function}', None)\n")
        return readproof(tmp_path, "vectors", "spec", "--agent", "./mine", "--complete", *flags)

    done = without("hlc.next", "--record-failures", "known.yaml")
    assert (done.report["verdict"], "recorded: 0 failures and 1 lack" in done.output) == ("partial", True)
    assert without("hlc.next", "--known-failures", "known.yaml").code == 0
    done = without("cursor.merge", "--known-failures", "known.yaml")
    assert (done.code, "mine lacks: cursor.merge;" in done.output) == (1, True)
