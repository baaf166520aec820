"""Setting the plugin up from pytest's options, or from the job that `readproof run` wrote."""

import contextlib
import threading
from pathlib import Path

import msgspec
import pytest

from readproof.agents.specs import parse_specs
from readproof.catalogue.loading import load_cases, passed_over
from readproof.errors import ReadproofError, UsageError
from readproof.plugin.items import CaseSupplier, ConformanceWarning
from readproof.runs.agent_set import AgentSet, add_partner, discover_agents
from readproof.runs.environment import AgentEnvironment
from readproof.runs.known import KnownFailures
from readproof.runs.selection import Selection, expand, needs_partner, skipped_files
from readproof.runs.workers import Job, WorkerFactory
from readproof.system import interrupt_on_termination
from readproof.values import printable


def configure(config: pytest.Config) -> None:
    is_xdist_controller = config.getoption("dist", "no") != "no" and not hasattr(config, "workerinput")
    job_file = config.getoption("readproof_job")
    if job_file and is_xdist_controller:
        return
    if threading.current_thread() is threading.main_thread():
        interrupt_on_termination()  # Otherwise a hung agent would outlive this process.
    try:
        config.pluginmanager.register(_from_job(Path(job_file)) if job_file else _from_options(config))
    except ReadproofError as error:
        raise pytest.UsageError("\n".join(filter(None, [error.cause, error.output, error.hint]))) from None


def _from_job(path: Path) -> CaseSupplier:
    job = msgspec.json.decode(path.read_bytes(), type=Job)
    specs = {spec.name: spec for spec in parse_specs(job.specs)}
    cases = load_cases([Path(each) for each in job.paths])
    instances = {instance.id: instance for instance in expand(cases, AgentSet(specs, list(job.agents)))}
    return CaseSupplier([instances[run_id] for run_id in job.instance_ids], WorkerFactory(job, specs))


def _from_options(config: pytest.Config) -> CaseSupplier:
    def paths(name: str) -> list[Path]:
        given = [Path(path).absolute() for path in config.getoption(name)]
        return given or [config.rootpath / path for path in config.getini(name)]

    scale, agents = config.getoption("readproof_timeout_scale"), config.getoption("readproof_agent")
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
    known = KnownFailures(agent_set.specs.values(), paths("readproof_known_failures"))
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
    return CaseSupplier(instances, WorkerFactory(job, agent_set.specs))
