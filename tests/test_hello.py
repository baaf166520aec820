import json
import shlex
import sys

import pytest

from readproof.agents.protocol import AgentError
from readproof.runs.parties.agent_set import discover_agents


def greet(*profiles):
    hello = {"protocol": 1, "sdk": {"name": "x", "version": "1"}, "profiles": list(profiles)}
    hello |= {"integers": "int64", "ordered_events": True, "features": []}
    script = f"input(); print({json.dumps({'id': 1, 'result': hello})!r}, flush=True); input()"
    return discover_agents([f"x={shlex.join([sys.executable, '-Sc', script])}"], print, 1).agents[0].hello


def test_profiles_are_read_in_any_letter_case():
    assert greet("AUN", "Arkret").profiles == ("aun", "arkret")


def test_an_unknown_profile_is_refused():
    with pytest.raises(AgentError, match="arkert"):
        greet("aun", "arkert")
