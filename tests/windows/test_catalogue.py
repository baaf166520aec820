"""The catalogue on Windows. `-k "not whole"` leaves a sample of it."""

import re
import subprocess

import pytest

from support import COMMAND, readproof

SAMPLE = ("-k", "one-call or advance-is or receipt-is or survives-a-server")
RUN = ("run", "--agent", "python")


@pytest.fixture(params=[SAMPLE, ("--complete",)], ids=["sample", "whole"])
def selection(request):
    return request.param


def test_the_whole_catalogue_passes(tmp_path):
    done = readproof(tmp_path, *RUN, "--complete", "--keep-going")
    assert (done.code, done.report["verdict"]) == (0, "pass"), done.output


def test_two_workers_pass(tmp_path, selection):
    done = readproof(tmp_path, *RUN, *selection, "--keep-going", "-n", "2", "--allure")
    assert done.code == 0, done.output


def test_a_generated_agent_in_a_folder_with_a_space_passes_the_whole_catalogue(tmp_path):
    assert readproof(tmp_path, "new-agent", "my sdk", "--language", "python").code == 0
    cache = {"READPROOF_CACHE": str(tmp_path / "my cache")}
    done = readproof(tmp_path, "run", "--agent", r".\my sdk", "--complete", "--keep-going", env=cache)
    assert (done.code, done.report["verdict"]) == (0, "pass"), done.output


def test_a_killed_run_is_resumed(tmp_path, selection):
    with subprocess.Popen([*COMMAND, *RUN, *selection], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        next(line for line in run.stdout if line.startswith(b"contract"))
        run.kill()
    done = readproof(tmp_path, *RUN, *selection, "--keep-going", "--resume")
    assert done.code == 0, done.output
    assert re.search(r"reusing [1-9]\d* results?, running [1-9]", done.output), done.output
