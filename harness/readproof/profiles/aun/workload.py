"""The `workload` step: many devices report, query and send at once, and the model judges the history."""

import asyncio
import itertools
import random
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import field

from readproof.engine.context import BRIEF_SECONDS, Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import Controlled
from readproof.engine.results import Load, TimedCall
from readproof.engine.steps.calls import begin_call
from readproof.engine.steps.keys import Holds
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.engine.steps.records import Record, runner
from readproof.errors import CaseError
from readproof.profiles.aun.model.traffic import read_traffic
from readproof.profiles.aun.proxy import AunProxy
from readproof.values import Json, JsonObject, text_at

_WEIGHTS = (4, 3, 2, 1)
"""How often each of a round's messages is reported. The furthest is rare, so that its loss shows."""
_TOPICS = 2
"""Each round opens this many topics in each conversation, and moves those of the round before on."""
_MOST_ROUNDS_IN_A_HOOK = 40
_PAYLOAD = {"type": "text", "text": "hello"}
_KINDS = {"read": "report", "read_state": "query", "send": "send"}

Request = tuple[Device, str, JsonObject]
Messages = dict[str, list[str]]
"""The ids that a user may report, by group. The P2P ones are under the empty string."""


class WorkloadStep(Record, frozen=True, kw_only=True):
    rounds: Annotated[int, Holds(minimum=1, maximum=200)] = field(name="workload")
    groups: tuple[Annotated[str, Holds(uses="group")], ...] = ()
    through: Literal["restart", "cut_link"] | None = None


class Generator:
    """Draws the calls. It is seeded, so only the server's timing differs between runs."""

    def __init__(self, sender: Device, readers: dict[str, list[Device]], groups: list[str]) -> None:
        self.messages: dict[str, Messages] = {aid: {each: [] for each in ("", *groups)} for aid in readers}
        self._sender = sender
        self._readers = readers
        self._groups = groups
        self._random = random.Random(0)
        self._rounds = itertools.count(1)

    def sends(self) -> list[Request]:
        """One message for each conversation."""
        addresses = [{"to": aid} for aid in self._readers] + [{"group_id": each} for each in self._groups]
        return [_request(self._sender, "send", **each, payload=_PAYLOAD) for each in addresses]

    def rankings(self) -> Iterator[Request]:
        """Report each P2P message under a topic of its own, so that the history shows its order."""
        for aid, (device, *_) in self._readers.items():
            ids = enumerate(self.messages[aid][""])
            yield _request(device, "read", states=[_item("", f"rank-{n}", each) for n, each in ids])

    def round(self) -> list[Request]:
        """Each device reports one key and a batch of all keys, in an order of its own, and makes a query."""
        number, draw = next(self._rounds), self._random
        requests = self.sends() + self.sends()
        for aid, devices in self._readers.items():
            for device, groups in itertools.product(devices, filter(None, [[""], self._groups])):
                batch, others = (self._items(self.messages[aid], groups, number) for _ in range(2))
                asked = {key: value for key, value in others[0].items() if key != "last_read_message_id"}
                requests.append(_request(device, "read", states=batch))
                requests.append(_request(device, "read", **others[0]))
                requests.append(_request(device, "read_state", **asked))
        return draw.sample(requests, len(requests))

    def _items(self, messages: Messages, groups: list[str], number: int) -> list[JsonObject]:
        items = []
        for group, age, topic in itertools.product(groups, (0, 1), range(_TOPICS)):
            (chosen,) = self._random.choices(
                messages[group][age * len(_WEIGHTS) :][: len(_WEIGHTS)], _WEIGHTS
            )
            items.append(_item(group, f"topic-{number - age}-{topic}", chosen))
        return self._random.sample(items, len(items))

    def queries(self) -> Iterator[Request]:
        """One for all the topics of each conversation."""
        for devices, group in itertools.product(self._readers.values(), ("", *self._groups)):
            yield _request(self._random.choice(devices), "read_state", **_group(group))

    def pulls(self, sender_aid: str) -> Iterator[Request]:
        for device, *_ in self._readers.values():
            yield _request(device, "pull", cursor_scope="peer", sender_aid=sender_aid, after_seq=0)
            yield from (_request(device, "pull", group_id=each, after_message_seq=0) for each in self._groups)


def _group(group_id: str) -> JsonObject:
    return {"group_id": group_id} if group_id else {}


def _item(group_id: str, topic: str, message_id: str) -> JsonObject:
    return {**_group(group_id), "topic_key": topic, "last_read_message_id": message_id}


