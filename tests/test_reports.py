import json
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
import pytest

from browser import chromium
from readproof.reports import html
from readproof.runs.outcome.journal import read_journal
from readproof.runs.outcome.verdict import outcome_of
from readproof.runs.traces import read_trace
from support import PASSING_STEP, ROOT, case, query, readproof, write_cases

MARKUP = "</script><img src=x onerror=alert(1)>"
CONTROLS = "\x1b[2J\x00\x07[bold]|\u202e"
ARGUMENTS = ["--agent", "python", "--keep-going", "--allure"]


def failing(name, topic):
    event = {"topic_key": topic, "last_read_message_id": "m", "last_read_order": 1}
    inject = {"as": "phone", "inject": "message.read_changed", "params": event}
    expect = {
        "as": "phone",
        "event": "message.read_changed",
        "expect": {"topic_key": "inbox"},
        "parity": True,
    }
    return case(name, inject, expect, title=topic, covers=["AUN-TOPIC-01"])


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    cases = [failing("markup", MARKUP), failing("controls", CONTROLS), case("fine", query("inbox"))]
    path = write_cases(folder / "cases.yaml", *cases, case("optional", PASSING_STEP, requires=["encryption"]))
    readproof(folder, "run", path, *ARGUMENTS)
    return readproof(folder, "run", path, *ARGUMENTS, "--resume", "--run-id", MARKUP)


def report(done, name):
    return (done.folder / "reports" / name).read_text()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self._is_code = [], "", False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._is_code = tag in ("script", "style")

    def handle_data(self, data):
        self.text += "" if self._is_code else data


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as started:
        yield started


def test_results_json_fits_its_schema(done):
    jsonschema.validate(done.report, json.loads((ROOT / "fixtures/schemas/results.schema.json").read_bytes()))
    assert done.report["run"]["agents"][0]["sample"] is True


def test_junit_has_every_result_and_keeps_text_as_text(done):
    root = ElementTree.fromstring(report(done, "junit.xml"))
    assert [root.get(name) for name in ("tests", "failures")] == ["4", "2"]
    assert sum(int(suite.get("skipped")) for suite in root) == 1
    assert MARKUP in root.find(".//testcase[@name='markup[python]']/failure").text
    assert "--resume" in root.find(".//property[@name='command']").get("value")


def test_the_page_shows_text_as_text_and_leads_to_the_viewer(done, browser):
    browser.open((done.folder / "reports/report.html").as_uri(), "#list details")
    browser.value("filters.query.value = 'markup'; filters.dispatchEvent(new Event('input'))")
    browser.wait_for(".story")
    (page,) = browser.texts("body")
    assert f'topic_key: expected "inbox" (string), got "{MARKUP}"' in page
    assert ("1 of 4" in page, "differs" in page, "Waived" in page, browser.texts("img")) == (
        True,
        True,
        False,
        [],
    )
    browser.open(browser.value("document.querySelector('.story a').href"), ".row")
    assert browser.texts(".note") == ["injected"]
    assert MARKUP in browser.texts("#payload pre")[0]
    assert browser.texts("img") == []


def test_the_page_of_1600_failures_is_small_and_draws_only_a_part(done, browser, tmp_path):
    outcome = outcome_of(read_journal(done.folder / "reports"))
    failure = next(each for each in outcome.results if each.case == "markup")
    many = tuple(replace(failure, id=f"aun/sdk/c{number}[python]", observations=()) for number in range(1600))
    (page := tmp_path / "many.html").write_text(html.render(replace(outcome, results=many)))
    browser.open(page.as_uri(), "#list details")
    assert browser.texts("#count") == ["1600 of 1600"]
    assert len(browser.texts("*")) < 1000
    assert page.stat().st_size < 2_000_000


def test_markdown_keeps_text_as_text(done):
    page = Page(report(done, "summary.md"))
    assert set(page.tags) == {"details", "summary", "pre"}
    assert MARKUP in page.text


def test_no_control_character_or_secret_reaches_any_output(done):
    files = [
        path for path in (done.folder / "reports").rglob("*") if path.is_file() and path.suffix != ".jsonl"
    ]
    for text in [done.output, *(path.read_text() for path in files)]:
        assert not set(text) & set("\x1b\x00\x07\u202e")
        assert "PRIVATE KEY" not in text
    history = read_trace(done.folder / "reports" / done.results["aun/sdk/markup[python]"]["history"])
    logins = [each.text for each in history.entries if 'token":' in getattr(each, "text", "")]
    assert len(logins) == 2
    assert all('token":"<redacted>"' in text.replace('": "', '":"') for text in logins)


def test_allure_has_suites_steps_labels_and_attachments_and_keeps_reused_results(done):
    folder = done.folder / "reports/allure-results"
    results = {
        each["name"].partition("[")[0]: each
        for each in (json.loads(path.read_bytes()) for path in folder.glob("*-result.json"))
    }
    assert len(list(folder.glob("*-result.json"))) == 4
    assert [results[name]["status"] for name in ("markup", "fine", "optional")] == [
        "failed",
        "passed",
        "skipped",
    ]
    assert [step["status"] for step in results["markup"]["steps"]] == ["passed", "failed"]
    labels = [(label["name"], label["value"]) for label in results["markup"]["labels"]]
    assert {("suite", "sdk"), ("requirement", "AUN-TOPIC-01")} <= set(labels)
    assert "message.read_state" in (folder / results["fine"]["attachments"][0]["source"]).read_text()
