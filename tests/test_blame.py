"""A case with no expectation fails what the model forbids, and blame comes from the frames."""

from serving import REPORT, SENT, served
from support import case, faulty, readproof, write_cases

DEVICES = {"phone": "alice", "sender": {"user": "bob", "agent": "wire"}}
QUERY = {"as": "phone", "call": "message.read_state"}


def only_result(folder, steps, *flags):
    cases = write_cases(folder / "cases.yaml", case("plain", *steps, devices=DEVICES))
    (result,) = readproof(folder, "run", cases, "--timeout-scale", 0.1, *flags).results.values()
    return result


def test_an_sdk_that_never_fetches_its_backlog_fails(tmp_path):
    steps = [{"as": "phone", "do": "disconnect"}, SENT, {"as": "phone", "do": "connect"}]
    result = only_result(tmp_path, steps, "--agent", faulty("lazy", "no-offline-pull"))
    assert (result["status"], result["blamed"]) == ("failed", "lazy")
    assert [(each["requirement"], bool(each["evidence"])) for each in result["findings"]] == [
        ("AUN-XSDK-03", True)
    ]


def test_a_server_that_answers_from_a_stale_cache_fails_and_its_sdk_does_not(tmp_path):
    with served(tmp_path, "--fault", "answers-are-cached") as server:
        result = only_result(
            tmp_path, [SENT, REPORT, QUERY, SENT, REPORT, QUERY], "--agent", "python", *server.urls
        )
    assert (result["status"], result["blamed"]) == ("failed", "one.test")


def test_an_sdk_that_loses_an_event_of_the_proxys_is_blamed_and_the_server_is_not(tmp_path):
    position = {"topic_key": "inbox", "last_read_message_id": "m", "last_read_order": 1}
    steps = [
        {"as": "phone", "inject": "message.read_changed", "params": position},
        {"as": "phone", "event": "message.read_changed"},
    ]
    with served(tmp_path) as server:
        result = only_result(
            tmp_path, steps, "--agent", faulty("deaf", "event-for-a-new-key-is-dropped"), *server.urls
        )
    assert (result["status"], result["blamed"]) == ("failed", "deaf")
    assert "AUN-CACHE-01" in result["hint"]


def test_an_sdk_is_not_blamed_for_a_row_that_the_servers_page_lacks(tmp_path):
    selection = ["--agent", "python", "-k", "history-is-the-same-after-a-report.p2p"]
    with served(tmp_path, "--fault", "read-messages-leave-the-inbox") as server:
        (result,) = readproof(tmp_path, "run", *selection, *server.urls).results.values()
    assert (result["status"], result["blamed"]) == ("failed", "")
