"""The moves of Arkret's sweep: what can meet a frame or fall inside a window, and the probes afterwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from readproof.catalogue.model import WIRE
from readproof.profiles.arkret.model.debts import BACK_OFF_MS, WINDOW_MS
from readproof.profiles.arkret.model.shapes import ADVANCE, SIGNAL, WRITE
from readproof.profiles.moves import OTHER_SENDER, SETTLE, SIBLING, Move, Situation
from readproof.values import Json, JsonObject, text_at, to_json

ADVICE = "AK-STREAM-06"

PREFERENCES = "ak.read_receipt.preferences"
ERRORS = {
    name: {"error": {"type": f"https://arkret.org/problems/{problem}", "status": status, **more}}
    for name, problem, status, more in (
        ("passing-error", "temporarily_unavailable", 503, {"retry_after_ms": 1000}),
        ("rate-limit", "rate_limited", 429, {"retry_after_ms": 1000}),
        ("final-error", "param_invalid", 400, {}),
    )
}
_ENDINGS = ("drop", "disconnect", "restart")
_WRITES = ("sibling-stops-receipts", "stop-receipts")
_MEETING = {
    ("request", ADVANCE): ("restart", "view-further", "mark-further", "sibling-reads", "removed-and-added"),
    ("request", SIGNAL): ("restart", "view-further", "mark-further", "new-epoch"),
    ("request", WRITE): ("restart", "mark-further", *_WRITES),
    ("response", ADVANCE): (
        *(*_ENDINGS, "view-further", "mark-further", "view-elsewhere", "background"),
        *("sibling-reads", "redaction", "stop-receipts", "receipts-are-disabled"),
    ),
    ("response", SIGNAL): (*_ENDINGS, "view-further", "mark-further", "view-elsewhere", "new-epoch"),
    ("response", WRITE): (*_ENDINGS, "mark-further", "post", *_WRITES),
    ("event", "delta"): ("drop", "mark-further"),
    ("event", "signal"): ("drop", "redaction", "new-epoch", "receipts-are-disabled", "removed-and-added"),
    ("event", "catchup_complete"): (*_ENDINGS, "post", "sibling-reads", "redaction", "mark-further"),
}
"""The moves that can make a difference while a frame is held. A client may await any other answer, such as
an acknowledgement's, before it reads on, so only the end of the connection meets those."""
_OPENING = ("read.view", "strand.enter")
_PROBED = 2
_REFUSALS = 5


@dataclass(frozen=True)
class _Post:
    name: str
    params: JsonObject

    @property
    def timeline(self) -> JsonObject:
        """The params of another post in the same track or thread."""
        return {key: value for key, value in self.params.items() if key in ("in", "by", "replies_to")}


def moves(situation: Situation) -> Iterator[Move]:
    """Yields the moves that can make a difference to this frame, or inside the window that is open."""
    kind, name, last = situation.kind, situation.name, situation.case["steps"][-1]
    makers = _Moves(situation)
    every = [*makers.of_the_network(), *makers.of_the_application(), *makers.of_others()]
    if not kind:
        yield from (replace(each, rule="") for each in every if _is_window_open(situation))
        yield from makers.of_a_long_outage() if last.get("do") == "reconnect" else ()
        return
    # No rule meets a subscribe, and a stream's deltas cannot fall behind the end of their catch-up.
    if name.endswith(".subscribe") or (name == "delta" and "do" in last):
        return
    if kind == "response":
        yield from (Move(each, rule="rewrite", keys={"with": error}) for each, error in ERRORS.items())
    if kind == "response" and name in (ADVANCE, SIGNAL):
        error = ERRORS["passing-error" if name == ADVANCE else "rate-limit"]
        ticks = {"repeat": _REFUSALS, "steps": [control("advance_clock", ms=BACK_OFF_MS + WINDOW_MS)]}
        yield Move("keeps-failing", [ticks], rule="rewrite", keys={"with": error, "times": "all"})
    if name in ("delta", "signal"):
        yield Move("comes-twice", rule="duplicate")
    if name == "signal":
        yield Move("is-lost", rule="drop")
    # These steps wait for the clients, and cannot be left in flight.
    if kind == "event" or last.keys().isdisjoint(("control", "receipt", "submit", "repeat")):
        fitting = _MEETING.get((kind, name), _ENDINGS if kind == "response" else ())
        keys = {"times": "all"} if name in ("delta", "signal") else {}  # A stream keeps its order.
        yield from (replace(each, keys=keys) for each in every if each.name in fitting)


