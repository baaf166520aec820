"""Looking at raw frames, and disturbing them."""

import math
from collections.abc import Callable

from readproof.catalogue.model import Step
from readproof.engine.barriers import frames_arrived, servers_idle
from readproof.engine.matching import Matcher
from readproof.engine.results import Mismatch
from readproof.engine.scene import Scene
from readproof.values import shorten
from readproof.wire.frames import Frame
from readproof.wire.tap import Channel, Rule

_RAW = Matcher()


async def frame(scene: Scene, step: Step) -> None:
    channel, wanted = _selector(scene, step)
    party, kind, name = channel
    frames = scene.tap.by_channel[channel]
    searched = _first_untaken(scene, channel)

    def look() -> Frame | None:
        nonlocal searched
        while searched < len(frames):
            if frames[searched].number not in scene.taken_frames and wanted(frames[searched]):
                return frames[searched]
            searched += 1
        return None

    if found := await scene.until(look):
        scene.taken_frames.add(found.number)
        scene.expect(party, f"{name} {kind}", found.view, _RAW)
        return
    if party in scene.devices:
        await scene.ping(scene.devices[party])
    such = " like that" if "where" in step.fields["frame"] else ""
    scene.judge(party, "", Mismatch("", f"expected a {name} {kind}{such} on the wire", scene.waited(party)))


async def no_frame(scene: Scene, step: Step) -> None:
    channel, wanted = _selector(scene, step)
    party, kind, name = channel
    await frames_arrived(scene, party)
    since = (
        scene.devices[party].connected_at_frame if "since" in step.fields and party in scene.devices else 0
    )
    for seen in scene.tap.by_channel[channel][_first_untaken(scene, channel) :]:
        if seen.number >= since and seen.number not in scene.taken_frames and wanted(seen):
            problem = f"expected no {name} {kind} on the wire, but there was one"
            scene.judge(party, "", Mismatch("", problem, shorten(seen.text, 400)))
            return


async def disturb(scene: Scene, step: Step) -> None:
    await servers_idle(scene)
    channel, wanted = _selector(scene, step)
    times = step.fields.get("times", 1)
    rule = Rule(
        "held" if step.verb == "hold" else "dropped", channel, wanted, math.inf if times == "all" else times
    )
    if step.verb == "rewrite":
        changes = scene.pattern(step.fields["with"])
        rule.action, rule.rewrite = "rewritten", lambda original: scene.world.rewritten(original, changes)
    scene.tap.rules.append(rule)

    async def end_rule(reverse: bool) -> None:
        await servers_idle(scene)
        scene.tap.release(rule, reverse)
        await servers_idle(scene)

    if "name" in step.fields:
        scene.releases[step.fields["name"]] = end_rule


async def release(scene: Scene, step: Step) -> None:
    await scene.releases[step.fields["release"]](step.fields.get("reversed", False))


def _selector(scene: Scene, step: Step) -> tuple[Channel, Callable[[Frame], bool]]:
    selector = scene.pattern(step.fields[step.verb])
    where = selector.pop("where", {})
    ((kind, name),) = selector.items()
    return (step.fields["as"], kind, name), lambda candidate: _RAW.matches(where, candidate.view)


def _first_untaken(scene: Scene, channel: Channel) -> int:
    frames, index = scene.tap.by_channel[channel], scene.first_untaken.get(channel, 0)
    while index < len(frames) and frames[index].number in scene.taken_frames:
        index += 1
    scene.first_untaken[channel] = index
    return index
