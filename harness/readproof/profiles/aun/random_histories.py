"""Random AUN histories: cases with no expectations, for the model to judge."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from random import Random

from readproof.deployments.model import Deployment
from readproof.profiles.drawing import Drawing
from readproof.values import Json, JsonObject

FEATURES = (
    *("large-integers", "orders", "federation", "groups", "switches"),
    *("reconnects", "expiry", "restarts", "unread"),
)
"""What `explore --without` can leave out."""

_MOVES = 24
_BACKLOG = 55
"""More than a group's page holds by default."""
_DEVICES = ("phone", "laptop")
_SENDERS = {"bob": "bob", "team": "bob", "erin": "erin", "crew": "erin", "dave": "dave", "club": "dave"}
"""Where a message can come from, which is a peer or a group, and who sends it there."""
_GROUPS = ("team", "crew", "club")
_ABROAD = ("dave", "club")
_TOPICS = ("inbox", "work", "Inbox", " inbox", "caf\u00e9", "cafe\u0301")
_ID_LETTERS = ("a", "Z", "\ue000", "\U0001f600")
_SETTLE = {"settle": True}


def draw(random: Random, without: Collection[str]) -> JsonObject:
    """The users, devices and steps of one history. A seed gives the same one on every machine."""
    return _History(random, without).draw()


def unfit_features(agents: Sequence[Collection[str]], server: Deployment | None) -> list[str]:
    """The features that agents with these traits cannot run, or that a user's server cannot."""
    is_fit = {
        "reconnects": all("auto_reconnect" in traits for traits in agents),
        "federation": not server or len(server.gateways) > 1,
        "orders": not server or {"next_order", "reset"} <= set(server.hooks),
    }
    return [feature for feature, holds in is_fit.items() if not holds]