def ending(situation: Situation, move: Move) -> list[JsonObject]:
    """Brings the device back, lets every window pass, and then tries each timeline once more."""
    device, steps = situation.device, [*situation.case["steps"], *move.during, *move.after]
    name, posts = f"probe{len(steps)}", _posts(situation, steps)
    latest = list({to_json(each.timeline): each for each in posts}.values())[-_PROBED:]
    stage, timelines = [], [each.timeline for each in latest]
    if not posts or any(each.get("control") == "remove" for each in steps):
        stage = [
            control("realm", members=[OTHER_SENDER, situation.user_of(device)]) | {"save": f"{name}r"},
            control("strand", **{"in": f"${name}r"}) | {"save": f"{name}s"},
        ]
        timelines = [{"in": f"${name}s", "by": OTHER_SENDER}]
    # Scrolling back must take nothing back. A client need not hold a redacted post.
    redacted = to_json([each for each in steps if each.get("control") == "redact"])
    back = [each for each in posts if each.timeline == timelines[-1] and f"${each.name}" not in redacted]
    probes = [_Post(f"{name}x{at}", each) for at, each in enumerate(timelines)]
    return [
        {"as": device, "do": "online"},
        *(
            control("coordinates", post=each["params"]["post"], known=True)
            for each in steps
            if each.get("control") == "coordinates"
        ),
        *(each for post in latest for each in queries(device, post.name)),
        control("advance_clock", up_to_ms=BACK_OFF_MS + WINDOW_MS),
        SETTLE,
        *(call(device, "read.mark", event_id=f"${each.name}.event_id") for each in back[:1]),
        *stage,
        *(control("post", **each.params) | {"save": each.name} for each in probes),
        *(call(device, "read.view", event_id=f"${each.name}.event_id") for each in probes[-1:]),
        control("advance_clock", up_to_ms=BACK_OFF_MS),
        *(queries(device, each.name)[0] for each in probes),
        call(device, "notifications.query"),
        *(
            call(device, each, strand_id=f"{timelines[-1]['in']}.id")
            for each in ("preferences.get", "policy.get")
        ),
    ]


def control(name: str, **params: Json) -> JsonObject:
    return {"control": name, "params": params}


def call(device: str, method: str, **params: Json) -> JsonObject:
    return {"as": device, "call": method, **({"params": params} if params else {})}


def queries(device: str, post: str) -> list[JsonObject]:
    """Asks for the cursor and the readers of a post's track or thread."""
    fields = {"read.state": "cursor", "receipts.list": "receipt"}
    return [{"as": device, "call": method, "params": f"${post}.{each}"} for method, each in fields.items()]


def _is_window_open(situation: Situation) -> bool:
    """Whether the last step may have left a cursor or a receipt waiting for its debounce or its retry."""
    *earlier, last = situation.case["steps"]
    may_fail = any(
        "rewrite" in each or each.get("control") in ("rate_limit", "coordinates") or each.get("do") == "drop"
        for each in earlier
    )
    sends = last.get("call") == "read.mark" or last.get("control") == "advance_clock"
    return last.get("call") in _OPENING or (sends and may_fail)


def _posts(situation: Situation, steps: Sequence[JsonObject]) -> list[_Post]:
    """The saved posts of others in Strands that the device's user may read."""
    user, scopes, found = situation.user_of(situation.device), set[str](), []
    for step in (each for each in steps if "control" in each and "save" in each):
        params = step.get("params", {})
        if user in params.get("members", ()) or (
            step["control"] == "strand" and text_at(params, "in") in scopes
        ):
            scopes.add(f"${step['save']}")
        elif step["control"] == "post" and text_at(params, "in") in scopes and params["by"] != user:
            found += [] if params.get("forged") else [_Post(step["save"], params)]
    return found


