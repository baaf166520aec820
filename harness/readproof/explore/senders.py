"""The other users of a history: their groups and messages, and the steps that make them."""

from collections import defaultdict

from readproof.explore.counting import Application
from readproof.explore.history import ABROAD, GROUPS, SENDERS, History, Pick, Switch, picks_of
from readproof.explore.model import UNKNOWN, Identity, Key, Message, Server
from readproof.values import Json, JsonObject

BACKLOG = 55
"""More than a group's page holds by default."""


class Senders:
    def __init__(self, history: History, steps: list[JsonObject], server: Server) -> None:
        self.sets_orders = any(pick.gap is not None for move in history for pick in picks_of(move))
        """Otherwise the server chooses every id, order and seq, and the case needs no hook."""
        self.applications: dict[Identity, Application] = {}
        self._steps = steps
        self._server = server
        has_carol = any(isinstance(move, Switch) and not move.keeps_aid for move in history)
        self._members = ["alice", *["carol"] * has_carol]
        self._senders: dict[str, None] = {}
        self._groups: set[str] = set()
        self._posted: set[Key] = set()
        self._reportable: defaultdict[tuple[str, str], list[Message]] = defaultdict(list)
        """By place and user."""
        self._last_orders: defaultdict[str, int] = defaultdict(int)
        self._count = 0

    def users(self) -> JsonObject:
        abroad = {user: {"domain": "two"} for user in self._senders if user in ABROAD}
        return {**{user: {} for user in self._members[1:]}, **abroad}

    def devices(self) -> JsonObject:
        return {f"{user}s_desk": {"user": user, "agent": "wire"} for user in self._senders}

    def meet(self, identity: Identity) -> None:
        """A new device may or may not fetch a group's earlier messages."""
        self.applications.setdefault(identity, Application(uncertain=set(self._posted)))

    def group_at(self, place: str) -> str:
        """Empty for a peer."""
        if place in GROUPS and place not in self._groups:
            self._groups.add(place)
            self._step(place, group=place, members=self._members)
        return place if place in GROUPS else ""

    def key(self, place: str, topic: str) -> Key:
        # The orders that two servers give need not compare as their messages were sent.
        is_apart = topic and place in ABROAD and place not in GROUPS and not self.sets_orders
        return Key(self.group_at(place), f"{place}:{topic}" if is_apart else topic)

    def message(self, reader: Identity, pick: Pick) -> Message:
        sent = self._reportable[pick.place, reader.user]
        own = [each for each in sent if not each.is_targeted or reader in each.recipients]
        if pick.age < 0:
            return UNKNOWN
        return own[-min(pick.age, len(own))] if pick.age and own else self.send(reader, pick)

    def send(self, reader: Identity, pick: Pick, is_backlog: bool = False) -> Message:
        key = self.key(pick.place, pick.topic)
        group, is_targeted = key.group, pick.is_targeted and not key.group
        users = (
            [each for each in self._members if self._server.admits(each, group)] if group else [reader.user]
        )
        recipients = [reader] if is_targeted else [each for each in self.applications if each.user in users]
        # Only P2P orders can tie.
        gap = 1 if pick.gap is None else pick.gap or bool(group)
        order = self._last_orders[group] = max(self._last_orders[group] + gap, 1)
        self._count += 1
        name = f"{pick.letter}{self._count}" if self.sets_orders else f"$m{self._count}.id"
        message = Message(name, order, self._count, frozenset(recipients), is_targeted)
        address = {"group": group} if group else {"to": reader.user}
        naming = {"id": name, "order": order} if self.sets_orders else {"save": f"m{self._count}"}
        self._step(
            pick.place,
            send=address | ({"device": reader.device} if is_targeted else {}),
            topic=key.topic,
            **naming,
        )
        times = BACKLOG if is_backlog and not self.sets_orders else 1
        if times > 1:
            self._steps.append({"repeat": times, "steps": [self._steps.pop()]})
        for user in users:
            self._reportable[pick.place, user].append(message)
        if group:
            self._posted.add(key)
        # An SDK may wait for the messages that a gap in a group's seqs seems to promise.
        if not is_targeted and not (group and self.sets_orders):
            for identity in recipients:
                self.applications[identity].messages[key][message] = times
                self.applications[identity].noticed.add(group)
        return message

    def toggle_membership(self, place: str) -> None:
        group = self.group_at(place)
        method = "group.kick" if self._server.admits("alice", group) else "group.add_member"
        self._server.removed ^= {("alice", group)}
        self._step(group, call=method, params={"group_id": f"${group}.id", "aid": "$alice.aid"})
        self._reportable[group, "alice"].clear()
        for identity, application in self.applications.items():
            if identity.user == "alice":  # What it has not fetched by now, it may never get.
                application.uncertain |= {key for key in application.unchecked_counts() if key.group == group}

    def _step(self, place: str, **fields: Json) -> None:
        self._senders[SENDERS[place]] = None
        self._steps.append({"as": f"{SENDERS[place]}s_desk", **fields})