class _History(Drawing):
    """Each history has only some of the places and moves, so that those it has meet often."""

    def __init__(self, random: Random, without: Collection[str]) -> None:
        super().__init__(random, without)
        left_out = _ABROAD * ("federation" in without) + _GROUPS * ("groups" in without)
        self._places = [self._one_of([each for each in _SENDERS if each not in left_out]) for _ in range(3)]
        self._topics = [_TOPICS[0], _TOPICS[0], self._one_of(_TOPICS), self._one_of(_TOPICS)]
        gaps = [1, 1, 1, 0, 0, 90, 2**31, *[2**53] * self._has("large-integers")]
        self._gaps = gaps if self._chance(0.3) and self._has("orders") else []
        self._users = dict.fromkeys(_DEVICES, "alice")
        self._away: set[str] = set()
        self._switched: set[str] = set()
        self._removed: set[str] = set()
        self._sent: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        """The names of the messages of each place that each user can report."""
        self._orders: defaultdict[str, int] = defaultdict(int)
        self._groups = sorted(set(self._places) & set(_GROUPS))
        self._steps: list[JsonObject] = []

    def draw(self) -> JsonObject:
        for group in self._groups:
            self._from(group, group=group, members=["alice", "carol"])
        optional: list[tuple[bool, Callable[[str], None]]] = [
            *(
                (True, move)
                for move in (self._post, self._burst, self._overtake, self._stranger, self._leave)
            ),
            (self._has("restarts"), self._restart),
            (self._has("switches"), self._switch),
            (bool(self._groups), self._membership),
        ]
        moves: list[Callable[[str], None]] = [self._report, self._reconnect, self._query]
        moves += [self._disturbed_report, self._report, self._reconnect]
        moves += [move for is_possible, move in optional if self._chance(0.6) and is_possible]
        for _ in range(_MOVES):
            device, move = self._one_of(_DEVICES), self._one_of(moves)
            (self._come_back if device in self._away else move)(device)
        senders = sorted({_SENDERS[place] for place in self._places})
        desks = {f"{user}s_desk": {"user": user, "agent": "wire"} for user in senders}
        users = {"carol": {}, **{user: {"domain": "two"} for user in senders if user in _ABROAD}}
        return {"users": users, "devices": dict.fromkeys(_DEVICES, "alice") | desks, "steps": self._steps}

    def _post(self, device: str) -> None:
        self._send(device, self._one_of(self._places), self._one_of(self._topics))
        if self._chance(0.4) and not self._gaps:
            self._steps.append({"repeat": _BACKLOG, "steps": [self._steps.pop()]})

    def _send(self, device: str, place: str, topic: str) -> str:
        """Returns the name under which the message is saved."""
        user, name, group = self._users[device], f"m{len(self._steps)}", place in _GROUPS
        target = {"device": device} if not group and self._chance(0.2) else {}
        fields: JsonObject = {"topic": topic} if self._has("unread") else {}
        if self._gaps:  # Only P2P orders can tie, and only P2P ids are the sender's to choose.
            self._orders[place * group] += self._one_of(self._gaps) or group
            fields["order"] = max(self._orders[place * group], 1)
            fields |= {} if group else {"id": f"{self._one_of(_ID_LETTERS)}{name}-${{{user}.aid}}"}
        self._from(place, send={"group": place} if group else {"to": user, **target}, **fields, save=name)
        if not target:
            self._sent[place, user].append(name)
        return name

    def _report(self, device: str) -> None:
        """A batch has one scope. Its messages are new, earlier, or were never sent."""
        if device in self._away:
            return
        first, items = self._one_of(self._places), {}
        alike = [each for each in self._places if (each in _GROUPS) == (first in _GROUPS)]
        for place in [first, *(self._one_of(alike) for _ in range(self._one_of([0, 0, 1, 2])))]:
            topic, age = self._one_of(self._topics), self._one_of([0, 0, 0, 0, 1, 1, 2, 3, -1])
            earlier = self._sent[place, self._users[device]][-age:] if age > 0 else []
            name = "" if age < 0 else earlier[0] if earlier else self._send(device, place, topic)
            key = _group_field(place) | {"topic_key": topic}
            items[str(key)] = key | {"last_read_message_id": f"${name}.id" if name else "never-sent"}
        batch = list(items.values())
        params = {"states": batch} if batch[1:] else batch[0]
        self._as(device, call=f"{_service(first)}.read", params=params, **self._may_be_refused(alike))

    def _disturbed_report(self, device: str) -> None:
        """The events for the other device are lost, come twice, or come late and last first."""
        other, verb, place = (
            _other(device),
            self._one_of(["drop", "duplicate", "hold"]),
            self._one_of(self._places),
        )
        rule = self._rule(other, verb, {"event": f"{_service(place)}.read_changed"}, "all")
        topic = self._one_of(self._topics)
        for _ in range(2):
            item = {"topic_key": topic, "last_read_message_id": f"${self._send(device, place, topic)}.id"}
            self._as(
                device,
                call=f"{_service(place)}.read",
                params=_group_field(place) | item,
                **self._may_be_refused([place]),
            )
        self._steps.append({"release": rule, **({"reversed": True} if verb == "hold" else {})})

    def _query(self, device: str, **more: str) -> None:
        place = self._one_of(self._places)
        filters = _group_field(place) if self._chance(0.5) else {}
        filters |= {"topic_key": self._one_of(self._topics)} if self._chance(0.5) else {}
        outcome = more or self._may_be_refused([place])
        self._as(device, call=f"{_service(place)}.read_state", params=filters, **outcome)

    def _overtake(self, device: str) -> None:
        """Two answers come last first, and the other device's events overtake them."""
        services = dict.fromkeys(map(_service, self._places))
        rules = [self._rule(device, "hold", {"response": f"{each}.read_state"}, "all") for each in services]
        calls = [f"{rules[0]}{letter}" for letter in "ab"]
        for name in calls:
            self._query(device, pending=name)
        self._report(_other(device))
        self._steps += [{"release": rule, "reversed": True} for rule in rules]
        self._steps += [{"await": name, **self._may_be_refused(self._groups)} for name in calls]

    def _burst(self, device: str) -> None:
        """The other device reports while a handler of this one is busy."""
        handler, event = f"busy{len(self._steps)}", f"{_service(self._one_of(self._places))}.read_changed"
        self._as(device, subscribe=event, name=handler, behaviour="block")
        for _ in range(self._one_of([2, 3])):
            self._report(_other(device))
        self._steps += [{"release": handler}, _SETTLE]
        self._as(device, unsubscribe=handler)

    def _stranger(self, device: str) -> None:
        place = self._one_of(self._places)
        key = _group_field(place) | {"topic_key": self._one_of(self._topics)}
        position = {"owner_aid": "stranger.one.test", "last_read_message_id": "far", "last_read_order": 2**52}
        self._as(device, inject=f"{_service(place)}.read_changed", params=key | position)

    def _leave(self, device: str) -> None:
        self._as(device, do=self._one_of(["disconnect", "drop"]))
        self._away.add(device)

    def _come_back(self, device: str) -> None:
        self._as(device, do="online")
        self._steps.append(_SETTLE)
        self._away.discard(device)

    def _reconnect(self, device: str) -> None:
        """The device is away while the other reports. Its connection may break again during the catch-up."""
        ways = ["leave", "leave", *["handshake", "flapping", "expiry"] * self._has("reconnects")]
        way = self._one_of(ways)
        # An SDK may have kept an earlier identity's token, and need not renew that.
        if way == "expiry" and self._has("expiry") and device not in self._switched:
            for token in ("access_token", "refresh_token")[: self._one_of([1, 2])]:
                self._as(device, expire=token)
            self._switched.add(device)
            self._as(device, do="drop")
        elif way in ("handshake", "flapping"):
            self._as(device, outage=way)
        else:
            self._leave(device)
        self._report(_other(device))
        if self._chance(0.25):
            rule = self._rule(device, "hold", {"response": f"{_service(self._places[0])}.read_state"}, "all")
            self._as(device, do="online")
            self._as(device, do="drop")
            self._steps.append({"release": rule})
        self._come_back(device)

    def _restart(self, device: str) -> None:
        self._as(device, do="restart")
        self._steps.append(_SETTLE)

    def _switch(self, device: str) -> None:
        self._switched.add(device)
        if self._chance(0.4):
            self._as(device, do="switch", new_device=True)
        else:
            self._users[device] = "carol" if self._users[device] == "alice" else "alice"
            self._as(device, do="switch", user=self._users[device])
        self._steps.append(_SETTLE)

    def _membership(self, _: str) -> None:
        """Alice is removed from a group, or added again."""
        group = self._one_of(self._groups)
        method = "group.add_member" if group in self._removed else "group.kick"
        self._removed ^= {group}
        self._from(group, call=method, params=_group_field(group) | {"aid": "$alice.aid"})
        self._sent[group, "alice"].clear()

    def _may_be_refused(self, places: Collection[str]) -> JsonObject:
        return {"either": True} if self._removed & set(places) else {}

    def _rule(self, device: str, verb: str, selector: JsonObject, times: Json) -> str:
        name = f"rule{len(self._steps)}"
        self._as(device, **{verb: selector}, times=times, name=name, deliberate=True)
        return name

    def _as(self, device: str, **fields: Json) -> None:
        self._steps.append({"as": device, **{key: value for key, value in fields.items() if value != {}}})

    def _from(self, place: str, **fields: Json) -> None:
        self._as(f"{_SENDERS[place]}s_desk", **fields)


def _service(place: str) -> str:
    return "group" if place in _GROUPS else "message"


def _group_field(place: str) -> JsonObject:
    return {"group_id": f"${place}.id"} if place in _GROUPS else {}


def _other(device: str) -> str:
    return _DEVICES[1 - _DEVICES.index(device)]
