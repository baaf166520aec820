"""Setting the plugin up from a project's pytest options."""

import contextlib
import os
import threading
from pathlib import Path

import pytest

from readproof.catalogue.loading import load_cases, passed_over
from readproof.errors import ReadproofError, UsageError
from readproof.plugin.items import ConformanceWarning
from readproof.plugin.supplier import CaseSupplier
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.parties.agent_set import add_partner, discover_agents
from readproof.runs.parties.environment import AgentEnvironment
from readproof.runs.planning.selection import Selection, expand, needs_partner, skipped_files
from readproof.runs.scheduling.job import Job
from readproof.system import interrupt_on_termination
from readproof.values import printable


def configure(config: pytest.Config) -> None:
    if threading.current_thread() is threading.main_thread():
        interrupt_on_termination()  # Otherwise a hung agent would outlive this process.
    try:
        config.pluginmanager.register(_from_options(config))
    except ReadproofError as error:
        raise pytest.UsageError("\n".join(filter(None, [error.cause, error.output, error.hint]))) from None


def timeout_scale(config: pytest.Config) -> float:
    text = config.getoption("readproof_timeout_scale") or os.environ.get("READPROOF_TIMEOUT_SCALE") or "1"
    with contextlib.suppress(ValueError):
        if 0.001 <= float(text) <= 1e6:
            return float(text)
    raise UsageError(f"the timeout scale must be a number from 0.001 to 1000000, not '{printable(text)}'")


def _from_options(config: pytest.Config) -> CaseSupplier:
    def paths(name: str) -> list[Path]:
        given = [Path(path).absolute() for path in config.getoption(name)]
        return given or [config.rootpath / path for path in config.getini(name)]

    scale, agents = timeout_scale(config), config.getoption("readproof_agent")
    cases = load_cases(paths("readproof_cases"))
    is_worker = hasattr(config, "workerinput")
    environment = AgentEnvironment(is_built=is_worker)
    with contextlib.chdir(Path.cwd() if agents else config.rootpath):
        agent_set = discover_agents(
            agents or config.getini("readproof_agent"), lambda _: None, scale, environment
        )
    if needs_partner(cases, agent_set, Selection()):
        add_partner(agent_set, lambda _: None, scale)
    instances = expand(cases, agent_set)
    known = KnownFailures(
        agent_set.specs.values(), paths("readproof_known_failures"), agents=agent_set.agents
    )
    skipped = skipped_files(cases, agent_set, Selection(paths("readproof_cases")))
    skipped += passed_over(paths("readproof_cases"))
    if mistakes := known.mistakes(cases) + ([] if instances else skipped):
        raise UsageError("\n".join(map(printable, mistakes)))
    for remark in () if is_worker else (*skipped, *known.vague(instances), *known.notes(cases)):
        config.issue_config_time_warning(ConformanceWarning(printable(remark)), stacklevel=2)
    job = Job(
        agents=tuple(agent_set.agents),
        known_failures=tuple(map(str, paths("readproof_known_failures"))),
        timeout_scale=scale,
        allure=config.getoption("allure_report_dir", None) or "",
    )
    return CaseSupplier(instances, job, agent_set.specs)
