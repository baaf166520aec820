"""Among several SDKs, the one at fault is blamed alone."""

import pytest

from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from support import faulty, readproof

SELECTION = "(cross-sdk or integer-in-a-result) and p2p"


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ("integers-pass-through-a-double", "last_read_order"),
        ("field-name-is-camel-case", "lastReadMessageId"),
        ("result-loses-its-nulls", "current_device_seq"),
    ],
)
def test_a_faulty_client_is_caught_and_blamed_alone(tmp_path, fault, field):
    agents = ["--agent", faulty("bad", fault), "--agent", "typescript", "--agent", "go"]
    done = readproof(tmp_path, "run", *agents, "--keep-going", "-k", SELECTION)
    failures = [
        result for result in done.results.values() if result["status"] not in ("passed", "unsupported")
    ]
    assert (done.code, {result["blamed"] for result in failures}) == (1, {"bad"})
    assert field in done.output


def test_a_difference_is_a_table_with_a_column_per_sdk_even_without_keep_going(tmp_path):
    done = readproof(
        tmp_path,
        "run",
        "--agent",
        faulty("bad", "result-loses-its-nulls"),
        "--agent",
        "go",
        "-k",
        "query-parity.p2p",
    )
    rows = [line.split() for line in done.output.splitlines()]
    assert ["field", "contract", "bad", "go"] in rows
    assert ["states[0].current_device_seq", "null", "-", "!", "null"] in rows


def test_the_shared_aid_matrix_has_every_ordered_pair_and_a_lone_agent_gets_a_partner():
    (matrix,) = (case for case in load_cases() if case.id == "shared-aid-matrix.group")
    assert [len(instances_of(matrix, list("abcde")[:count])) for count in (4, 5)] == [12, 20]
    assert [run.lineup for run in instances_of(matrix, ["mine"], "python")] == [
        ("mine", "python"),
        ("python", "mine"),
    ]
