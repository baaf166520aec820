import shlex
import signal
import subprocess

import pytest

from support import COMMAND, case, is_running, query, scripted_agent, write_cases


@pytest.mark.parametrize("name", ["sigterm", "sighup"])
def test_a_background_job_stops_writes_its_reports_and_ends_a_hung_agent(tmp_path, name):
    def as_a_background_job():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.

    path = write_cases(tmp_path / "cases.yaml", case("hangs", query(f"do:{name}-and-hang")))
    command = shlex.join([*COMMAND, "run", str(path), "--agent", str(scripted_agent(tmp_path))])
    done = subprocess.run(
        ["sh", "-c", f"echo $$ > armed; exec {command}"],
        cwd=tmp_path,
        preexec_fn=as_a_background_job,
        capture_output=True,
        check=False,
    )
    assert (done.returncode, (tmp_path / "reports/summary.md").exists()) == (130, True)
    assert not is_running(int((tmp_path / "agent.pid").read_text("utf-8")))
