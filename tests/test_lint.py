"""A case that cannot fail is refused when it is read, or is an error when it runs."""

import pytest

from in_process import INJECT, QUERY, load, run, told
from readproof.catalogue.loading import passed_over, read_case_file
from readproof.errors import CaseError, UsageError
from support import PASSING_STEP, case, readproof, write, write_cases

CHANGED = "message.read_changed"
SEND = "{as: phone, send: {to: alice}, save: hello}"
READ = "as: phone, call: message.read, params: {topic_key: inbox, last_read_message_id: m-1}"
PENDING = "{as: phone, call: message.read_state, pending: p}"


def no_event(where):
    return f"{{as: phone, no_event: {CHANGED}, where: {{{where}}}}}"


def no_frame(selector):
    return f"{{as: phone, no_frame: {{{selector}}}}}"


def rewrite(changes):
    return f"{{as: phone, rewrite: {{response: message.read_state}}, with: {{{changes}}}}}"


# The last step of each has the slip. Then comes what the refusal says.
SLIPS = [
    (no_event("topickey: inbox"), "did you mean 'topic_key'?"),
    (no_event("colour: red"), "there is no field 'colour'"),
    (no_event("params: {topic_key: inbox}"), "there is no field 'params'"),
    (no_event("last_read_order: '1'"), "'last_read_order' is never"),
    (no_event("last_read_order: {$gt: '0'}"), "cannot be compared"),
    (no_event("topic_key: {$contains: [inbox]}"), "'topic_key' is never"),
    (no_event("scope: P2P"), "'scope' is never"),
    (no_event("owner_aid: alice"), "only the case's label"),
    (no_event("owner_aid: alice.one.test"), "write $alice.aid"),
    (no_event("owner_aid: alice.aid"), "did you mean '$alice.aid'?"),
    (no_event("owner_aid: $alice.aidd"), "did you mean 'aid'?"),
    (no_event("owner_aid: $alice"), "did you mean '$alice.aid'?"),
    (SEND, no_event("last_read_message_id: $hello"), "did you mean '$hello.id'?"),
    (INJECT, no_event("topic_key: inbx"), "did you mean 'inbox'?"),
    (INJECT, "{control: hold_writes, params: {topic_key: inobx}}", "did you mean 'inbox'?"),
    (f"{{as: phone, no_event: {CHANGED}, handler: group.read_changed}}", f"never {CHANGED}"),
    (f"{{as: phone, unsubscribe: {CHANGED}}}", f"{{as: phone, no_event: {CHANGED}}}", "has unsubscribed"),
    ("{as: phone, subscribe: message.recieved}", "did you mean 'message.received'?"),
    (f"{{as: phone, subscribe: {CHANGED}, name: extra}}", "{as: phone, subscribe: extra}", "is a handler"),
    (no_frame("request: message.readstate"), "did you mean 'message.read_state'?"),
    (no_frame("request: message.mark_seen"), "unknown method"),
    (no_frame(f"request: {CHANGED}"), "select it with `event`"),
    (no_frame(f"event: event/{CHANGED}"), "leave out 'event/'"),
    (no_frame(f"event: {CHANGED}, where: {{topic_key: inbox}}"), "put it under `params`"),
    (no_frame("request: message.read, where: {params: {slot_id: a}}"), "do not see 'slot_id'"),
    ("{as: link, no_frame: {request: federation.call}}", "all users live in one domain"),
    ("{as: phone, drop: {response: message.readstate}}", "did you mean 'message.read_state'?"),
    ("{as: phone, hold: {response: message.readstate}, name: h}", "did you mean 'message.read_state'?"),
    (no_frame(f"event: {CHANGED}, where: {{method: {CHANGED}}}"), "leave `method` out"),
    (no_frame("response: message.read, where: {result: {}, error: {}}"), "both a result and an error"),
    (no_frame("response: message.read, where: {error: {cod: 1}}"), "did you mean 'code'?"),
    (no_frame("response: message.read, where: {error: {code: '-32601'}}"), "'code' is never"),
    (INJECT, no_event("last_read_order: 1.0"), "'last_read_order' is never"),
    (INJECT, no_event("topic_key: {$one_of: [inbx]}"), "did you mean 'inbox'?"),
    (no_event("owner_aid: '{alice.aid}'"), "did you mean '$alice.aid'?"),
    (rewrite("params: {topic_key: a}"), "rewrite the request"),
    (rewrite(""), "changes nothing"),
    (rewrite("states: []"), "put it under `result`"),
    (rewrite("result.staets: []"), "did you mean 'states'?"),
    ("{as: phone, call: message.raed, refused: true}", "did you mean 'message.read'?"),
    ("{as: phone, raw: message.mark_seen, refused: true}", "unknown method"),
    ("{as: phone, call: message.read, params: {topickey: t}, refused: true}", "did you mean 'topic_key'?"),
    (PENDING, "add `await: p`"),
    (f"{{{READ}, expect: {{updatde: {{$absent: true}}}}}}", "did you mean 'updated'?"),
    (f"{{{READ}, expect: {{changed: {{$not: true}}}}}}", "put it under `states`"),
    (f"{{{READ}, expect: {{states: {{$contains: []}}}}}}", "always holds"),
    (f"{{as: phone, event: {CHANGED}, expect: {{owner_aid: {{$not: alice}}}}}}", "only the case's label"),
    (SEND, "{as: phone, check: $hello.id, expect: $hello.id}", "with itself"),
    (SEND, "{as: phone, check: hello, expect: {$not: 7}}", "did you mean '$hello'?"),
    ("{as: phone, do: disconnect, refused: true}", "`refused` has no effect"),
]


def refusal(*steps, **keys):
    with pytest.raises(UsageError) as refused:
        load(*steps, **keys)
    return f"{refused.value.cause} | {refused.value.hint}"


