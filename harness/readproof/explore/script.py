"""Turning a history into an ordinary case, with the model's predictions as its expectations."""

from collections import defaultdict

from readproof.explore import history as moves
from readproof.explore.history import History, Pick
from readproof.explore.model import UNKNOWN, Filter, Key, Message, Sdk, Seat, Server
from readproof.values import Json, JsonObject

_SENDERS = {"bob": "bob", "team": "bob", "dave": "dave", "club": "dave"}
_GROUPS = ("team", "club")


class Script:
    def __init__(self, history: History) -> None:
        self.steps: list[JsonObject] = []
        self._server = Server()
        names = [
            name for name in moves.DEVICES if any(getattr(move, "device", "") == name for move in history)
        ]
        self.sdks = {name: Sdk(Seat("alice", name, 0)) for name in names or moves.DEVICES[:1]}
        self._seats = {sdk.role for sdk in self.sdks.values()}
        switches = [move for move in history if isinstance(move, moves.Switch) and not move.keeps_aid]
        self._members = ["alice", *["carol"] * bool(switches)]
        self._senders: dict[str, None] = {}
        self._groups: set[str] = set()
        self._sent: defaultdict[str, list[Message]] = defaultdict(list)
        self._announced: list[tuple[Key, Message, str]] = []
        self._last_orders: defaultdict[str, int] = defaultdict(int)
        self._listening: dict[tuple[str, str], None] = {}
        for move in history:
            getattr(self, f"_{type(move).__name__.lower()}")(move)
        for device, service in self._listening:
            self._step(device, no_event=f"{service}.read_changed")

    def cast(self) -> JsonObject:
        users: JsonObject = {user: {} for user in self._members[1:]}
        users |= {"dave": {"domain": "two"}} if "dave" in self._senders else {}
        senders = {f"{user}s_desk": {"user": user, "agent": "wire"} for user in self._senders}
        return {**({"users": users} if users else {}), "devices": dict.fromkeys(self.sdks, "alice") | senders}

    def _step(self, device: str, **fields: Json) -> None:
        self.steps.append({"as": device, **fields})

    def _as_sender(self, place: str, **fields: Json) -> None:
        self._senders[_SENDERS[place]] = None
        self._step(f"{_SENDERS[place]}s_desk", **fields)

    def _group_at(self, place: str) -> str:
        if place in _GROUPS and place not in self._groups:
            self._groups.add(place)
            self._as_sender(place, group=place, members=self._members)
        return place if place in _GROUPS else ""

    def _message(self, sdk: Sdk, place: str, pick: Pick) -> Message:
        group, user = self._group_at(place), sdk.role.user
        sent = [
            each for each in self._sent[group or user] if not each.is_targeted or sdk.role in each.recipients
        ]
        if pick.age < 0:
            return UNKNOWN
        if pick.age and sent:
            return sent[-min(pick.age, len(sent))]
        # Only P2P orders can tie.
        order = self._last_orders[group] = max(self._last_orders[group] + (pick.gap or bool(group)), 1)
        is_targeted = pick.is_targeted and not group
        recipients = frozenset([sdk.role] if is_targeted else self._seats)
        message = Message(
            f"{pick.letter}{sum(map(len, self._sent.values())) + 1}", order, recipients, is_targeted
        )
        self._sent[group or user].append(message)
        address = (
            {"group": group} if group else {"to": user} | ({"device": sdk.role.device} if is_targeted else {})
        )
        self._as_sender(place, send=address, id=message.id, order=order)
        return message

    def _report(self, move: moves.Report) -> None:
        sdk = self.sdks[move.device]
        if not sdk.is_online:
            return
        group = self._group_at(move.place)
        items = {Key(group, pick.topic): self._message(sdk, move.place, pick) for pick in move.picks}
        written = [_item(key, message) for key, message in items.items()]
        call = {
            "call": f"{_service(group)}.read",
            "params": written[0] if len(written) == 1 else {"states": written},
        }
        if not self._server.admits(sdk.role.user, group):
            self._step(move.device, **call, refused=True)
            return
        outcomes = {key: self._server.report(sdk.role, key, message) for key, message in items.items()}
        news = [key for key, (_, is_news) in outcomes.items() if is_news]
        hearers = [
            name for name, each in self.sdks.items() if each.is_online and each.role.user == sdk.role.user
        ]
        if move.loses_event and news:
            self._step(hearers.pop(), drop={"event": f"{_service(group)}.read_changed"}, times=len(news))
        receipts = [
            {} if items[key] is UNKNOWN else {"changed": moved} for key, (moved, _) in outcomes.items()
        ]
        self._step(move.device, **call, expect={"states": receipts})
        for key in items:
            sdk.register(key)
        for key in news:
            self._announced.append((key, items[key], sdk.role.user))
            for name in hearers:
                self._hear(name, key, items[key])

    def _hear(self, device: str, key: Key, message: Message) -> None:
        self._listening[device, _service(key.group)] = None
        if self.sdks[device].hear(key, message):
            event = f"{_service(key.group)}.read_changed"
            self._step(
                device, event=event, where=_item(key, message), expect={"last_read_order": message.order}
            )

    def _query(self, move: moves.Query) -> None:
        sdk = self.sdks[move.device]
        if not sdk.is_online:
            return
        group = self._group_at(move.place) if move.names_group else ""
        wanted = Filter(move.place in _GROUPS, group, move.topic)
        params = {"group_id": group and f"${group}.id", "topic_key": move.topic}
        answer = sdk.ask(self._server, wanted)
        self._step(
            move.device,
            call=f"{_service(wanted.is_group)}.read_state",
            params={name: value for name, value in params.items() if value},
            **({"refused": True} if answer is None else {"expect": {"states": _states(answer, sdk.role)}}),
        )

    def _replay(self, move: moves.Replay) -> None:
        sdk = self.sdks[move.device]
        own = [(key, message) for key, message, user in self._announced if user == sdk.role.user]
        if not sdk.is_online or not own:
            return
        key, message = own[-min(move.age, len(own))]
        stranger = {"owner_aid": "stranger.one.test", "last_read_order": message.order + 1}
        params = (
            _item(key, message)
            | {"last_read_order": message.order}
            | (stranger if move.is_for_another_owner else {})
        )
        self._step(move.device, inject=f"{_service(key.group)}.read_changed", params=params)
        if not move.is_for_another_owner:
            self._hear(move.device, key, message)
        self._listening[move.device, _service(key.group)] = None

    def _toggle(self, move: moves.Toggle) -> None:
        sdk = self.sdks[move.device]
        sdk.is_online = not sdk.is_online
        self._step(move.device, do="connect" if sdk.is_online else "drop" if move.is_abrupt else "disconnect")
        if sdk.is_online:
            self._catch_up(sdk)

    def _reconnect(self, move: moves.Reconnect) -> None:
        for _ in range(1 + self.sdks[move.device].is_online):
            self._toggle(moves.Toggle(move.device, is_abrupt=False))

    def _catch_up(self, sdk: Sdk) -> None:
        answers = [sdk.ask(self._server, wanted) for wanted in sorted(sdk.queries)]
        states = {key: message for answer in answers for key, message in (answer or {}).items()}
        # An SDK may merge a failing query into a broader one, so errors are only expected to be absent.
        errors: JsonObject = {} if None in answers else {"errors": []}
        self._step(
            sdk.role.device, event="read_state_sync", expect={"states": _states(states, sdk.role), **errors}
        )

    def _switch(self, move: moves.Switch) -> None:
        old = self.sdks[move.device]
        if not old.is_online:
            return
        user = old.role.user if move.keeps_aid else {"alice": "carol", "carol": "alice"}[old.role.user]
        sdk = self.sdks[move.device] = Sdk(Seat(user, move.device, old.role.generation + move.keeps_aid))
        self._seats.add(sdk.role)
        self._step(move.device, do="switch", **({"new_device": True} if move.keeps_aid else {"user": user}))
        self._catch_up(sdk)

    def _membership(self, move: moves.Membership) -> None:
        group = self._group_at(move.group)
        method = "group.kick" if self._server.admits("alice", group) else "group.add_member"
        self._server.removed ^= {("alice", group)}
        self._as_sender(group, call=method, params={"group_id": f"${group}.id", "aid": "$alice.aid"})


def _service(group: object) -> str:
    return "group" if group else "message"


def _item(key: Key, message: Message) -> JsonObject:
    group = {"group_id": f"${key.group}.id"} if key.group else {}
    return {**group, "topic_key": key.topic, "last_read_message_id": message.id}


def _states(positions: dict[Key, Message], role: Seat) -> Json:
    states = [
        _item(key, at) | {"last_read_order": at.order} | _mapping(key, at, role)
        for key, at in positions.items()
    ]
    return {"$any_order": states} if len(states) > 1 else states


def _mapping(key: Key, message: Message, role: Seat) -> JsonObject:
    if message is UNKNOWN:
        return {"mapping_status": "unresolved", "current_device_seq": None}
    if key.group:  # It depends on when the SDK pulls.
        return {}
    if role in message.recipients:
        return {"mapping_status": "resolved"}
    return {"mapping_status": "not_received", "current_device_seq": None}
