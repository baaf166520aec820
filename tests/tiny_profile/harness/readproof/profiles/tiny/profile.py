"""`POST /DEVICE/counter.get` answers with a count, which the step `bump` raises."""

from aiohttp import web
from msgspec import field

from readproof.agents.in_process import InProcessAgent
from readproof.engine.context import CaseContext
from readproof.engine.profile import OpenCase, Profile
from readproof.engine.server import Server
from readproof.engine.steps.keys import UserName
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.engine.steps.records import Record, runner
from readproof.values import to_json
from readproof.wire.frames import Frame
from readproof.wire.listening import Listener
from readproof.wire.proxy import Proxy
from readproof.wire.tap import Tap


class BumpStep(Record, frozen=True, kw_only=True):
    amount: int = field(name="bump")
    witness: UserName = ""


class Counter(Server):
    count = 0

    @runner(bump=BumpStep)
    async def bump(self, context, step):
        self.count += step.amount

    async def settle(self):
        pass

    async def close(self):
        pass


class TinyProxy(Proxy):
    """There are no connections and no events, so a device is always online and takes no markers."""

    marker_event = "none"

    def is_online(self, party):
        return True

    def is_cut_off(self, party):
        return False

    def flush(self, party):
        return lambda: True

    def summary(self, frame):
        return f"{frame.name} {frame.text}"

    def _do_nothing(self, *_):
        pass

    close = cut_off = restore = send_marker = marker_token = carried = rewritten = _do_nothing


class NoRawClient(InProcessAgent):
    async def perform(self, op, fields):
        raise NotImplementedError


class TinyLifecycle(Lifecycle):
    url = ""

    def user(self, name):
        return {"name": name}

    def opening(self, device, is_new_device):
        return {"device_id": device.name, "identity": {}, "endpoint": {"url": self.url}, "options": {}}


class TinyProfile(Profile):
    def __init__(self):
        self.listeners = [Listener(["counter.test"], self._handle)]

    async def open_case(self, setup):
        self._counter, self._tap = Counter(), Tap(setup.activity)
        context = CaseContext(setup, TinyProxy(self._tap), self._counter)
        lifecycle = TinyLifecycle(context, NoRawClient("tiny", setup.activity))
        lifecycle.url = self.listeners[0].url("http")
        return OpenCase(context, lifecycle, [self._counter])

    async def _handle(self, request):
        _, party, method = request.path.split("/")
        result = {"count": self._counter.count}
        self._tap.record(Frame(party, "up", "request", method, "{}", {"params": {}}))
        self._tap.record(Frame(party, "down", "response", method, to_json(result), {"result": result}))
        return web.json_response(result)


def make_profile():
    return TinyProfile()
