"""Showing the catalogue: lists, explanations, coverage and lint results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import yaml

from readproof.catalogue.coverage import Coverage, coverage_of
from readproof.catalogue.filters import narrow
from readproof.catalogue.loading import case_files, catalogue_of, load_cases, passed_over, read_case_file
from readproof.catalogue.model import Case, CaseInstance, Requirement
from readproof.catalogue.requirements import all_requirements
from readproof.cli.output import say, show_error
from readproof.deployments.model import PROFILE
from readproof.errors import ExitCode, UsageError, suggest
from readproof.resources import CASES
from readproof.runs.selection import Selection
from readproof.values import counted


def show_cases(selection: Selection) -> None:
    cases = [case for case in load_cases(selection.paths) if selection.admits(case)]
    instances = narrow([CaseInstance(case, (), {}) for case in cases], selection.keyword, selection.tags)
    cases = [instance.case for instance in instances]
    if not cases:
        raise UsageError("the selection matches no case")
    for case in cases:
        tags = [*case.tags, *(["server"] if case.checks_reference else ())]
        say(f"{case.full_id}  {case.title}" + (f"  [{', '.join(tags)}]" if tags else ""))
    say(_count(cases), "dim")


def lint_files(paths: Sequence[Path]) -> ExitCode:
    """Unlike a run, this goes on after a bad case or file, and names the first problem of each."""
    cases: list[Case] = []
    problems: list[UsageError] = []
    for path in case_files(paths or [CASES]):
        try:
            cases += read_case_file(path, problems)
        except UsageError as problem:
            problems.append(problem)
    for remark in passed_over(paths):
        say(remark, "yellow")
    for each in {problem.cause: problem for problem in problems}.values():
        show_error(each)
    if problems:
        return ExitCode.USAGE
    say(f"{_count(catalogue_of(cases))}: all valid")
    return ExitCode.OK


def _count(cases: Sequence[Case]) -> str:
    written = len({case.base_id for case in cases})
    return counted(written, "case") + f", {len(cases)} with their tables expanded" * (written != len(cases))


def explain_name(name: str, paths: Sequence[Path]) -> None:
    cases, requirements = load_cases(paths), all_requirements()
    if requirement := requirements.get(name.upper()):
        _show_requirement(requirement)
        say(f"  binds: {requirement.binds}; source: {requirement.source}", "dim")
        for case in cases:
            if requirement.id in case.covers:
                say(f"  {case.full_id}  {case.title}")
        return
    named = [case for case in cases if case.is_named(name.partition("[")[0])]
    if not named:
        choices = [*requirements, *(case.id for case in cases)]
        raise UsageError(f"'{name}' is neither a case nor a requirement", suggest(name, choices))
    case = named[0]
    say(f"{case.full_id}    {case.location}:{case.line}", "bold")
    say(case.title)
    for covered in case.covers:
        _show_requirement(requirements[covered])
    say()
    body = {key: value for key, value in case.source.items() if key not in ("id", "title", "phase", "covers")}
    for line in yaml.safe_dump(
        body, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    ).splitlines():
        say(line)
    if named[1:]:
        say(f"other rows: {', '.join(other.id for other in named[1:])}", "dim")


def _show_requirement(requirement: Requirement) -> None:
    say(f"{requirement.id} ({requirement.level})  {requirement.text}")
    for label, note in (("waived", requirement.waived), ("modelled", requirement.modelled)):
        if note:
            say(f"  {label}: {note}", "yellow")


def show_coverage(paths: Sequence[Path], profiles: Sequence[str], verbose: bool) -> None:
    cases = load_cases(paths)
    for profile in profiles or sorted({case.profile for case in cases}):
        coverages = coverage_of(profile, cases)
        counts = Counter(each.state for each in coverages)
        totals = ", ".join(f"{counts[state]} {state}" for state in ("covered", "waived", "missing"))
        say(f"{profile}: {len(coverages)} requirements: {totals}", "bold")
        _show_sides(profile, coverages)
        for each in coverages:
            requirement = each.requirement
            if each.state == "missing":
                say(f"  missing   {requirement.id}  {each.gap}", "red")
            elif each.state == "waived":
                say(f"  waived    {requirement.id}  {requirement.waived}", "yellow")
            elif requirement.modelled:
                say(f"  modelled  {requirement.id}  {requirement.modelled}")
            elif verbose:
                names = ", ".join(dict.fromkeys(case.base_id for case in each.cases))
                say(f"  covered   {requirement.id}  {names}")


def _show_sides(profile: str, coverages: Sequence[Coverage]) -> None:
    """What a user's SDK and a user's server can be checked for. The reference is neither."""
    sdk, server = ([each for each in coverages if each.binds(side)] for side in ("sdk", "server"))
    say(f"  SDKs: {sum(each.state == 'covered' for each in sdk)} of the {len(sdk)} that bind them")
    covered = [each for each in server if each.state == "covered"]
    if profile != PROFILE:
        say(f"  servers: none of the {len(server)} that bind them; {len(covered)} on the reference")
        return
    from readproof.profiles.aun.needs import hooks_of, why_reference_only

    portable = [[case for case in each.cases if not why_reference_only(case)] for each in covered]
    with_urls = sum(any(not hooks_of(case) for case in cases) for cases in portable)
    with_hooks = sum(map(bool, portable))
    say(
        f"  servers: {with_hooks} of the {len(server)} that bind them, {with_urls} of those with no hook; "
        f"{len(covered) - with_hooks} more on the reference"
    )
