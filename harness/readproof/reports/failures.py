"""One result that did not pass, told in full as styled text."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from readproof.catalogue.model import WIRE
from readproof.catalogue.requirements import requirements_of
from readproof.engine.results import Finding, Result, Status, TraceLine
from readproof.runs.outcome.causes import Cause
from readproof.runs.parties.agent_set import AgentInfo
from readproof.system import join_command
from readproof.values import counted, printable, shorten
from readproof.wire.frames import ARROWS

STYLES = {
    Status.PASSED: "green",
    Status.FAILED: "bold red",
    Status.WARNED: "yellow",
    Status.KNOWN: "cyan",
    Status.UNSUPPORTED: "dim",
    Status.ERROR: "bold magenta",
    Status.NOT_RUN: "dim",
}
_OTHERS = 10
_EVIDENCE_LINES = 30
_STDERR_LINES = 12


def failure_text(result: Result, agents: Sequence[AgentInfo]) -> Text:
    text = Text()
    text.append(result.status.upper(), STYLES[result.status])
    text.append(f" {printable(result.id)}", "bold")
    text.append(f"    {printable(result.file)}:{result.line}", "dim")
    for line, style in _lines(result, agents):
        text.append(f"\n  {printable(line)}", style)
    return text


def others_text(cause: Cause) -> Text:
    """The results after a cause's first, each with its own reason if that reads differently."""
    first, *others = cause.results
    text = Text()
    text.append(first.status.upper(), STYLES[first.status])
    text.append(printable(f" {counted(len(others), 'more run')} with the same cause as {first.id}"), "bold")
    for result in others[:_OTHERS]:
        reason = "" if result.reason.partition(": ")[2] == first.reason.partition(": ")[2] else result.reason
        text.append(f"\n  {printable(result.id)}  {printable(shorten(reason, 200))}".rstrip())
    if others[_OTHERS:]:
        text.append(f"\n  and {len(others) - _OTHERS} more, which report.html lists", "dim")
    return text


def rerun_command(result: Result, agents: Sequence[AgentInfo]) -> str:
    chosen = [agent for agent in agents if agent.name in result.lineup and not agent.partner] or agents[:1]
    words = [
        "readproof",
        "vectors" if result.is_vector else "run",
        *([] if result.is_built_in else [result.file]),
    ]
    words += [word for agent in chosen for word in ("--agent", agent.spec)]
    words += [*result.server_flags, *result.run_flags]
    words += ["--repeat", str(result.rate.runs)] if result.rate and result.rate.is_intermittent else []
    words += ["--docker"] * any(agent.image for agent in chosen)
    keyword = result.id.rpartition("/")[2] if len(result.lineup) > 1 else result.case
    return join_command([*words, "-k", keyword])


def _lines(result: Result, agents: Sequence[AgentInfo]) -> Iterator[tuple[str, str]]:
    yield result.title, "italic"
    # A finding of the model's breaks a requirement of its own, and not what the case claims.
    broken = [each.requirement for each in result.findings if each.evidence]
    claimed = result.covers if len(broken) < len(result.findings) or not broken else ()
    for name in () if result.status is Status.ERROR else dict.fromkeys([*claimed, *broken]):
        requirement = requirements_of(result.profile).get(name)
        if requirement and requirement.level == "must" and result.status is Status.WARNED:
            continue  # The case claims it too, but a warning is about a `should`.
        yield f"{name} ({requirement.level})  {requirement.text}" if requirement else name, ""
    yield from told_lines(result, agents)


def told_lines(result: Result, agents: Sequence[AgentInfo]) -> Iterator[tuple[str, str]]:
    """What went wrong, its evidence, and how to run it again: each line with its style."""
    is_error = result.status is Status.ERROR
    for finding in result.findings:
        yield from _finding(finding, result)
    if result.reason and not any(result.reason.startswith(finding.where) for finding in result.findings):
        yield result.reason, STYLES[result.status]
    if result.blames_server:
        yield from _labelled("blame", [f"server {result.server}, and no SDK"], "")
    yield from _labelled("trace", [trace_text(line) for line in result.trace[-_EVIDENCE_LINES:]], "dim")
    for name, output in result.stderr.items():
        lines = [shorten(line, 300) for line in output.splitlines()[-_STDERR_LINES:]]
        if is_error and name == result.blamed:
            yield from _labelled("stderr", lines, "dim")
    yield from _labelled("hint", [result.hint] * bool(result.hint), "")
    yield from _labelled("rerun", [rerun_command(result, agents)], "")


def _finding(finding: Finding, result: Result) -> Iterator[tuple[str, str]]:
    style = "red" if finding.level == "must" else "yellow"
    culprit = f" [{finding.agent}]" if len(result.lineup) > 1 and finding.agent not in ("", WIRE) else ""
    culprit = "" if result.blames_server else culprit
    heading = f"{finding.where}{culprit}{' (should)' if finding.level == 'should' else ''}:"
    if is_list := len(finding.mismatches) > 1:
        yield heading, style
    for mismatch in finding.mismatches:
        yield f"  {mismatch.text}" if is_list else f"{heading} {mismatch.text}", style
        if mismatch.detail:
            yield f"{'    ' if is_list else '  '}{mismatch.detail}", ""


def trace_text(line: TraceLine) -> str:
    who = f"{line.party or 'client'} {ARROWS[line.direction]}" if line.direction else line.party
    note = f"   ({line.note})" if line.note else ""
    return f"{f'+{line.at_ms}':>6} ms  {f'{who} {line.summary}'.lstrip()}{note}"


def _labelled(label: str, lines: Sequence[str], style: str) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        yield f"{'' if index else label:<6} {line}", style
