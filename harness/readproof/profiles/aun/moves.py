"""The moves of AUN's sweep: what can meet a frame, and how each conversation is probed afterwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from readproof.profiles.moves import OTHER_USER, SETTLE, SIBLING, STRANGER, Move, Situation
from readproof.values import Json, JsonObject

ADVICE = "AUN-CONN-21"

_ERRORS = ({"code": -32603, "message": "try again"}, {"code": -32004, "message": "forbidden"})
_WITH_EFFECTS = ("ack", "ack_messages", "read", "send", "connect")
"""The last words of the methods for which it matters whether the server got the request."""
_FETCHES = ("pull", "peers", "list_my", "ack", "ack_messages")
_CENTRAL = ("pull", "read", "read_state", "send")
"""These carry messages and positions, and meet every move. For the others, many moves come to the same."""
_PLAIN_ENDINGS = ("drop", "disconnect", "switch")
_BARE_HINT = {"kind": "message.online_unread_hint", "seq": 1}
_PROBED = 3


@dataclass(frozen=True)
class _Conversation:
    sender: str
    """The device that writes in it."""
    group: str = ""

    def send(self, user: str, name: str = "") -> JsonObject:
        to = {"group": self.group} if self.group else {"to": user}
        return {"as": self.sender, "send": to, "topic": self._topic, **({"save": name} if name else {})}

    def read(self, device: str, message: str, topic: str = "") -> JsonObject:
        item = {"topic_key": topic or self._topic, "last_read_message_id": f"${message}.id"}
        return {"as": device, "call": f"{self._service}.read", "params": self._group_field | item}

    def old_change(self, device: str) -> JsonObject:
        """An event behind every real position. Whether it is delivered shows what the SDK remembers."""
        item = {"topic_key": self._topic, "last_read_message_id": "0", "last_read_order": 1}
        return {"as": device, "inject": f"{self._service}.read_changed", "params": self._group_field | item}

    def query(self, device: str) -> JsonObject:
        return {"as": device, "call": f"{self._service}.read_state"}

    def membership(self, method: str, user: str) -> JsonObject:
        return {"as": self.sender, "call": method, "params": self._group_field | {"aid": f"${user}.aid"}}

    @property
    def _topic(self) -> str:
        return "chat" if self.group or self.sender != STRANGER else STRANGER

    @property
    def _service(self) -> str:
        return "group" if self.group else "message"

    @property
    def _group_field(self) -> JsonObject:
        return {"group_id": f"${self.group}.id"} if self.group else {}


def moves(situation: Situation) -> Iterator[Move]:
    """Yields the moves that can make a difference to this frame."""
    kind, last_word = situation.kind, situation.name.rpartition(".")[2]
    is_login = situation.name.startswith("auth.") or situation.name == "challenge"
    makers = _Moves(situation)
    if not kind:  # What the SDK has stored shows only if it had the time.
        yield Move("restart", [SETTLE, {"as": situation.device, "do": "restart"}], rule="")
    elif kind == "request" and last_word in _WITH_EFFECTS:
        is_own = last_word in ("read", "send")  # The application's calls must not go out as another user's.
        yield from makers.of_the_connection(only=("drop", "restart", *["switch"] * is_own))
        yield from makers.of_others() if last_word == "read" else ()
    elif kind == "event" and not is_login:
        yield Move("is-lost", rule="drop")
        yield Move("comes-twice", rule="duplicate")
        yield from makers.of_others()
        if situation.name.startswith("peer."):
            yield Move("names-no-sender", rule="rewrite", keys={"with": {"params": _BARE_HINT}})
    elif kind in ("response", "event"):
        yield from makers.of_errors() if kind == "response" else ()
        yield from makers.of_the_connection(only=() if is_login or last_word in _CENTRAL else _PLAIN_ENDINGS)
        if situation.name == "auth.connect" or not is_login:
            yield from makers.of_others()
        if last_word in _CENTRAL:
            yield Move("comes-twice", rule="duplicate")
            yield from makers.of_the_application()
            yield from makers.of_the_server()
        if last_word == "peers":
            yield Move(
                "is-not-ready",
                rule="rewrite",
                keys={"with": {"result.catalog_ready": False, "result.peers": []}},
            )
        if last_word in _FETCHES:
            yield from makers.in_other_conversations()


def ending(situation: Situation, move: Move) -> list[JsonObject]:
    """Brings the device back, judges what it is owed unaided, and then tries each conversation once more."""
    device, user = situation.device, situation.user_of(situation.device)
    steps = [*situation.case["steps"], *move.during, *move.after]
    probes = {
        f"probe{len(steps)}x{at}": each for at, each in enumerate(_conversations(situation, steps)[-_PROBED:])
    }
    # What an SDK has made of a position or a query shows only in its next catch-up.
    is_about_positions = ".read" in situation.name
    *_, last = probes.values()
    missed = [last.send(user, name := f"missed{len(steps)}")]
    missed += [last.read(SIBLING, name), last.read(SIBLING, name, topic="new")]
    is_down = {"control": "restart"} in steps
    again = [
        {"as": device, "do": "drop"},
        *[{"as": SIBLING, "do": "online"}] * is_down,
        *missed,
        {"as": device, "do": "online"},
        SETTLE,
    ]
    return [
        {"as": device, "do": "online"},
        SETTLE,
        *again * is_about_positions,
        *(each.send(user, name) for name, each in probes.items()),
        SETTLE,
        *(each.read(device, name) for name, each in probes.items()),
        last.query(device),
    ]


def _conversations(situation: Situation, steps: Sequence[JsonObject]) -> list[_Conversation]:
    """Those in which the device's user hears from another, the latest last. There is always one."""
    user, found = situation.user_of(situation.device), list[_Conversation]()
    owners: dict[str, str] = {}
    for step in (each for outer in steps for each in outer.get("steps", [outer])):
        is_other = situation.user_of(step.get("as", "")) != user and step.get("as") != SIBLING
        if "group" in step and is_other and user in step.get("members", ()):
            owners[step["group"]] = step["as"]
        if step.get("call") == "group.kick" and step not in steps[len(situation.case["steps"]) :]:
            owners.clear()
        group = step["group"] if "group" in step else step.get("send", {}).get("group", "")
        if group in owners or (is_other and step.get("send", {}).get("to") == user):
            found.append(_Conversation(owners.get(group, step["as"]), group))
    found = [each for each in found if each.group in ("", *owners)]
    return list(reversed(dict.fromkeys(reversed(found)))) or [_Conversation(STRANGER)]


