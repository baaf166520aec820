"""Keeping P2P messages in the order of their sending, on a server whose clock gives several one order."""

import asyncio
import re
from contextlib import closing
from functools import cached_property
from itertools import takewhile

from readproof.engine.context import CaseContext
from readproof.profiles.aun.probe import Probe, ProbeError
from readproof.values import JsonObject, text_at, to_json

SHORT_TICK_SECONDS = 0.02
"""Any server is granted this, which covers the 16 ms of a system timer."""
LONG_TICK_SECONDS = 1.01
_PROBES = 3
_ORDER_COMPARISON = re.compile(r'"\$[gl]t":"\$[^"]*last_read_order')


async def measure_tick(probe: Probe) -> float:
    """The long tick if messages that are a short one apart share an order."""
    try:
        with closing(probe):
            talk, ids = await probe.conversation("p2p", probe.domains[0]), []
            for _ in range(_PROBES):
                ids.append((await talk.send())["message_id"])
                await asyncio.sleep(SHORT_TICK_SECONDS)
            orders = {
                to_json((await talk.state(await talk.report(each))).get("last_read_order")) for each in ids
            }
    except ProbeError:  # The cases will show what is wrong.
        return SHORT_TICK_SECONDS
    return SHORT_TICK_SECONDS if len(orders) == _PROBES or orders & {"0", "null"} else LONG_TICK_SECONDS


class Pacing:
    """The P2P sends of one case."""

    def __init__(self, context: CaseContext, tick: float) -> None:
        self._context = context
        self._tick = tick
        self._steps: set[int] = set()

    @cached_property
    def _needs_rising_orders(self) -> bool:
        return bool(_ORDER_COMPARISON.search(to_json(self._context.instance.case.source)))

    async def before_sending(self, params: JsonObject) -> None:
        """Wait out the tick, unless the message's id wins a tie. Where waits add up, it gets such an id."""
        if not self._tick:
            return
        tap, step = self._context.tap, self._context.step.number
        if (self._tick > SHORT_TICK_SECONDS or step in self._steps) and not self._needs_rising_orders:
            params.setdefault("message_id", f"m{len(tap.entries):07}-{self._context.nonce}")
        self._steps.add(step)
        own_id = "" if self._needs_rising_orders else text_at(params, "message_id")
        for frame in takewhile(lambda each: each.at + self._tick > tap.now(), reversed(tap.frames)):
            is_rival = frame.name == "message.send" and text_at(frame.view, "params", "to") == params["to"]
            if is_rival and text_at(frame.original or frame.view, "result", "message_id") > own_id:
                await asyncio.sleep(frame.at + self._tick - tap.now())
