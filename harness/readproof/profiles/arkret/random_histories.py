"""Random Arkret histories: cases with no expectations, for the model to judge."""

from collections.abc import Callable, Collection, Sequence
from random import Random

from readproof.deployments.model import Deployment
from readproof.profiles.arkret.model.debts import BACK_OFF_MS, WINDOW_MS
from readproof.profiles.arkret.model.shapes import ADVANCE, SIGNAL
from readproof.profiles.arkret.moves import ERRORS, call, control, queries
from readproof.profiles.drawing import Drawing
from readproof.values import Json, JsonObject

FEATURES = ("circles", "threads", "policy", "errors", "memberships", "reconnects", "restarts")
"""What `explore --without` can leave out."""

_MOVES = 24
_DEVICES = ("phone", "laptop")
_MEMBERS = ["bob", "alice", "carol"]
_DESKS = {"tablet": "alice", "bobs_desk": "bob", "carols_desk": "carol"}
_PAUSES_MS = (100, 600, 1000, WINDOW_MS, WINDOW_MS, 31_000)


def draw(random: Random, without: Collection[str]) -> JsonObject:
    """The devices and steps of one history. A seed gives the same one on every machine."""
    return _History(random, without).draw()


def unfit_features(agents: Sequence[Collection[str]], server: Deployment | None) -> list[str]:
    """The features that agents with these traits cannot run."""
    return [] if all("auto_reconnect" in traits for traits in agents) else ["reconnects"]