class _Moves:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._device, self._user = situation.device, situation.user_of(situation.device)
        conversations = _conversations(situation, situation.case["steps"])
        fitting = [each for each in conversations if bool(each.group) == situation.name.startswith("group.")]
        self._here = (fitting or conversations)[-1]
        self._name = f"move{len(situation.case['steps'])}"
        self._message = self._here.send(self._user, self._name)
        self._sibling_reads = [self._message, self._here.read(SIBLING, self._name)]
        self._old_change = [SETTLE, self._here.old_change(self._device)] * (".read" in situation.name)

    def of_errors(self) -> Iterator[Move]:
        passing, final = ({"with": {"error": each}} for each in _ERRORS)
        yield Move("passing-error", rule="rewrite", keys=passing)
        yield Move("final-error", after=self._old_change, rule="rewrite", keys=final)
        if self._situation.name.endswith(".read_state"):
            yield Move("all-fail", [SETTLE], rule="rewrite", keys=final | {"times": "all"})

    def of_the_connection(self, only: Sequence[str] = ()) -> list[Move]:
        here, drop = self._here, self._do("drop")
        as_another = [here.membership("group.add_member", OTHER_USER)] if here.group else []
        as_another += [here.send(OTHER_USER), SETTLE, self._do("switch", user=self._user)]
        # The drop may fail the application's own connect. The next is no reconnect, so only advice binds it.
        is_connecting = self._situation.case["steps"][-1].get("do") not in (None, "reconnect")
        renewal = "AUN-CONN-18" if is_connecting else "AUN-CONN-10"
        every = [
            Move("drop", [drop]),
            Move("stays-away", [drop], self._sibling_reads),
            Move("token-expires", [{"as": self._device, "expire": "access_token"}, drop], claims=renewal),
            Move("disconnect", [self._do("disconnect")], [self._message]),
            Move("restart", [self._do("restart")]),
            Move("new-device", [self._do("switch", new_device=True)], self._old_change),
            Move("switch", [self._do("switch", user=OTHER_USER)], as_another),
        ]
        return [each for each in every if each.name in (only or [each.name])]

    def of_others(self) -> Iterator[Move]:
        here = self._here
        yield Move("sibling-reads", self._sibling_reads)
        if self._situation.kind != "request":
            yield Move("message", [self._message])
        if self._situation.kind == "response" and self._situation.case["steps"][-1].get("do") == "reconnect":
            # The rest of the catch-up would fetch a message that came at once, or from a known sender.
            yield Move("late-message", [SETTLE, _Conversation(STRANGER).send(self._user), SETTLE])
        if here.group and self._situation.name.startswith("group."):
            removal = here.membership("group.kick", self._user)
            yield Move(
                "removed-and-added", [removal], [SETTLE, here.membership("group.add_member", self._user)]
            )

    def of_the_application(self) -> Iterator[Move]:
        """Its call is left in flight, since an SDK may queue it behind the held one."""
        call, here = f"{self._name}c", self._here
        own = {"as": self._device, "send": {"group": here.group} if here.group else {"to": OTHER_USER}}
        calls = {
            "report": [self._message, here.read(self._device, self._name)],
            "query": [here.query(self._device)],
            "send": [own],
        }
        # An SDK may refuse calls until its connect has returned.
        outcome = {"either": True} if "do" in self._situation.case["steps"][-1] else {}
        for name, (*first, last) in calls.items():
            yield Move(name, [*first, {**last, "pending": call}], [{"await": call, **outcome}])

    def of_the_server(self) -> Iterator[Move]:
        devices = [
            {"as": name, "do": "online"} for name in self._situation.case["devices"] if name != self._device
        ]
        is_helped = self._here.sender == STRANGER
        yield Move(
            "server-restarts",
            [{"control": "restart"}],
            devices + [{"as": STRANGER, "do": "online"}] * is_helped,
        )

    def in_other_conversations(self) -> Iterator[Move]:
        """Every answer of this kind is slow, or only this one, while somebody else writes."""
        group = f"{self._name}g"
        new_group = {"as": STRANGER, "group": group, "members": [self._user]}
        in_group = [new_group, _Conversation(STRANGER, group).send(self._user), SETTLE]
        in_private = [_Conversation(STRANGER).send(self._user), SETTLE]
        is_groups = self._situation.name.startswith("group.")
        yield Move("message-elsewhere", in_group if is_groups else in_private)
        yield Move("all-are-slow", in_private if is_groups else in_group, keys={"times": "all"})

    def _do(self, action: str, **more: Json) -> JsonObject:
        return {"as": self._device, "do": action, **more}
