"""Which failures the reports join, and what other tools need of junit.xml and the action."""

import re
from xml.etree.ElementTree import fromstring

import pytest
import yaml

from outcomes import CALL_FAILED, failed, outcome, passed
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import built_in_cases
from readproof.engine.results import Result, Status
from readproof.reports import junit
from support import ROOT

JENKINS = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors", "time skipped timestamp", "properties testcase"),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "time classname", "skipped error failure system-out"),
    "system-out": ("", "", ""),
    **dict.fromkeys(["skipped", "error", "failure"], ("", "type message", "")),
}
"""By element: the attributes that xUnit's junit-10.xsd requires, some that it allows, and its children."""


def run_of(name):
    return instances_of(next(each for each in built_in_cases() if each.id == name), ["mine"])[0]


@pytest.mark.parametrize(
    ("problem", "detail", "sizes"),
    [
        ("expected message.received, but the application got none", "", [1, 2]),
        ("expected no read_state_sync, but the application got one", "", [1, 2]),
        ("expected a message.read request on the wire", "", [1, 2]),
        ("the call never returned", "", [1, 2]),
        ("the SDK did not reconnect", "", [1, 2]),
        ("states: expected 1 item, got 0", "", [1, 2]),
        ("updated: expected 1 (integer), got 0 (integer)", "", [1, 2]),
        ('id: expected "$second.id" (string), got "$first.id" (string)', "", [1, 2]),
        (CALL_FAILED, "TimeoutError", [1, 2]),
        (CALL_FAILED, "KeyError: 'states'", [3]),
        ('scope: expected "p2p" (string), got nothing', "", [3]),
    ],
)
def test_a_mere_symptom_joins_only_the_rows_of_one_case(problem, detail, sizes):
    results = (
        failed(run_of(name), problem, detail) for name in ("one-call", "one-pull.p2p", "one-pull.group")
    )
    assert [len(cause.results) for cause in outcome(*results).causes.all] == sizes


@pytest.mark.parametrize("status", Status)
def test_junit_has_only_what_jenkins_allows(status):
    results = passed(run_of("one-call")), Result.of(run_of("one-event"), status, "why")
    for element in fromstring(junit.render(outcome(*results, gate_failures=("a typo",)))).iter():
        required, optional, children = (set(words.split()) for words in JENKINS[element.tag])
        assert required <= element.attrib.keys() <= required | optional
        assert {child.tag for child in element} <= children


def test_the_action_pins_uv():
    setup = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][0]
    assert re.fullmatch(r"\d+\.\d+\.\d+", setup["with"]["version"])