def _request(device: Device, verb: str, **params: Json) -> Request:
    service = "group" if "group_id" in params.get("states", [params])[0] else "message"
    return device, f"{service}.{verb}", params


class Workloads:
    def __init__(self, context: CaseContext, proxy: AunProxy, lifecycle: Lifecycle) -> None:
        self._context = context
        self._proxy = proxy
        self._lifecycle = lifecycle

    @runner(workload=WorkloadStep)
    async def workload(self, context: CaseContext, step: WorkloadStep) -> None:
        """The step's device sends the messages, and the devices of all other users read them."""
        sender, readers = context.devices[step.party], dict[str, list[Device]]()
        for device in (each for each in context.devices.values() if each.user != sender.user):
            readers.setdefault(context.saved[device.name]["aid"], []).append(device)
        if not readers or not all(each.is_raw for each in context.devices.values()):
            raise CaseError("a workload needs a second user, and `agent: wire` for every device")
        generator = Generator(sender, readers, [context.saved[name]["id"] for name in step.groups])
        await self._send_messages(generator)
        start = len(context.tap.entries)
        try:
            for number in range(step.rounds):
                if step.through and number == step.rounds // 2:
                    await self._run_through(step.through, generator)
                else:
                    await self._results(generator.round())
                await self._results([*generator.queries()])
        finally:
            context.load = self._load(start) if context.server.name else None
            context.server.stop_expecting()
        await self._results([*generator.pulls(context.saved[sender.name]["aid"])])

    def _begin(self, requests: list[Request]) -> list[Call]:
        return [begin_call(self._context, *each) for each in requests]

    async def _results(self, requests: list[Request]) -> list[Json]:
        return [await self._context.result(call) for call in self._begin(requests)]

    async def _send_messages(self, generator: Generator) -> None:
        for _ in range(2 * len(_WEIGHTS)):
            sends = generator.sends()
            for (_, _, params), result in zip(sends, await self._results(sends), strict=True):
                sent = text_at(result, "message", "message_id") or text_at(result, "message_id")
                for aid in [params["to"]] if "to" in params else generator.messages:
                    generator.messages[aid][params.get("group_id", "")].append(sent)
            await self._context.server.settle()
        await self._results([*generator.rankings()])

    async def _run_through(self, control: str, generator: Generator) -> None:
        """Keep calling while the control takes effect. These calls may fail, or never be answered."""
        context, devices = self._context, self._context.devices.values()
        calls = self._begin(generator.round())

        def are_answered() -> bool:
            return all(call.request.reply for call in calls)

        def is_one_answered() -> bool:
            return any(call.request.reply for call in calls)

        await context.until(is_one_answered)
        hook = asyncio.create_task(self._control(control))
        hook.add_done_callback(lambda _: context.activity.notify())
        try:
            for _ in range(_MOST_ROUNDS_IN_A_HOOK):
                await context.until(lambda: hook.done() or are_answered())
                if hook.done() or not all(self._proxy.is_online(each.name) for each in devices):
                    break
                calls = self._begin(generator.round())
            await hook
        finally:
            hook.cancel()
        if control == "cut_link":
            calls = self._begin(generator.round())
            await context.until(is_one_answered)
            await context.until(are_answered, seconds=BRIEF_SECONDS * max(context.timeout_scale, 1))
            await self._control("heal_link")
        # An event may be lost in a crash or a partition, and none is owed to a new session.
        context.server.stop_expecting()
        for device in devices:
            self._proxy.cut_off(device.name)
        for device in devices:
            await self._lifecycle.connect(device)

    async def _control(self, name: str) -> None:
        params = {"domain": self._proxy.server.domains["one"]}
        entry = self._context.tap.add(Controlled(name, params))
        entry.result = await self._proxy.server.control(name, params)

    def _load(self, start: int) -> Load:
        """The times of the calls since this entry of the history, as the proxy saw them."""
        context, now = self._context, self._context.tap.now()
        calls = tuple(
            TimedCall(
                kind,
                round(each.request.at * 1000, 1),
                round(((each.response.at if each.response else now) - each.request.at) * 1000, 1),
                each.result is not None,
            )
            for each in read_traffic(context.history)[1]
            if each.start >= start and (kind := _KINDS.get(each.method.rpartition(".")[2]))
        )
        controls = (each for each in context.tap.entries[start:] if isinstance(each, Controlled))
        return Load(
            len(context.devices), calls, tuple((each.name, round(each.at * 1000)) for each in controls)
        )
