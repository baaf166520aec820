"""Results made by hand, for tests of the gate that need no agent."""

from dataclasses import replace

from readproof.agents.protocol import Hello, Sdk
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.runs.outcome.journal import Ending, Entry, Header, Journal
from readproof.runs.outcome.verdict import outcome_of
from readproof.runs.parties.agent_set import AgentInfo

CALL_FAILED = "expected a result, but the call failed"


def agent(name="mine", profiles=("aun",), **more):
    return AgentInfo(name, f"{name}=run", Hello(Sdk(name, "1"), profiles), **more)


def passed(instance):
    return Result.of(instance, Status.PASSED)


def failed(instance, problem=CALL_FAILED, detail="", step=1, device="phone"):
    blamed = instance.agents[device]
    finding = Finding("must", step, 1, device, blamed, "", (Mismatch("", problem, detail),))
    result = Result.of(instance, Status.FAILED, f"{finding.where}: {problem}")
    return replace(result, findings=(finding,), blamed=blamed)


def journal_of(*results, **header):
    facts = {
        "command": "readproof run",
        "started": "",
        "environment": {"readproof": "1"},
        "agents": (agent(),),
    }
    entries = {result.id: Entry(result, {}) for result in results}
    return Journal(Header(planned=results, **facts | header), entries, ending=Ending(""))


def outcome(*results, **header):
    return outcome_of(journal_of(*results, **header))
