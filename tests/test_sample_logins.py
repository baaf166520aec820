"""The sample's own logins, also on a busy machine."""

import shlex
import sys

from support import ROOT, case, readproof, write_cases

SLOW = f"slow={shlex.join([sys.executable, str(ROOT / 'tests/agents/slow.py')])}"
SESSION = {"as": "phone", "frame": {"response": "auth.connect"}}


def test_a_connect_during_a_reconnect_opens_one_session(tmp_path):
    steps = [
        {"as": "phone", "overlap": ["reconnect", "connect"]},
        *[SESSION] * 2,
        {"as": "phone", "call": "message.read_state"},
        {"as": "phone", "no_frame": {"response": "auth.connect"}},
    ]
    path = write_cases(tmp_path / "c.yaml", case("one-session", *steps))
    done = readproof(tmp_path, "run", path, "--agent", "python", "--agent", SLOW)
    assert done.statuses == {"one-session[python]": "passed", "one-session[slow]": "passed"}, done.output
