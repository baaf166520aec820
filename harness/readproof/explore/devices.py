"""What Alice's devices do in a history, as steps with the model's predictions for their expectations."""

from collections.abc import Sequence
from dataclasses import dataclass

from readproof.explore import patterns
from readproof.explore.counting import Application
from readproof.explore.history import DEVICES, GROUPS, History, Pick
from readproof.explore.model import UNKNOWN, Filter, Identity, Key, Message, Sdk, Server
from readproof.explore.senders import Senders
from readproof.values import Json, JsonObject


@dataclass
class Announcement:
    key: Key
    message: Message
    user: str
    witness: str
    """A device on whose wire the event was."""
    saved_as: str = ""


class Devices:
    def __init__(self, history: History) -> None:
        self.steps: list[JsonObject] = []
        self.server = Server()
        self.senders = Senders(history, self.steps, self.server)
        self.sdks = {name: Sdk(Identity("alice", name, 0)) for name in DEVICES}
        for sdk in self.sdks.values():
            self.senders.meet(sdk.identity)
        self.announced: list[Announcement] = []
        self.listening: dict[tuple[str, str], None] = {}
        """Each device and change event that the history has touched."""

    def step(self, device: str, **fields: Json) -> None:
        self.steps.append({"as": device, **fields})

    def report(self, device: str, picks: Sequence[Pick], loses_event: bool = False) -> dict[Key, Message]:
        """Returns the shared positions that moved."""
        sdk = self.sdks[device]
        if not (sdk.is_online and picks):
            return {}
        user = sdk.identity.user
        batch = {self.senders.key(pick.place, pick.topic): pick for pick in self._batch(user, picks)}
        items = {key: self.senders.message(sdk.identity, pick) for key, pick in batch.items()}
        written, first = [patterns.item(key, message) for key, message in items.items()], next(iter(items))
        call = {
            "call": f"{patterns.service_of(first.group)}.read",
            "params": written[0] if len(written) == 1 else {"states": written},
        }
        if not self.server.admits(user, first.group):
            self.step(device, **call, refused=True)
            return {}
        outcomes = {key: self.server.report(sdk.identity, key, message) for key, message in items.items()}
        news = {key: items[key] for key, (_, is_news) in outcomes.items() if is_news}
        hearers = [name for name, each in self.sdks.items() if each.is_online and each.identity.user == user]
        if loses_event and news:
            self.step(hearers.pop(), drop={"event": patterns.change_event(first)}, times=len(news))
        receipts = [
            {} if items[key] is UNKNOWN else {"changed": moved} for key, (moved, _) in outcomes.items()
        ]
        self.step(device, **call, expect={"states": receipts})
        for key in items:
            sdk.register(key)
        for key, message in news.items():
            self.announced.append(Announcement(key, message, user, device))
            for name in hearers:
                self.hear(name, key, message)
        return news

    def _batch(self, user: str, picks: Sequence[Pick]) -> Sequence[Pick]:
        """A batch has one scope. One that is refused has one item, since domains commit one by one."""
        alike = [pick for pick in picks if (pick.place in GROUPS) == (picks[0].place in GROUPS)]
        return alike if all(self.server.admits(user, pick.place) for pick in alike) else alike[:1]

    def hear(self, device: str, key: Key, message: Message) -> None:
        self.listening[device, patterns.change_event(key)] = None
        if self.sdks[device].hear(key, message):
            self._application(device).learn({key: message})
            order = patterns.order_field(message, self.senders.sets_orders)
            self.step(
                device, event=patterns.change_event(key), where=patterns.item(key, message), expect=order
            )

    def ask(self, device: str, wanted: Filter) -> JsonObject:
        """The outcome that a step is to expect of the query."""
        answer = self.sdks[device].ask(self.server, wanted)
        return {"refused": True} if answer is None else {"expect": self._given(device, answer)}

    def catch_up(self, device: str, may_repeat: bool = False) -> None:
        """With `may_repeat`, a connection that was cut short may have left an event of its own."""
        self.note_connect(device)
        sdk = self.sdks[device]
        answers = [sdk.ask(self.server, wanted) for wanted in sorted(sdk.queries)]
        expected = self._given(device, {key: at for answer in answers for key, at in (answer or {}).items()})
        # An SDK may merge a failing query into a broader one, so errors are only expected to be absent.
        if all(self.server.admits(sdk.identity.user, wanted.group) for wanted in sdk.possible_queries()):
            expected["errors"] = []
        self.step(device, event="read_state_sync", **{"where" if may_repeat else "expect": expected})

    def count(self, device: str) -> None:
        application = self._application(device)
        for key, count in application.unchecked_counts().items() if self.sdks[device].is_online else ():
            application.checked[key] = count
            level = {"level": "should"} if key.group and key.group not in application.noticed else {}
            self.step(device, unread=key.topic, **patterns.group_field(key.group), expect=count, **level)

    def note_connect(self, device: str) -> None:
        self._application(device).noticed.clear()

    def _given(self, device: str, positions: dict[Key, Message]) -> JsonObject:
        self._application(device).learn(positions)
        return {"states": patterns.states(positions, self.sdks[device].identity, self.senders.sets_orders)}

    def _application(self, device: str) -> Application:
        return self.senders.applications[self.sdks[device].identity]