@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip[-2])
def test_a_slip_is_refused_unless_it_is_deliberate(slip):
    *steps, last, said = slip
    assert said in refusal(*steps, last)
    assert load(*steps, f"{last[:-1]}, deliberate: true}}").steps[-1].is_deliberate


@pytest.mark.parametrize(
    "steps",
    [
        [INJECT, no_event("topic_key: Inbox")],
        [INJECT, no_event("last_read_message_id: m-2")],
        [no_event("access_token: {$not: {$absent: true}}")],
        [f"{{as: phone, event: {CHANGED}, expect: {{mapping_status: {{$not: resolved}}}}}}"],
        ["{as: phone, call: message.read, params: {topicKey: t}, refused: true}"],
        ["{as: phone, raw: message.mark_seen, refused: {code: -32601}}"],
        ["{as: phone, call: message.send, params: {to: $alice.aid, payload: {topickey: 1}}}"],
        [PENDING, "{as: phone, do: drop}"],
        ["{as: phone, subscribe: state_change}", "{as: phone, event: state_change, where: {state: ready}}"],
    ],
)
def test_what_only_looks_like_a_slip_is_read(steps):
    assert len(load(*steps).steps) == len(steps)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"users": {"alcie": {"domain": "two"}}}, "did you mean 'alice'?"),
        ({"table": {"a": {"topic": "a"}, "b": {"topic": "b"}}}, "write $topic"),
        ({"requires": ["int64", "safe-number"]}, "never runs"),
    ],
)
def test_a_slip_outside_the_steps_is_refused(keys, said):
    assert said in refusal(QUERY, **keys)


def test_a_call_is_awaited_in_each_round():
    assert "not awaited before" in refusal(f"{{repeat: 2, steps: [{PENDING}]}}", "{await: p}")


def test_arkret_has_names_of_its_own():
    assert "did you mean 'signal.command.send'?" in refusal(
        no_frame("request: signal.command.sned"), profile="arkret"
    )


@pytest.mark.parametrize(
    "steps",
    [
        [QUERY, "{as: phone, drop: {response: message.read_state}}"],
        ["{as: phone, drop: {response: group.read_state}}", QUERY],
        ["{as: phone, hold: {response: message.read_state}, name: h}", "{release: h}", QUERY],
        ["{as: phone, drop: {request: message.read_state, where: {params: {topic_key: news}}}}", QUERY],
        [rewrite("result.route.hops: 1"), QUERY],
    ],
    ids=["too-late", "other-method", "released-too-soon", "other-params", "no-such-object"],
)
def test_a_disturbance_that_never_fires_is_an_error_of_the_case(steps):
    with pytest.raises(CaseError, match="never fired"):
        run(*steps)
    meant = [f"{step[:-1]}, deliberate: true}}" for step in steps]
    assert told(run(*meant)) == ""


def test_lint_names_every_case_with_a_slip(tmp_path):
    slips = [{"as": "phone", "no_frame": {"request": name}} for name in ("message.raed", "group.raed")]
    write_cases(tmp_path / "mine.yaml", case("a", slips[0]), case("b", PASSING_STEP), case("c", slips[1]))
    done = readproof(tmp_path, "lint", "mine.yaml")
    assert (done.code, done.output.count("error: mine.yaml:")) == (2, 2)


def test_a_skipped_case_file_is_named(tmp_path):
    write_cases(tmp_path / "mine/good.yaml", case("good", PASSING_STEP))
    for name in ("agent.yaml", "more.json", ".hidden.yaml"):
        write_cases(tmp_path / "mine" / name, case("lost", PASSING_STEP))
    write(tmp_path / "mine/sdk/agent.yaml", "name: mine\ncommand: [agent]\n")
    assert len(passed_over([tmp_path / "mine"])) == 3
    for command in (["lint"], ["run", "--agent", "python"]):
        assert "mine/agent.yaml was skipped" in readproof(tmp_path, *command, "mine").output


def test_a_cycle_of_links_is_entered_once(tmp_path):
    write_cases(tmp_path / "mine/good.yaml", case("good", PASSING_STEP))
    for name in ("one", "two", "three"):
        (tmp_path / "mine" / name).symlink_to(tmp_path / "mine")
    (tmp_path / "mine/self.yaml").symlink_to(tmp_path / "mine/self.yaml")
    assert readproof(tmp_path, "lint", "mine").output == "1 case: all valid\n"


ROWS = {f"r{number}": {"topic": f"t{number}"} for number in range(1000)}
ASK = {**PASSING_STEP, "params": {"topic_key": "$topic"}}
ROUNDS = {"repeat": 100_000, "steps": [PASSING_STEP]}


@pytest.mark.parametrize(
    ("cases", "cause"),
    [
        ([case(f"c{n}", ASK, table=ROWS) for n in range(20)], "tables of this file expand"),
        ([case("c", *[ASK] * 500, table=ROWS)], "tables of this file expand"),
        ([case("c", {"repeat": 100_000, "steps": [[PASSING_STEP] * 1000]})], "repeats to more than"),
        ([case("c", {"repeat": 400, "steps": [{**ROUNDS, "repeat": 400}]})], "repeats to more than"),
        ([case("c", *[ROUNDS] * 11)], "run more than 1,000,000 steps"),
        ([case("c", ROUNDS, ASK, table=ROWS)], "run more than 1,000,000 steps"),
    ],
    ids=["cases-by-rows", "steps-by-rows", "spliced", "nested", "many-repeats", "repeats-by-rows"],
)
def test_limits_do_not_multiply(tmp_path, cases, cause):
    with pytest.raises(UsageError, match=cause):
        list(read_case_file(write_cases(tmp_path / "large.yaml", *cases)))
