"""Turning a history into an ordinary case, move by move."""

from readproof.explore import history as moves
from readproof.explore import patterns
from readproof.explore.devices import Announcement, Devices
from readproof.explore.history import (
    AUTOMATIC_WAYS,
    DEVICES,
    EXPIRIES,
    GROUPS,
    OUTAGES,
    History,
    other_device,
)
from readproof.explore.model import Filter, Identity, Key, Message, Sdk
from readproof.values import Json, JsonObject

_STRANGERS_ORDER = 2**53 - 1
_WHILE_OFFLINE = (moves.Post, moves.Toggle, moves.Reconnect, moves.Restart, moves.Membership)


class Script:
    def __init__(self, history: History) -> None:
        self._devices = devices = Devices(history)
        self._step, self._sdks, self._senders = devices.step, devices.sdks, devices.senders
        self.steps = devices.steps
        self._checks_counts = any(isinstance(move, moves.Count) for move in history)
        self._dropped: set[str] = set()
        self._switched: set[str] = set()
        self._needs_auto_reconnect = False
        for move in history:
            if isinstance(move, _WHILE_OFFLINE) or self._sdks[move.device].is_online:
                getattr(self, f"_{type(move).__name__.lower()}")(move)
        self._count_before_a_change(*DEVICES)
        for device, event in devices.listening:
            self._step(device, no_event=event)

    def cast(self) -> JsonObject:
        users = self._senders.users()
        return {
            **({"requires": ["auto_reconnect"]} if self._needs_auto_reconnect else {}),
            **({"users": users} if users else {}),
            "devices": dict.fromkeys(DEVICES, "alice") | self._senders.devices(),
        }

    def _post(self, move: moves.Post) -> None:
        for index, pick in enumerate(move.picks):
            self._senders.send(self._sdks[move.device].identity, pick, move.is_backlog and not index)

    def _report(self, move: moves.Report) -> None:
        self._devices.report(move.device, move.picks, move.loses_event)

    def _burst(self, move: moves.Burst) -> None:
        if not (move.picks and self._has_partner(move.device)):
            return
        handler, start = f"busy{len(self.steps)}", len(self.steps)
        event = f"{patterns.service_of(move.picks[0].place in GROUPS)}.read_changed"
        for pick in move.picks:
            self._devices.report(other_device(move.device), [pick])
        burst, self.steps[start:] = self.steps[start:], []
        self._step(move.device, subscribe=event, name=handler, behaviour="block")
        self.steps += [step for step in burst if step["as"] != move.device]
        self.steps.append({"release": handler})
        self.steps += [step for step in burst if step["as"] == move.device]
        self._step(move.device, unsubscribe=handler)

    def _query(self, move: moves.Query) -> None:
        group, topic = self._senders.key(move.place, move.topic)
        wanted = Filter(bool(group), group * move.names_group, topic)
        if not move.is_crossed:
            self._ask(move.device, wanted)
            return
        rule = self._hold(move.device, wanted, times=2)
        queries = {f"{rule}a": wanted, f"{rule}b": Filter(wanted.is_group, "", "" if topic else "elsewhere")}
        for name, each in queries.items():
            self._step(move.device, **patterns.query_call(each), pending=name)
        self.steps.append({"release": rule, "reversed": True})
        self.steps += [
            {"await": name, **self._devices.ask(move.device, each)} for name, each in queries.items()
        ]

    def _overtake(self, move: moves.Overtake) -> None:
        if not (move.picks and self._has_partner(move.device)):
            return
        wanted = Filter(move.picks[0].place in GROUPS, "", "")
        rule = self._hold(move.device, wanted, times=1)
        self._step(move.device, **patterns.query_call(wanted), pending=f"{rule}a")
        self._devices.ask(move.device, wanted)
        self._devices.report(other_device(move.device), move.picks)
        # An SDK may bring the answer up to date, so nothing is expected of it.
        self.steps += [{"release": rule}, {"await": f"{rule}a"}]

    def _replay(self, move: moves.Replay) -> None:
        sdk = self._sdks[move.device]
        if not (own := [each for each in self._devices.announced if each.user == sdk.identity.user]):
            return
        old = own[-min(move.age, len(own))]
        event, params = patterns.change_event(old.key), patterns.item(old.key, old.message)
        if move.is_for_another_owner:
            stranger = {"owner_aid": "stranger.one.test", "last_read_order": _STRANGERS_ORDER}
            self._step(move.device, inject=event, params=params | stranger)
            self._devices.listening[move.device, event] = None
        elif sdk.may_know(old.key) == (old.key in sdk.positions):
            self._step(move.device, inject=event, params=params | {"last_read_order": self._order_of(old)})
            self._devices.hear(move.device, old.key, old.message)

    def _order_of(self, old: Announcement) -> Json:
        if self._senders.sets_orders:
            return old.message.order
        if not old.saved_as:
            old.saved_as = f"e{len(self.steps)}"
            params = patterns.item(old.key, old.message) | {"owner_aid": f"${old.user}.aid"}
            frame = {"event": patterns.change_event(old.key), "where": {"params": params}}
            self._step(old.witness, frame=frame, save=old.saved_as)
        return f"${old.saved_as}.params.last_read_order"

    def _toggle(self, move: moves.Toggle) -> None:
        if self._sdks[move.device].is_online:
            self._leave(move.device, do="drop" if move.is_abrupt else "disconnect")
        else:
            self._come_back(move.device)

    def _reconnect(self, move: moves.Reconnect) -> None:
        device, way = move.device, move.way
        is_automatic = way in AUTOMATIC_WAYS and self._sdks[device].is_online
        # An SDK may have kept an earlier identity's token, and `connect` need not renew that.
        for token in EXPIRIES.get(way, ()) if is_automatic and device not in self._switched else ():
            self._step(device, expire=token)
        if is_automatic and way in OUTAGES:
            # A refused upgrade has no name, so it could be the other device's.
            self._leave(device, outage="handshake" if way == "upgrade" and self._dropped else way)
        elif self._sdks[device].is_online:
            self._leave(device, do="drop" if is_automatic else "disconnect")
        self._needs_auto_reconnect |= is_automatic
        news = self._devices.report(other_device(device), move.picks)
        if way == "cut-catch-up" and self._has_partner(device):
            self._cut_catch_up(device, news)
        self._come_back(
            device, "reconnect" if is_automatic else "connect", way in ("flapping", "cut-catch-up")
        )

    def _cut_catch_up(self, device: str, news: dict[Key, Message]) -> None:
        """The connection is lost while the answer that holds a new position is on its way."""
        asked = [key for key in news if any(each.admits(key) for each in self._sdks[device].queries)]
        for key in asked[:1]:
            where = {"result": {"states": {"$contains": [patterns.item(key, news[key])]}}}
            answer = {"response": f"{patterns.service_of(key.group)}.read_state", "where": where}
            rule = f"held{len(self.steps)}"
            self._step(device, hold=answer, times="all", name=rule)
            self._step(device, do="connect")
            self._step(device, frame=answer)
            self._step(device, do="drop")
            self.steps.append({"release": rule})

    def _restart(self, move: moves.Restart) -> None:
        self._count_before_a_change(move.device)
        old = self._sdks[move.device]
        self._sdks[move.device] = Sdk(old.identity, before_restart=old)
        self._dropped.discard(move.device)
        self._step(move.device, do="restart")
        self._devices.note_connect(move.device)
        # After these, it makes no difference to a catch-up which queries the SDK has kept.
        for is_group in (False, True):
            self._ask(move.device, Filter(is_group, "", ""))

    def _switch(self, move: moves.Switch) -> None:
        self._count_before_a_change(move.device)
        old = self._sdks[move.device].identity
        user = old.user if move.keeps_aid else {"alice": "carol", "carol": "alice"}[old.user]
        identity = Identity(user, move.device, old.generation + move.keeps_aid)
        self._sdks[move.device] = Sdk(identity)
        self._senders.meet(identity)
        self._switched.add(move.device)
        self._step(move.device, do="switch", **({"new_device": True} if move.keeps_aid else {"user": user}))
        self._devices.catch_up(move.device)

    def _membership(self, move: moves.Membership) -> None:
        self._count_before_a_change(*DEVICES)
        self._senders.toggle_membership(move.group)

    def _count(self, move: moves.Count) -> None:
        self._devices.count(move.device)

    def _count_before_a_change(self, *devices: str) -> None:
        """A count waits for the messages, so that none is in flight when its right to arrive ends."""
        for device in devices if self._checks_counts else ():
            self._devices.count(device)

    def _ask(self, device: str, wanted: Filter) -> None:
        self._step(device, **patterns.query_call(wanted), **self._devices.ask(device, wanted))

    def _hold(self, device: str, wanted: Filter, times: int) -> str:
        rule = f"held{len(self.steps)}"
        self._step(device, hold={"response": patterns.query_call(wanted)["call"]}, times=times, name=rule)
        return rule

    def _has_partner(self, device: str) -> bool:
        """Whether the other device can report for the same user."""
        other = self._sdks[other_device(device)]
        return other.is_online and other.identity.user == self._sdks[device].identity.user

    def _leave(self, device: str, **how: str) -> None:
        self._sdks[device].is_online = False
        self._step(device, **how)
        if how.get("do") == "drop":
            self._dropped.add(device)

    def _come_back(self, device: str, action: str = "connect", may_repeat: bool = False) -> None:
        self._sdks[device].is_online = True
        self._dropped.discard(device)
        self._step(device, do=action)
        self._devices.catch_up(device, may_repeat)
