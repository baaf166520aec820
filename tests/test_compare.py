"""`readproof compare`."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from in_process import QUERY, load
from outcomes import agent, failed, passed
from readproof.catalogue.lineups import instances_of
from readproof.engine.results import Status
from readproof.errors import UsageError
from readproof.reports.comparison import terminal_text, write_comparison
from readproof.runs.comparing.changes import compare_runs
from readproof.runs.comparing.reading import FinishedRun, read_run
from readproof.runs.known.excusing import NO_LONGER_FAILS
from support import ROOT, readproof, write

RELEASED = ROOT / "tests" / "released"
CASE = load(QUERY)


def ended(how, name="mine", case="c"):
    (run,) = instances_of(replace(CASE, id=case), [name])
    wrong = failed(run, "wrong")
    ways = {
        "failed": wrong,
        "moved": failed(run, "wrong", step=2),
        "other": failed(run, "other <script>\x1b[2J\n\n# x"),
        "known": replace(wrong, status=Status.KNOWN, reason="a bug"),
        "flaky": replace(wrong, status=Status.KNOWN, is_flaky=True),
        "warned": replace(
            wrong, status=Status.WARNED, findings=(replace(wrong.findings[0], level="should"),)
        ),
        "stale": replace(passed(run), status=Status.FAILED, reason=NO_LONGER_FAILS),
    }
    return ways.get(how) or replace(passed(run), status=Status(how))


def compared(old, new):
    def side(results):
        return FinishedRun(Path("r"), tuple(map(agent, {each.lineup[0] for each in results})), results)

    return compare_runs(side(old), side(new))


@pytest.mark.parametrize(
    ("olds", "news", "kind"),
    [
        ("passed stale", "failed known warned error unsupported not_run", "regressed"),
        ("warned", "failed known error unsupported not_run", "regressed"),
        ("failed known error", "passed stale warned", "mended"),
        ("warned unsupported", "passed", "mended"),
        ("failed known flaky", "other error unsupported not_run", "changed"),
        ("unsupported", "failed", "changed"),
        ("passed", "flaky", "flaky"),
        ("flaky", "passed", "flaky"),
        ("not_run", "passed failed", "first tried"),
        ("failed known flaky", "failed known flaky moved", ""),
        ("passed", "passed stale", ""),
        ("unsupported not_run", "unsupported not_run", ""),
    ],
)
def test_each_change_of_status(olds, news, kind):
    for old in olds.split():
        for new in news.split():
            assert "".join(compared([ended(old)], [ended(new)]).causes) == kind, (old, new)


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        (["before"], ["after"], ["regressed"]),
        (["a@1", "b@1"], ["a@2", "b"], ["regressed"]),
        (["a", "b"], ["a", "c"], ["regressed", "only in old", "only in new"]),
    ],
)
def test_an_agent_is_paired_with_its_successor(old, new, kinds):
    comparison = compared([ended("passed", each) for each in old], [ended("failed", each) for each in new])
    assert [*comparison.causes] == kinds


def test_every_output_goes_by_cause_and_names_what_one_side_lacks(tmp_path):
    rows = ("c.one", "c.two")
    old = [ended("passed", case=each) for each in (*rows, "d", "gone")]
    comparison = compared(old, [*(ended("known", case=each) for each in rows), ended("other", case="d")])
    assert [len(each) for each in comparison.causes["regressed"]] == [2, 1]
    pages = [path.read_text("utf-8") for path in write_comparison(tmp_path, comparison)]
    for text in (terminal_text(comparison).plain, *pages):
        assert "3 regressed, 1 only in old, 0 unchanged" in text
        assert all(
            part in text for part in ("gone[mine]", "known: a bug", "2 runs: mine: step 1, phone: wrong")
        )
        assert not any(part in text for part in ("\x1b", "\n# x"))
    assert not any("<script>" in page for page in pages)


def test_the_command_reads_what_the_first_release_wrote(tmp_path):
    assert readproof(tmp_path, "compare", RELEASED / "shard-1", RELEASED / "run").code == 0
    document = json.loads((RELEASED / "run/results.json").read_bytes())
    document["results"][0] |= {"status": "not_run", "reason": "interrupted"}
    write(tmp_path / "new/results.json", "\ufeff" + json.dumps(document))
    done = readproof(tmp_path, "compare", RELEASED / "run", "new")
    assert (done.code, "advances[python]  passed -> not_run" in done.output) == (1, True), done.output
    assert "1 regressed" in (tmp_path / "reports/compare.md").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "damaged"), ("[]", "damaged"), ('{"format": 1}', "'run' is missing"), ('{"format": 2}', "newer")],
)
def test_bad_results_are_refused(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read_run(write(tmp_path / "results.json", text).parent)


def test_a_run_that_could_not_start_is_not_taken_for_the_one_before(tmp_path):
    shutil.copy(RELEASED / "run/journal.jsonl", tmp_path)
    write(tmp_path / "summary.md", "## readproof: error")
    with pytest.raises(UsageError, match=r"has no results\.json"):
        read_run(tmp_path)


@pytest.mark.parametrize(
    ("baseline", "run", "comparison", "code", "published"),
    [("old", 1, 0, 0, True), ("old", 0, 1, 1, True), ("old", 3, 0, 3, False), ("./out", 0, 0, 2, False)],
)
def test_with_a_baseline_the_action_fails_on_a_regression(
    tmp_path, baseline, run, comparison, code, published
):
    """Stand-ins play uv, Python and readproof."""
    command = f"[ $1 = run ] && exit {run}; echo compared > out/compare.md; exit {comparison}"
    for name, script in {"python": "", "readproof": command}.items():
        write(tmp_path / "readproof/bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    for name in ("old/results.json", "out/compare.md", "job.md"):
        write(tmp_path / name, "")
    variables = {"UV": "true", "AGENT": "a", "OUT": "out", "BASELINE": baseline}
    variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "job.md"}
    script = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][-1]["run"]
    status = subprocess.call(
        ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=os.environ | variables
    )
    assert (status, "compared" in (tmp_path / "job.md").read_text()) == (code, published)
