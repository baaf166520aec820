"""A failure's evidence, its saved history, and the viewer in Chromium."""

import json
import shutil
from dataclasses import replace

import pytest

from browser import chromium
from in_process import INJECT, QUERY, Sdk, run, told
from readproof.engine import context as engine
from readproof.engine.history import Logged
from readproof.errors import UsageError
from readproof.reports.failures import trace_text
from readproof.reports.traces import viewer_link, viewer_url, write_viewer
from readproof.runs import traces
from readproof.runs.traces import read_trace, remove_other_traces, save_trace, with_evidence
from support import FAILING_STEP, PASSING_STEP, ROOT, case, readproof, write, write_cases

SAMPLE = ROOT / "tests/histories/traces/format-1-00000000.js"
HOSTILE = "`); ${globalThis.hacked = 1} \\` </script><img src=x onerror=alert(1)> \u202e\ud800"
EVENT = "{as: phone, event: message.read_changed"
LARGE = 2**53 + 1


class Talkative(Sdk):
    """Logs each call, and adds fields to its result."""

    def __init__(self, **added):
        self.added = added

    async def call(self, usual, fields):
        token = next(each for each in self.context.tap.frames if each.name == "auth.connect").view["params"]
        self.context.note_log("sdk", f"[12:00:00][DEBUG] looking with {token['auth']['token']}\n")
        return await usual() | self.added


def ran(*steps, **keys):
    """Runs a case, and leaves its clean-up out of the history."""
    context = run(*steps, **keys)
    entries = context.history.entries
    del entries[next(each.index for each in entries if getattr(each, "op", "") == "close") :]
    return context


def saved(folder, *steps, **keys):
    context = ran(*steps, **keys)
    folder.mkdir(exist_ok=True)
    write_viewer(folder)
    return save_trace(folder, context, with_evidence(context, context.result))


def evidence(context):
    return [trace_text(line).partition(" ms  ")[2] for line in with_evidence(context, context.result).trace]


def test_the_evidence_of_a_wrong_value_is_its_call_and_no_later_chatter():
    wrong = "{as: phone, call: message.read_state, expect: {scope: group}, level: should}"
    lines = evidence(ran(wrong, "{as: phone, call: group.list_my, deliberate: true}"))
    assert [line.partition("  ")[0] for line in lines] == [
        "phone calls message.read_state",
        "phone → message.read_state",
        "phone ← message.read_state result",
        "phone message.read_state returns",
    ]


def test_an_event_that_nothing_caused_shows_the_last_action_and_not_the_login():
    context = ran(QUERY, f"{EVENT}, deliberate: true}}", timeout_scale=0.1)
    assert "| none of that name came; waited" in told(context)
    assert evidence(context)[0].startswith("phone calls message.read_state")


def test_a_missing_event_says_what_was_looked_for_and_what_came():
    wanted = f"{EVENT}, where: {{owner_aid: $alice.aid, last_read_order: 2}}, deliberate: true}}"
    context = ran(INJECT, f"{EVENT}}}", wanted, timeout_scale=0.1)
    assert 'looked for {"owner_aid": "alice.one.test", "last_read_order": 2}; got {' in told(context)
    assert '"last_read_order": 1}; waited' in told(context)
    injected, handled, sought = evidence(context)
    assert (injected.endswith("(injected)"), handled[:34]) == (True, "phone handles message.read_changed")
    assert context.saved["alice"]["aid"] in sought


def test_no_log_line_is_cut_and_a_log_past_the_limit_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "MAX_LOGGED_LINES", 3000)
    monkeypatch.setattr(traces, "MAX_ENTRIES", 10)
    context, lines = run(QUERY), ["x" * 200_000, *map(str, range(2999))]
    context.note_log("sdk", "\r\n".join([*lines, "lost", "lost"]))
    history = read_trace(tmp_path / save_trace(tmp_path, context, context.result).history)
    *kept, last = (each.text for each in history.entries if isinstance(each, Logged))
    assert (kept, "keeps only 3000 lines" in last) == (lines, True)
    assert (len(history.entries), history.left_out > 0) == (3011, True)


def test_a_saved_history_holds_no_secret_however_it_is_nested(tmp_path):
    sdk = Talkative(api_key="k-123", deep=[{"password": ["p-456"], "text": "Bearer b-789"}], odd=float("nan"))
    context = run(QUERY, sdk=sdk)
    text = (tmp_path / save_trace(tmp_path, context, context.result).history).read_text("utf-8")
    token = next(each for each in context.tap.frames if each.name == "auth.connect").view["params"]["auth"]
    assert [each for each in ("k-123", "p-456", "b-789", "NaN", token["token"]) if each in text] == []
    assert "looking with <redacted>" in text


def test_format_1_loads_and_a_newer_one_is_refused(tmp_path):
    history = read_trace(SAMPLE)
    assert (history.format, history.result.status) == (1, "failed")
    assert history.entries[history.evidence[0]].subject == "message.read_state"
    newer = write(tmp_path / "newer.js", SAMPLE.read_text("utf-8").replace('"format":1', '"format":2'))
    with pytest.raises(UsageError, match="format 2 is newer"):
        read_trace(newer)


def test_only_our_own_unreported_histories_are_removed(tmp_path):
    kept, _ = saved(tmp_path, QUERY), saved(tmp_path, QUERY)
    write(tmp_path / "traces/bundle-0123abcd.js", "mine")
    remove_other_traces([kept], tmp_path)
    assert {f"traces/{path.name}" for path in tmp_path.glob("traces/*")} == {
        kept.history,
        "traces/bundle-0123abcd.js",
    }


