"""What a sweep's points claim, and which failures it takes for one cause."""

import pytest

from readproof.profiles.aun.moves import moves
from readproof.profiles.moves import Situation
from readproof.runs.known.causes import outline
from readproof.search.sweeping import load_scenarios


@pytest.mark.parametrize(
    ("step", "claim"),
    [
        ({"do": "connect"}, "AUN-CONN-18"),
        ({"do": "restart"}, "AUN-CONN-18"),
        ({"do": "reconnect"}, "AUN-CONN-10"),
        ({"call": "message.read_state"}, "AUN-CONN-10"),
    ],
)
def test_a_new_token_is_demanded_only_of_a_reconnect(step, claim):
    case = {"devices": {"phone": "alice"}, "steps": [{"as": "phone", **step}]}
    situation = Situation(case, "phone", "response", "message.read_state")
    assert [each.claims for each in moves(situation) if each.name == "token-expires"] == [claim]


def test_the_cause_of_one_unusual_payload_explains_no_other():
    scenarios = [each for each in load_scenarios(()) if each.id.startswith("payload.p2p.")]
    outlines = {each.id: tuple(outline(each.steps)) for each in scenarios}
    assert len(outlines) > 2
    assert outlines["payload.p2p.ciphertext"] != outlines["payload.p2p.large-integer"]


def test_a_message_also_meets_a_reconnect_that_waits_for_one_last_answer():
    case = {"devices": {"phone": "alice"}, "steps": [{"as": "phone", "do": "reconnect"}]}
    situation = Situation(case, "phone", "response", "message.v2.put_peer_pk")
    (late,) = (each for each in moves(situation) if each.name == "late-message")
    assert [step.get("as", "settle") for step in late.during] == ["settle", "stranger", "settle"]
