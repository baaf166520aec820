"""junit.xml: a suite per profile and phase."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from readproof.engine.results import Result, Status
from readproof.reports.facts import run_facts
from readproof.reports.failures import failure_text, rerun_command
from readproof.runs.outcome.verdict import Outcome
from readproof.values import printable

_ELEMENTS = {
    Status.FAILED: "failure",
    Status.ERROR: "error",
    Status.KNOWN: "skipped",
    Status.UNSUPPORTED: "skipped",
    Status.NOT_RUN: "skipped",
}


def render(outcome: Outcome) -> str:
    suites: defaultdict[str, list[Element]] = defaultdict(list)
    for result in outcome.results:
        suites[f"{result.profile}.{result.phase}"].append(_test_case(result, outcome))
    for reason in outcome.header.gate_failures:  # A CI server must show red whenever the verdict is.
        suites["gate"].append(case := Element("testcase", classname="gate", name=printable(reason), time="0"))
        SubElement(case, "failure", message=printable(reason))
    root = Element("testsuites", name="readproof")
    for name, cases in suites.items():
        suite = SubElement(
            root, "testsuite", _totals(cases), name=name, timestamp=outcome.header.started[:19]
        )
        properties = SubElement(suite, "properties")
        for fact, value in run_facts(outcome).items():
            SubElement(properties, "property", name=fact, value=value)
        suite.extend(cases)
    root.attrib |= _totals([case for cases in suites.values() for case in cases])
    del root.attrib["skipped"]  # Jenkins' xUnit schema allows it only on a suite.
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _test_case(result: Result, outcome: Outcome) -> Element:
    name, seconds = printable(result.id.rpartition("/")[2]), f"{result.duration_ms / 1000:.3f}"
    case = Element("testcase", classname=f"{result.profile}.{result.phase}", name=name, time=seconds)
    if result.status is Status.PASSED:
        return case
    message = (
        {"message": printable(f"{result.status}: {result.reason}")} if result.status in _ELEMENTS else {}
    )
    details = SubElement(case, _ELEMENTS.get(result.status, "system-out"), message)
    if (cause := outcome.causes.by_result.get(result.id)) and cause.first is not result:
        lines = [
            f"the same cause as {cause.first.id}",
            f"rerun  {rerun_command(result, outcome.header.agents)}",
        ]
        details.text = "\n".join(map(printable, lines))
    elif details.tag != "skipped":
        details.text = failure_text(result, outcome.header.agents).plain
    return case


def _totals(cases: list[Element]) -> dict[str, str]:
    tags = [child.tag for case in cases for child in case]
    return {
        "tests": str(len(cases)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
        "time": f"{sum(float(case.attrib['time']) for case in cases):.3f}",
    }
