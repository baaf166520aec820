"""Runs a case inside the test's own process, with the raw client dressed up as an SDK."""

import asyncio
import copy
import tempfile
from pathlib import Path
from unittest.mock import patch

import yaml

from readproof.activity import ActivitySignal
from readproof.agents.in_process import CallRefusedError
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.engine.case_runner import clean_up, run_case, unwatched
from readproof.engine.context import CaseSetup
from readproof.engine.history import Judge
from readproof.engine.hosting import Hosting
from readproof.profiles import start_profile
from readproof.runs.case_run import run_and_check

QUERY = "{as: phone, call: message.read_state}"
POSITION = "topic_key: inbox, last_read_message_id: m-1, last_read_order: 1"
INJECT = f"{{as: phone, inject: message.read_changed, params: {{{POSITION}}}}}"


def load(*steps, profile="aun", **keys):
    """Each step is a line of YAML."""
    written = {"id": "c", "title": "t", "phase": "sdk", "devices": {"phone": "alice"}, **keys}
    written["steps"] = [yaml.safe_load(step) for step in steps]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.yaml"
        path.write_text(yaml.safe_dump({"profile": profile, "cases": [written]}, sort_keys=False), "utf-8")
        return load_cases([path])[0]


class Sdk:
    """A test overrides what it wants to go wrong. `usual` does what the raw client would."""

    async def call(self, usual, fields):
        return await usual()

    async def connect(self, usual, fields):
        await usual()
        (name,) = (each.name for each in self.context.devices.values() if each.handle == fields["device"])
        catch_up = {"owner_aid": self.context.saved[name].get("aid"), "states": [], "errors": []}
        self.emit(fields["device"], "read_state_sync", catch_up)

    def emit(self, device, event, data):
        self.deliver(device, event, data)

    def refuse(self, message="TypeError: x is undefined"):
        raise CallRefusedError(message)

    def dress(self, case):
        self.context = case.context
        self.agent = agent = copy.copy(case.lifecycle.raw_agent)
        perform, self.deliver = agent.perform, agent.emit
        case.lifecycle.raw_agent.listeners = agent.listeners

        async def performed(op, fields):
            def usual():
                return type(agent).perform(agent, op, fields)

            return (
                await getattr(self, op)(usual, fields)
                if op in ("call", "connect")
                else await perform(op, fields)
            )

        agent.name, agent.perform, agent.emit = "sdk", performed, self.emit
        return agent


def run(*steps, sdk=None, timeout_scale=1, announce=lambda _: None, then=None, model=True, **keys):
    """Returns the case's context. An error of the case is raised.

    `then` gets the context while devices are open. With it, or with `model=False`, only the steps judge.
    """
    (instance,) = instances_of(load(*steps, **keys), ["sdk"])

    async def main():
        profile = await start_profile(instance.case.profile, Hosting())
        case = await profile.open_case(
            CaseSetup(instance, ActivitySignal(), timeout_scale, announce=announce)
        )
        try:
            agents = {"sdk": (sdk or Sdk()).dress(case)}
            if then or not model:
                with patch("readproof.engine.case_runner.let_history_settle"):
                    await run_case(case, agents, unwatched, Judge())
            else:
                case.context.result = await run_and_check(case, agents, unwatched)
                case.context.findings = [*case.context.result.findings]
            if then:
                await then(case.context)
        finally:
            await clean_up(case)
            await profile.close()
        return case.context

    return asyncio.run(main())


def told(context):
    """Each mismatch with its detail, a line each; empty if the case passed."""
    found = [each for finding in context.findings for each in finding.mismatches]
    return "\n".join(f"{each.text} | {each.detail}" for each in found)
