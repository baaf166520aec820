"""What AUN's documents say of logins, groups and delivery, where no case can ask it of every server."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from readproof.pki import Authority
from readproof.profiles.aun.reference.domain import Domain
from readproof.profiles.aun.reference.store import Account, Store

AUTHORITY = Authority()
CREDENTIALS = {name: AUTHORITY.issue(f"{name}.one.test") for name in ("alice", "bobby")}
ALICE = "alice.one.test"


class Gateway:
    def __init__(self, runner):
        self.runner, self.now, store = runner, 1_700_000_000_000, Store()
        store.accounts = {each.name: Account(each.cert_pem) for each in CREDENTIALS.values()}
        self.domain = Domain("one.test", AUTHORITY, store, clock=lambda: self.now)

    def online(self, user, **changes):
        client = Client(self, user)
        assert client.connect(**changes)["result"]["status"] == "ok"
        return client


class Client:
    def __init__(self, gateway, user="alice"):
        self.gateway, self.credential, self.frames, self.closed_with = gateway, CREDENTIALS[user], [], None
        self.connection = gateway.domain.accept(self.frames.append, self.close)

    def close(self, code, _):
        self.closed_with = code
        self.gateway.domain.forget(self.connection)

    def ask(self, method, /, **params):
        async def exchange():
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            self.gateway.domain.receive(self.connection, json.dumps(request))
            while len(asyncio.all_tasks()) > 1:
                await asyncio.sleep(0)

        self.frames.clear()
        self.gateway.runner.run(exchange())
        return next(frame for frame in self.frames if "id" in frame)

    def call(self, method, /, **params):
        return self.ask(method, **params)["result"]

    def code(self, method, /, **params):
        return self.ask(method, **params)["error"]["code"]

    def proof(self, text="{nonce}:7"):
        aid = self.credential.name
        begun = self.call("auth.aid_login1", aid=aid, cert=self.credential.cert_pem, client_nonce="n")
        login = {"aid": aid, "request_id": begun["request_id"], "nonce": begun["nonce"], "client_time": 7}
        return {**login, "signature": self.credential.sign(text.format(**begun))}

    def connect(self, **changes):
        token = self.call("auth.aid_login2", **self.proof())["token"]
        usual = {"nonce": self.connection.nonce, "auth": by_token(token), "device": {"id": "phone"}}
        return self.ask("auth.connect", **usual | changes)


def by_token(token):
    return {"method": "kite_token", "token": token}


@pytest.fixture
def gateway():
    with asyncio.Runner() as runner:
        yield Gateway(runner)


@pytest.fixture
def team(gateway):
    """The owner's client, the member's, and the group as params. One message is from before the member."""
    owner = gateway.online("bobby")
    group = {"group_id": owner.call("group.create", name="Team")["group"]["group_id"]}
    owner.call("group.send", **group, payload={"text": "before"})
    owner.call("group.add_member", **group, aid=ALICE)
    return owner, gateway.online("alice"), group


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"nonce": ""}, 4000),
        ({"nonce": "another"}, 4010),
        ({"device": {}, "client": {"slot_id": "a"}}, 4000),
        ({"options": {"kind": "medium"}}, 4000),
        ({"auth": {"method": "pairing_code", "code": "123"}}, 4001),
    ],
)
def test_a_bad_connect_has_the_gateways_code(gateway, changes, code):
    assert Client(gateway).connect(**changes)["error"]["code"] == code


def test_a_protocol_mismatch_names_both_ranges_and_closes_the_socket(gateway):
    client, offered = Client(gateway), {"min": "9.0", "max": "9.0"}
    error = client.connect(protocol=offered)["error"]
    assert error["code"] == -32000
    assert error["data"] == {"server_range": {"min": "1.0", "max": "1.0"}, "client_range": offered}
    assert client.closed_with == 1002


def test_a_connect_needs_no_device_and_tells_the_identity(gateway):
    assert Client(gateway).connect(device={})["result"]["identity"]["aid"] == ALICE


@pytest.mark.parametrize("signed", ["{nonce}", "{nonce}:7"])
def test_a_connect_by_aid_takes_either_signature_and_gives_a_token(gateway, signed):
    client = Client(gateway)
    token = client.connect(auth={"method": "aid", **client.proof(signed)})["result"]["token"]
    gateway.online("alice", auth=by_token(token))


def test_a_logins_nonce_works_once_and_for_a_minute(gateway):
    client = Client(gateway)
    assert client.code("auth.aid_login2", **client.proof("something else")) == -32003
    used, late = client.proof(), client.proof()
    client.call("auth.aid_login2", **used)
    assert client.code("auth.aid_login2", **used) == -32002
    gateway.now += 60_001
    assert client.code("auth.aid_login2", **late) == -32002


def test_an_expired_token_is_refreshed_once(gateway):
    client = Client(gateway)
    old = client.call("auth.aid_login2", **client.proof())
    gateway.now += old["expires_in"] * 1000 + 1
    assert client.connect(auth=by_token(old["access_token"]))["error"]["code"] == 4001
    new = client.call("auth.refresh_token", refresh_token=old["refresh_token"])
    gateway.online("alice", auth=by_token(new["access_token"]))
    again = client.call("auth.refresh_token", refresh_token=old["refresh_token"])
    assert (again["success"], again["relogin_required"]) == (False, True)


def test_a_slot_holds_the_newest_long_connection_and_ten_short_ones(gateway):
    first = gateway.online("alice", client={"slot_id": "app cli"})
    short = {"client": {"slot_id": "app"}, "options": {"kind": "short"}}
    for _ in range(10):
        gateway.online("alice", **short)
    assert Client(gateway).connect(**short)["error"]["code"] == 4013
    assert first.closed_with is None
    gateway.online("alice", client={"slot_id": "app/daemon"})
    assert first.closed_with == 4009


def test_a_payload_may_have_one_megabyte(gateway):
    sender, room = gateway.online("bobby"), 1024 * 1024 - 20
    assert sender.call("message.send", to=ALICE, payload={"text": "x" * room})["status"] == "sent"
    assert sender.code("message.send", to=ALICE, payload={"text": "x" * (room + 20)}) == -32603


@pytest.mark.parametrize(
    "params",
    [
        {"to": ALICE},
        {"payload": {}},
        {"to": "nobody.one.test", "payload": {}},
        {"to": ALICE, "payload": {}, "device_id": "unknown"},
    ],
)
def test_a_bad_send_has_the_manuals_code(gateway, params):
    assert gateway.online("bobby").code("message.send", **params) == -32603


def test_a_repeated_send_is_one_message_which_keeps_need_render(gateway):
    reader, sender = gateway.online("alice"), gateway.online("bobby")
    message = {"to": ALICE, "payload": {}, "message_id": "m-1", "need_render": False}
    assert [sender.call("message.send", **message)["status"] for _ in range(2)] == ["sent", "duplicate"]
    for method in ("message.pull", "message.v2.pull"):
        page = reader.call(method)
        assert [row["need_render"] for row in page["messages"]] == [False]
        assert (page["page_need_render_count"], page["page_non_render_count"]) == (0, 1)


@pytest.mark.parametrize("name", ["up_to_seq", "seq", "ack_seq"])
def test_an_ack_takes_each_documented_name_for_its_seq(gateway, name):
    reader = gateway.online("alice")
    seq = gateway.online("bobby").call("message.send", to=ALICE, payload={})["seq"]
    peer = {"cursor_scope": "peer", "sender_aid": "bobby.one.test"}
    assert reader.code("message.ack", **peer) == -32602
    assert reader.call("message.ack", **peer, **{name: seq})["peer_ack_seq"] == seq


def test_a_member_sees_only_what_was_sent_after_it_joined(team):
    owner, member, group = team
    owner.call("group.send", **group, payload={"text": "after"})
    page = member.call("group.pull", **group)
    assert [row["payload"]["text"] for row in page["messages"]] == ["after"]
    assert page["earliest_available_message_seq"] == 2
    assert page["cursor"] == {"current_seq": 1, "join_seq": 1, "latest_seq": 2, "unread_count": 1}
    assert member.call("group.ack_messages", **group, msg_seq=0)["cursor"] == 1
    assert member.call("group.ack_messages", **group, msg_seq=99)["cursor"] == 2
    assert [each["last_ack_seq"] for each in owner.call("group.get_members", **group)["members"]] == [0, 2]


def test_a_members_events_begin_with_its_joining(team):
    _, member, group = team
    page = member.call("group.pull_events", **group, after_event_seq=0)
    assert [event["action"] for event in page["events"]] == ["member_added"]
    assert (page["earliest_available_event_seq"], page["cursor"]["join_seq"]) == (2, 1)


def test_a_ban_stops_sending_until_it_expires(gateway, team):
    owner, member, group = team
    ban = owner.call("group.ban", **group, subject=ALICE, reason="spam", expires_in_seconds=5)["ban"]
    assert (ban["reason"], ban["expires_at"]) == ("spam", gateway.now + 5000)
    assert member.code("group.send", **group) == -32004
    gateway.now += 5000
    assert member.call("group.send", **group)["message"]["seq"] == 2


def test_group_errors_have_the_protocol_chapters_codes(team):
    owner, member, group = team
    assert owner.code("group.pull", group_id="missing") == -33001
    assert owner.code("group.add_member", **group, aid=ALICE) == -33005
    assert member.code("group.kick", **group, aid=ALICE) == -33007
    member.call("group.leave", **group)
    assert member.code("group.pull", **group) == -33006
    actions = [event["action"] for event in owner.call("group.pull_events", **group)["events"]]
    assert actions == ["upsert", "member_added", "member_left"]


@pytest.mark.parametrize("chosen", [{"group_aid": "12345"}, {"group_name": "g-team"}, {"group_id": ALICE}])
def test_a_reserved_or_taken_group_id_is_refused(gateway, chosen):
    assert gateway.online("bobby").code("group.create", name="Team", **chosen) == -32602


def test_a_groups_prekey_replaces_the_p2p_one_in_that_group_only(team):
    owner, member, group = team
    member.call("message.v2.put_peer_pk", spk_id="p2p")
    assert owner.call("group.v2.bootstrap", **group)["devices"][1]["spk_id"] == "p2p"
    member.call("group.v2.put_group_pk", **group, spk_id="group")
    assert owner.call("group.v2.bootstrap", **group)["devices"][1]["spk_id"] == "group"
    keys = owner.call("message.v2.bootstrap", peer_aid=ALICE)
    assert [device["spk_id"] for device in keys["peer_devices"]] == ["p2p"]
    assert [device["aid"] for device in keys["self_devices"]] == ["bobby.one.test"]


def test_the_manual_lists_what_is_served(gateway):
    page = (Path(__file__).parents[1] / "docs/aun.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|(.*)", page.split("# The reference\n")[1].split("\n#")[0], re.M)
    listed = {f"{service}.{name}" for service, names in rows for name in re.findall(r"`([\w.]+)`", names)}
    served = {*gateway.domain.methods, *gateway.domain.open_methods, "auth.connect", "meta.status"}
    assert listed == served


@pytest.mark.parametrize(("capabilities", "hints"), [({}, 1), ({"p2p_peer_pull_v1": True}, 0)])
def test_older_sdk_is_hinted_again_when_it_first_lists_its_groups(gateway, capabilities, hints):
    bobby = gateway.online("bobby")
    group_id = bobby.call("group.create", name="team")["group"]["group_id"]
    bobby.call("group.add_member", group_id=group_id, aid=ALICE)
    bobby.call("group.send", group_id=group_id, payload={"type": "text", "text": "hello"})
    alice = gateway.online("alice", capabilities=capabilities)
    hint = {"kind": "group.online_unread_hint", "group_id": group_id, "seq": 1}
    for expected in ([hint] * hints, []):
        alice.call("group.list_my")
        assert [frame["params"] for frame in alice.frames if "method" in frame] == expected


def events(client, name):
    return [frame["params"] for frame in client.frames if frame.get("method") == f"event/{name}"]


def test_a_page_is_cut_by_bytes_but_always_has_a_message(gateway):
    alice, bobby = gateway.online("alice"), gateway.online("bobby")
    for size in (900_000, 200_000, 200_000, 200_000):
        bobby.call("message.send", to=ALICE, payload={"text": "x" * size})

    def seqs(page):
        return [row["seq"] for row in page["messages"]]

    pages = [alice.call("message.v2.pull", after_seq=after) for after in (0, 101, 103)]
    assert [(seqs(each), each["next_after_seq"], each["has_more"]) for each in pages] == [
        ([101], 101, True),
        ([102, 103], 103, True),
        ([104], 104, False),
    ]
    tail, history = (
        alice.call("message.v2.pull", window_mode="tail"),
        alice.call("message.history", before_seq=105),
    )
    assert (seqs(tail), tail["window_start_seq"]) == ([103, 104], 103)
    assert (seqs(history), history["has_older"]) == ([103, 104], True)


def test_only_the_senders_other_devices_get_a_copy_and_its_recall(gateway):
    phone, laptop = gateway.online("alice"), gateway.online("alice", device={"id": "laptop"})
    gateway.online("bobby")
    sent = phone.call("message.send", to="bobby.one.test", device_id="phone", payload={"text": "hi"})
    (copy,) = laptop.call("message.pull")["messages"]
    assert (copy["from"], copy["to"], copy["direction"]) == (ALICE, "bobby.one.test", "outbound_sync")
    assert phone.call("message.pull")["messages"] == []
    assert laptop.call("message.recall", message_ids=[sent["message_id"]])["recalled"] == 1
    assert [row["type"] for row in laptop.call("message.pull")["messages"]] == ["message.recalled"] * 2


def test_a_message_can_be_recalled_for_two_minutes(gateway, team):
    owner, _, group = team
    ids = [owner.call("group.send", **group)["message"]["message_id"] for _ in range(2)]
    gateway.now += 120_000
    assert owner.call("group.recall", **group, message_ids=[ids[0]])["recalled"] == [ids[0]]
    gateway.now += 1
    errors = owner.call("group.recall", **group, message_ids=[ids[1], "none"])["errors"]
    assert [each["error"] for each in errors] == ["expired", "not_found"]
    assert owner.code("group.recall", **group, message_ids=ids * 51) == -32602


def test_a_devices_group_cursors_go_with_its_last_slot(team):
    owner, alice, group = team
    owner.call("group.send", **group)
    for slot in "ab":
        alice.call("group.pull", **group, slot_id=slot, ack_up_to_seq=2)
    for slot, left, cursor in (("a", ["b"], 2), ("b", [], 1)):
        alice.call("group.unregister_device", **group, device_id="phone", slot_id=slot)
        assert [each["slot_id"] for each in alice.call("group.list_devices", **group)["devices"]] == left
        assert alice.call("group.get_cursor", **group)["msg_cursor"]["current_seq"] == cursor


def test_a_change_is_pushed_and_hinted_at_to_a_device_that_follows_events(gateway, team):
    owner, alice, group = team
    alice.call("group.ack_events", **group, event_seq=2)
    assert owner.call("group.update", **group, name="Club")["group"]["name"] == "Club"
    assert [(each["action"], each["event_seq"]) for each in events(alice, "group.changed")] == [("update", 3)]
    assert [each["event_seq"] for each in events(gateway.online("alice"), "group.changed")] == [3]
    assert events(gateway.online("alice", device={"id": "laptop"}), "group.changed") == []


def test_a_short_connection_is_not_online_and_ends_with_its_ttl(gateway, team):
    owner, alice, group = team
    alice.close(1000, "")
    gateway.online("alice", options={"kind": "short"})
    assert [each["online"] for each in owner.call("group.get_online_members", **group)["members"]] == [
        True,
        False,
    ]
    assert gateway.online("alice", options={"kind": "short", "short_ttl_ms": 1}).closed_with == 4014