class _Moves:
    """They act in the track or thread of the latest post, and only on posts that the client surely has."""

    def __init__(self, situation: Situation) -> None:
        self._situation, self._device = situation, situation.device
        self._steps = steps = situation.case["steps"]
        self._name = f"move{len(steps)}"
        undisturbed = takewhile(lambda each: each.keys().isdisjoint(("do", "hold", "drop")), steps[:-1])
        spec = situation.case["devices"][self._device]
        is_connected = isinstance(spec, str) or spec.get("connected", True)
        is_member = all(each.get("control") != "remove" for each in steps)
        self._posts = _posts(situation, steps[:-1]) * is_member
        self._known = _posts(situation, list(undisturbed)) * (is_member and is_connected)
        ways = [each["do"] for each in steps if each.get("as") == self._device and "do" in each]
        self._is_away = ways[-1] in ("drop", "disconnect") if ways else not is_connected

    def of_the_network(self) -> Iterator[Move]:
        device, drop = self._device, self._do("drop")
        yield Move("restart", [self._do("restart")])
        yield Move("disconnect", [self._do("disconnect")])
        if self._is_away:
            return
        yield Move("drop", [drop])
        yield Move("stays-away", [drop, *[control("advance_clock", up_to_ms=WINDOW_MS)] * 2])
        for stream, notice in (("account", "resync_required"), ("signal", "drain")):
            end = control("end_stream", device=device, stream=stream, notice={"kind": notice})
            yield Move(f"{stream}-stream-ends", [end], claims="AK-STREAM-01")
        for name, how in (("station-restarts", {"times": 2}), ("catch-up-is-cut", {"after_frames": 1})):
            steps = [drop, control("fail_subscribes", device=device, **how), self._do("reconnect")]
            yield Move(name, steps, claims="AK-STREAM-01")

    def of_a_long_outage(self) -> Iterator[Move]:
        device, drop, back = self._device, self._do("drop"), self._do("reconnect")

        def at_most(attempts: int) -> list[JsonObject]:
            count = control("count_attempts", device=device, up_to=attempts + 1) | {"save": self._name}
            return [drop, count, {"as": device, "check": f"${self._name}", "expect": {"$lte": attempts}}]

        refusals = control("fail_subscribes", device=device, times=_REFUSALS + 1)
        yield Move("is-refused-again-and-again", [drop, refusals, back], rule="", claims="AK-STREAM-01")
        yield Move("has-no-network", at_most(29), rule="", claims="AK-STREAM-01")
        yield Move(
            "stays-disconnected", [self._do("disconnect"), *at_most(0)], rule="", claims="AK-STREAM-02"
        )

    def of_the_application(self) -> Iterator[Move]:
        """A call is left in flight, since a client may queue it behind a held request."""
        device = self._device
        calls = {"background": call(device, "app.background")}
        if self._known:
            latest = self._known[-1]
            here = [each for each in self._known if each.timeline == latest.timeline]
            strand = f"{latest.params['in']}.id"
            calls |= {
                "view-further": call(device, "read.view", event_id=f"${latest.name}.event_id"),
                "mark-further": call(device, "read.mark", event_id=f"${latest.name}.event_id"),
                "view-earlier": call(device, "read.view", event_id=f"${here[0].name}.event_id"),
                "leave": call(device, "strand.leave", strand_id=strand),
                "stop-receipts": call(device, "preferences.set", strand_id=strand, send=False),
                "start-receipts": call(device, "preferences.set", strand_id=strand, send=True),
            }
            for other in [each for each in self._known if each not in here][-1:]:
                calls["view-elsewhere"] = call(device, "read.view", event_id=f"${other.name}.event_id")
                calls["enter-elsewhere"] = call(device, "strand.enter", strand_id=f"{other.params['in']}.id")
        for name, step in calls.items():
            # A policy may lock the preference, and a client without a network may refuse.
            outcome = {"either": True} if self._is_away or step["call"] == "preferences.set" else {}
            if self._situation.kind:
                yield Move(name, [step | {"pending": self._name}], [{"await": self._name, "either": True}])
            else:
                yield Move(name, [step | outcome])

    def of_others(self) -> Iterator[Move]:
        if not self._posts:
            return
        situation, latest, name = self._situation, self._posts[-1], self._name
        where, user = {"in": latest.params["in"]}, situation.user_of(self._device)
        post = control("post", **latest.timeline) | {"save": name}
        yield Move("post", [post])
        yield Move("sibling-reads", [post, {"as": SIBLING, "advance": f"${name}"}])
        yield Move(
            "sibling-reads-less", [{"as": SIBLING, "advance": f"${self._earliest(latest)}", "hlc": 10**7}]
        )
        yield Move("redaction", [control("redact", post=f"${self._last_named()}")])
        yield Move("new-epoch", [control("new_epoch", **where)])
        again = [control("join", **where, user=user), control("post", **where, by=latest.params["by"])]
        yield Move("removed-and-added", [control("remove", **where, user=user)], again)
        if (revision := self._revision()) is not None:
            value = {"default": {"send": False, "display": False}}
            store = {"as": SIBLING, "store": PREFERENCES, "revision": revision, "value": value}
            yield Move("sibling-stops-receipts", [store])
        for manager in self._managers():
            policy = {"submit": "receipt_policy", **where, "payload": {"disclosure": "disabled"}}
            yield Move("receipts-are-disabled", [{"as": manager, **policy}])

    def _earliest(self, post: _Post) -> str:
        return next(each.name for each in self._posts if each.timeline == post.timeline)

    def _last_named(self) -> str:
        """The post that was last read, or else the latest."""
        texts = [to_json(each) for each in reversed(self._steps) if "control" not in each]
        named = (post for text in texts for post in self._posts if f"${post.name}" in text)
        return next(named, self._posts[-1]).name

    def _revision(self) -> int | None:
        """That of the stored preferences. None unless the steps alone tell it."""
        writes = [each for each in self._steps if "store" in each or each.get("call") == "preferences.set"]
        if writes == self._steps[-1:] and self._situation.name == WRITE and self._situation.nth == 1:
            return int(self._situation.kind == "response")
        return None if writes else 0

    def _managers(self) -> list[str]:
        """A raw client of the user who manages every scope, if there is one."""
        firsts = {
            each["params"]["members"][0] for each in self._steps if each.get("control") in ("realm", "circle")
        }
        devices = self._situation.case["devices"].items()
        raw = {name: spec["user"] for name, spec in devices if text_at(spec, "agent") == WIRE}
        return [name for name, user in raw.items() if {user} == firsts][:1]

    def _do(self, action: str) -> JsonObject:
        return {"as": self._device, "do": action}
