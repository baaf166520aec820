"""Files, text and the other subcommands on Windows."""

import subprocess

import pytest

import arkret_vectors
from readproof.errors import BrokenError
from readproof.files import writing
from readproof.system import split_command
from support import COMMAND, FAILING_STEP, case, query, readproof, write, write_cases


@pytest.mark.parametrize("change", [writing.remove_file, lambda path: writing.replace_file(path, "new")])
def test_an_open_file_is_waited_for_and_then_named(tmp_path, monkeypatch, change):
    path = write(tmp_path / "report.html", "old")
    with path.open() as held:
        monkeypatch.setattr(writing.time, "sleep", lambda _: None)
        with pytest.raises(BrokenError, match=r"report\.html: it is in use"):
            change(path)
        assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
        monkeypatch.setattr(writing.time, "sleep", lambda _: held.close())
        change(path)
    assert "old" not in [each.read_text() for each in tmp_path.iterdir()]


def test_text_outside_the_code_page_is_kept_and_the_rerun_line_works(tmp_path):
    cases = [case("echoes", query("话题😀")), case("fails", FAILING_STEP, title="已读 → é")]
    path = write_cases(tmp_path / "my $cases" / "cases.yaml", *cases)
    done = readproof(tmp_path, "run", path, "--agent", "python", "--keep-going", env={"PYTHONUTF8": "0"})
    assert done.statuses == {"echoes[python]": "passed", "fails[python]": "failed"}, done.output
    assert r"\u5df2\u8bfb" in done.output
    assert "已读 → é" in [result["title"] for result in done.results.values()]
    rerun = next(line for line in done.output.splitlines() if "rerun" in line).partition("readproof ")[2]
    assert rerun == r"run 'my $cases\cases.yaml' --agent python -k fails"
    assert readproof(tmp_path, *split_command(rerun)).statuses == {"fails[python]": "failed"}


def test_vectors_take_a_wildcard_that_no_shell_has_expanded(tmp_path):
    fixtures = arkret_vectors.write_checkout(tmp_path / "my spec")
    done = readproof(tmp_path, "vectors", fixtures / "*.json", "--agent", "python")
    assert (done.code, done.statuses["vector:event.message.proof[python]"]) == (0, "passed"), done.output


def test_two_workers_share_a_served_server_and_call_its_hooks(tmp_path):
    restart = {"control": "restart"}
    cases = [case("asks", query("a")), case("restarts", query("a"), restart), case("asks-again", query("b"))]
    path = write_cases(tmp_path / "cases.yaml", *cases)
    serve = [*COMMAND, "serve", "--quiet", "--manifest", "my server/server.yaml"]
    with subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            next(line for line in server.stdout if line.startswith(b"manifest"))
            done = readproof(tmp_path, "run", path, "--server", "my server", "-n", "2")
        finally:
            server.kill()
    assert (done.code, [*done.statuses.values()]) == (0, ["passed"] * 3), done.output