class _History(Drawing):
    """Each history has only some of the moves, so that those it has meet often."""

    def __init__(self, random: Random, without: Collection[str]) -> None:
        super().__init__(random, without)
        self._strands = ["chat", "news"]
        self._posts: dict[str, str] = {}
        """The Strand of each post that Alice may read."""
        self._away: dict[str, list[str]] = {}
        """The posts that each device had when it left."""
        self._steps: list[JsonObject] = []

    def draw(self) -> JsonObject:
        self._control("realm", "team", members=_MEMBERS)
        if self._has("circles") and self._chance(0.5):
            self._control("circle", "other", "team", members=_MEMBERS)
        else:
            self._control("realm", "other", members=_MEMBERS)
        self._control("strand", "chat", "team")
        self._control("strand", "news", self._one_of(["other", "other", "team"]))
        for _ in range(3):
            self._post("")
        optional: list[tuple[bool, Callable[[str], None]]] = [
            *((True, each) for each in (self._navigate, self._sibling, self._receipt, self._redact)),
            *((True, each) for each in (self._prefer, self._mute, self._new_epoch, self._leave)),
            (self._has("policy"), self._policy),
            (self._has("errors"), self._failing_read),
            (self._has("memberships"), self._rejoin),
            (self._has("restarts"), self._restart),
        ]
        moves: list[Callable[[str], None]] = [self._post, self._read, self._read, self._wait, self._query]
        moves += [move for is_possible, move in optional if self._chance(0.6) and is_possible]
        for _ in range(_MOVES):
            device, move = self._one_of(_DEVICES), self._one_of(moves)
            (self._come_back if device in self._away and self._chance(0.5) else move)(device)
        for device in list(self._away):
            self._come_back(device)
        self._control("advance_clock", up_to_ms=BACK_OFF_MS + WINDOW_MS)
        for device in _DEVICES:
            self._query(device)
        desks = {name: {"user": user, "agent": "wire"} for name, user in _DESKS.items()}
        return {"devices": dict.fromkeys(_DEVICES, "alice") | desks, "steps": self._steps}

    def _post(self, _: str, strand: str = "") -> None:
        name, strand = f"m{len(self._steps)}", strand or self._one_of(self._strands)
        earlier = [post for post, where in self._posts.items() if where == strand]
        more: JsonObject = {"mentions": ["alice"]} if self._chance(0.2) else {}
        if earlier and self._chance(0.3) and self._has("threads"):
            more["replies_to"] = f"${self._one_of(earlier)}"
        self._control("post", name, strand, by=self._one_of(["bob", "bob", "carol", "alice"]), **more)
        self._posts[name] = strand

    def _read(self, device: str) -> None:
        if post := self._known_post(device):
            method = self._one_of(["read.view", "read.view", "read.mark"])
            self._call(device, method, event_id=f"${post}.event_id")

    def _failing_read(self, device: str) -> None:
        selector, error = {"response": self._one_of([ADVANCE, SIGNAL])}, self._one_of(list(ERRORS.values()))
        self._steps.append({"as": device, "rewrite": selector, "with": error, "deliberate": True})
        self._read(device)

    def _navigate(self, device: str) -> None:
        method = self._one_of(["strand.enter", "strand.enter", "strand.leave", "app.background"])
        self._call(device, method, **({} if method == "app.background" else self._a_strand()))

    def _wait(self, _: str) -> None:
        self._control("advance_clock", up_to_ms=self._one_of(_PAUSES_MS))

    def _query(self, device: str) -> None:
        post = self._known_post(device)
        self._steps += [each | self._outcome(device) for each in (queries(device, post) if post else ())]
        method = self._one_of(["notifications.query", "notifications.query", "preferences.get", "policy.get"])
        self._call(device, method, **({} if method == "notifications.query" else self._a_strand()))

    def _prefer(self, device: str) -> None:
        """A policy may lock the preference, so the call may be refused."""
        scope = self._one_of([{}, {"realm_id": "$team.id"}, self._a_strand()])
        flag = {self._one_of(["send", "send", "display"]): self._chance(0.4)}
        self._steps.append(call(device, "preferences.set", **scope, **flag) | {"either": True})

    def _sibling(self, _: str) -> None:
        hlc = self._one_of([0, len(self._steps), 10**7])
        self._steps.append({"as": "tablet", "advance": f"${self._known_post('')}", "hlc": hlc})

    def _receipt(self, device: str) -> None:
        reader = self._one_of(["bobs_desk", "carols_desk"])
        self._steps.append({"as": reader, "receipt": f"${self._known_post('')}"})
        self._query(device)

    def _redact(self, _: str) -> None:
        self._control("redact", post=f"${self._known_post('')}")

    def _mute(self, _: str) -> None:
        muted, blocked = [f"${self._one_of(self._strands)}"], ["carol"]
        self._control(
            "rules", user="alice", muted=muted * self._chance(0.5), blocked=blocked * self._chance(0.3)
        )

    def _new_epoch(self, _: str) -> None:
        self._control("new_epoch", within=self._one_of(self._strands))

    def _policy(self, _: str) -> None:
        """It is the Realm's, since the earlier revision refuses some policies of a Circle."""
        disclosure = self._one_of(["required", "optional", "disabled"])
        payload = {"disclosure": disclosure, "visibility": self._one_of(["members", "members", "private"])}
        self._steps.append({"as": "bobs_desk", "submit": "receipt_policy", "in": "$team", "payload": payload})

    def _rejoin(self, _: str) -> None:
        """Alice leaves a scope and joins it again, and can no longer read what was posted before."""
        self._control("remove", within="other", user="alice")
        self._control("join", within="other", user="alice")
        self._posts = {post: strand for post, strand in self._posts.items() if strand != "news"}
        self._post("", "chat")

    def _leave(self, device: str) -> None:
        if device not in self._away:
            ways = ["disconnect", *["drop"] * self._has("reconnects")]
            self._steps.append({"as": device, "do": self._one_of(ways)})
            self._away[device] = list(self._posts)

    def _come_back(self, device: str) -> None:
        self._steps.append({"as": device, "do": "online"})
        del self._away[device]

    def _restart(self, device: str) -> None:
        self._steps.append({"as": device, "do": "restart"})
        self._away.pop(device, None)

    def _known_post(self, device: str) -> str:
        """One of the latest posts that the device has. Empty if it has none."""
        posts = [each for each in self._away.get(device, self._posts) if each in self._posts]
        return self._one_of(posts[-4:] or [""])

    def _a_strand(self) -> JsonObject:
        return {"strand_id": f"${self._one_of(self._strands)}.id"}

    def _call(self, device: str, method: str, **params: Json) -> None:
        self._steps.append(call(device, method, **params) | self._outcome(device))

    def _outcome(self, device: str) -> JsonObject:
        return {"either": True} if device in self._away else {}

    def _control(self, name: str, save: str = "", within: str = "", **params: Json) -> None:
        step = control(name, **({"in": f"${within}"} if within else {}), **params)
        self._steps.append(step | ({"save": save} if save else {}))
