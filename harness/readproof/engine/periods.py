"""What each device did and heard in a case, split by the identities that it had."""

import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Delivery, Device, Identity
from readproof.wire.frames import Frame


@dataclass(eq=False)
class Period:
    """The time from a device's opening, switch or restart to the next."""

    device: Device
    identity: Identity
    previous: "Period | None"
    frames: list[Frame] = field(default_factory=list)
    """Those of the device's connections, less the calls made behind the SDK's back."""
    deliveries: list[Delivery] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    def exchanges(self) -> list[tuple[Frame, Frame]]:
        """Each request that was answered, with its response, in the order of the requests."""
        requests: dict[tuple[str, str], Frame] = {}
        pairs = []
        for frame in self.frames:
            key = frame.name, repr(frame.view.get("id"))
            if frame.kind == "request":
                requests[key] = frame
            elif frame.kind == "response" and frame.note != "dropped" and key in requests:
                pairs.append((requests[key], frame))
        return sorted(pairs, key=lambda pair: pair[0].number)

    def earlier(self) -> Iterator["Period"]:
        period = self
        while period.previous:
            yield (period := period.previous)


def periods_of(context: CaseContext, devices: list[Device]) -> dict[Device, list[Period]]:
    frames, calls = defaultdict[str, list[Frame]](list), defaultdict[Device, list[Call]](list)
    for frame in context.tap.frames:
        if frame.note != "raw":
            frames[frame.party].append(frame)
    for call in context.begun:
        calls[call.device].append(call)
    return {device: _split(device, frames[device.name], calls[device]) for device in devices}


def _split(device: Device, frames: list[Frame], calls: list[Call]) -> list[Period]:
    periods: list[Period] = []
    for identity in device.identities:
        periods.append(Period(device, identity, periods[-1] if periods else None))
    first_frames = [period.identity.first_frame for period in periods[1:]]
    positions = [period.identity.position for period in periods[1:]]
    for frame in frames:
        periods[bisect.bisect(first_frames, frame.number)].frames.append(frame)
    for call in calls:
        periods[bisect.bisect(first_frames, call.first_frame)].calls.append(call)
    for delivery in device.deliveries:
        periods[bisect.bisect(positions, delivery.event.position)].deliveries.append(delivery)
    return periods
