"""`readproof check-agent`: a small case for each operation of the control protocol."""

from contextlib import closing
from typing import Annotated

import typer

from readproof.agents.protocol import AgentError
from readproof.agents.session import START_SECONDS
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.output import announce, say, show_error
from readproof.engine.context import STEP_SECONDS
from readproof.engine.results import Result, Status
from readproof.errors import BrokenError, ExitCode
from readproof.profiles import start_profile
from readproof.resources import FIXTURES
from readproof.runs.parties.agent_set import discover_agents
from readproof.runs.scheduling.worker import Settings, Worker


def check_agent(
    spec: Annotated[str, typer.Argument(metavar="SPEC")], timeout_scale: options.TimeoutScale = 1.0
) -> None:
    """Try an agent's control protocol, operation by operation, and say what is wrong."""
    try:
        # Someone is watching, so a silent start gets a step's time rather than a whole minute.
        agent_set = discover_agents([spec], announce, timeout_scale * STEP_SECONDS / START_SECONDS)
    except AgentError as error:
        say("wrong  hello", "bold red")
        show_error(error)
        raise typer.Exit(ExitCode.BROKEN) from None
    (agent,) = agent_set.agents
    say(f"ok     hello: {agent.description}")
    profiles = [profile for profile in profile_names() if profile in agent.hello.profiles]
    files = [file for profile in profiles for file in FIXTURES.glob(f"{profile}/agent-checks.yaml")]
    launchers = {agent.name: agent_set.specs[agent.name].launcher}
    with closing(Worker(launchers, start_profile, Settings(timeout_scale))) as worker:
        for case in load_cases(files) if files else ():
            result = worker.run(instances_of(case, [agent.name])[0])
            if result.status is not Status.PASSED:
                say(f"wrong  {case.profile}: {case.title}", "bold red")
                _explain(result)
                raise typer.Exit(ExitCode.BROKEN if result.status is Status.ERROR else ExitCode.FAILED)
            say(f"ok     {case.profile}: {case.title}")


def _explain(result: Result) -> None:
    details = [each.detail for finding in result.findings for each in finding.mismatches if each.detail]
    cause = "; ".join([result.reason, *details[:1]])
    show_error(BrokenError(cause, result.hint, "".join(result.stderr.values())))


COMMAND = check_agent