def test_the_flags_choose_the_histories_and_the_log_and_a_merge_keeps_them(tmp_path):
    path = write_cases(tmp_path / "cases.yaml", case("fails", FAILING_STEP), case("fine", PASSING_STEP))
    arguments = ["run", path, "--agent", "python", "--keep-going", "--shard", "1/1"]

    def logged(done):
        files = sorted(tmp_path.glob("reports/traces/*"))
        assert files == sorted(
            tmp_path / "reports" / each["history"] for each in done.results.values() if each["history"]
        )
        return ["calling message.read_state" in file.read_text("utf-8") for file in files]

    done = readproof(tmp_path, *arguments)
    assert logged(done) == [False]
    assert f"view   {tmp_path.as_uri()}/reports/trace.html#run=traces/fails-python-" in done.output
    assert logged(readproof(tmp_path, *arguments, "--resume", "--trace", "all", "--sdk-log")) == [True, True]
    (tmp_path / "reports").rename(tmp_path / "shard")
    assert logged(readproof(tmp_path, "merge", "shard")) == [True, True]


def test_fastauns_own_line_stands_with_the_held_frame(tmp_path):
    done = readproof(tmp_path, "run", "--agent", "fastaun", "-k", "push-races-the-backlog.group", "--sdk-log")
    (result,) = done.results.values()
    lines = [line["note"] or line["summary"].partition(":")[0] for line in result["trace"]]
    assert {"held", "pull gate coalesced"} <= set(lines), done.output


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One case in two report folders. In the newer, one result has a further field and the next is wrong."""
    root = tmp_path_factory.mktemp("runs")
    steps = [
        "{as: phone, call: group.list_my, deliberate: true}",
        "{as: phone, call: message.read_state, expect: {scope: p2p}}",
    ]
    old = saved(old_folder := root / "old #1", *steps, sdk=Talkative())

    class Wrong(Talkative):
        async def call(self, usual, fields):
            result = await super().call(usual, fields)
            return result | {"scope": HOSTILE, "order": LARGE} if "scope" in result else result | {"new": 1}

    return (old_folder, old), (root / "new", saved(root / "new", *steps, sdk=Wrong(), title=HOSTILE[:-1]))


def test_it_opens_on_the_evidence_offline_and_keeps_text_and_numbers_exact(browser, runs):
    browser.open(viewer_url(*runs[1]), ".row")
    assert browser.texts(".row .kind") == ["call", "wire →", "wire ←", "return", "miss"]
    assert 'scope: expected "p2p"' in browser.texts("#expected")[0]
    (payload,) = browser.texts("#payload pre")
    assert (json.loads(payload)["scope"], f'"order": {LARGE}' in payload) == (HOSTILE, True)
    assert "\u202e" not in browser.texts("body > :not(script)")[0] + payload
    assert (browser.texts("img"), browser.value("globalThis.hacked")) == ([], None)
    assert {each["request"]["url"][:5] for each in browser.heard("Network.requestWillBeSent")} == {"file:"}


def test_the_keyboard_unfolds_filters_by_step_searches_and_copies(browser, runs):
    browser.open(viewer_url(*runs[1]), ".row")
    browser.press("Home", "Enter")
    assert "auth.connect" in "".join(browser.texts(".row"))
    browser.press("]", "]")
    assert browser.texts(".step") == ["1phone: call group.list_my"]
    assert browser.texts(".row .kind") == ["call", "log", "wire →", "wire ←", "return"]
    browser.press("Escape", "/", *str(LARGE))
    assert (browser.texts(".row .kind"), browser.texts("mark")) == (["return"], [str(LARGE)] * 2)
    browser.value(
        "navigator.clipboard.writeText = async (text) => { globalThis.copied = text }; timeline.focus()"
    )
    browser.press("c")
    assert json.loads(browser.value("copied"))["order"] == LARGE


def test_runs_of_two_folders_stand_side_by_side_with_the_first_difference(browser, runs, tmp_path):
    old, new = runs
    browser.open(f"{tmp_path.as_uri()}/{viewer_link(tmp_path, new, old)}", ".two .row")
    (flag,) = browser.texts(".flag")
    assert flag.startswith('First difference: scope: "`);')
    assert flag.endswith('"p2p" on the right')
    browser.open(viewer_url(*old), ".row")
    again = saved(
        tmp_path,
        "{as: phone, call: group.list_my, deliberate: true}",
        "{as: phone, call: message.read_state, expect: {scope: p2p}}",
    )
    browser.choose_file("#file", tmp_path / again.history)
    browser.wait_for(".two .row")
    assert (browser.texts(".flag"), browser.texts("#expected .passed")) == (
        [],
        ["The two runs do not differ."],
    )


def test_the_viewer_opens_format_1_and_says_why_it_cannot_open_another_file(browser, runs, tmp_path):
    write_viewer(tmp_path)
    shutil.copytree(SAMPLE.parent, tmp_path / "traces")
    write(tmp_path / "traces/newer.js", SAMPLE.read_text("utf-8").replace('"format":1', '"format":2'))
    write(tmp_path / "other.js", "globalThis.hacked = 1")
    result = runs[0][1]
    browser.open(viewer_url(tmp_path, replace(result, history=f"traces/{SAMPLE.name}")), ".miss")
    for name, why in {
        "traces/newer.js": "2 is newer",
        "traces/gone.js": "missing",
        "other.js": "no history",
    }.items():
        browser.open(viewer_url(tmp_path, replace(result, history=name)), "#problem p")
        assert (why in browser.texts("#problem")[0], browser.value("globalThis.hacked")) == (True, None)
