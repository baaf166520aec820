"""Controls that make Realms, Circles, Strands and posts, and move the clock. Real Arkret uses its wire."""

from collections.abc import Sequence
from inspect import isawaitable

from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.steps.calls import begin_call
from readproof.errors import CaseError
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.keyring import new_key
from readproof.profiles.arkret.reference.formats import encode, message_id, scope_id, timestamp, token
from readproof.profiles.arkret.reference.realms import MESSAGE, REDACTION, Commit, Scope
from readproof.profiles.arkret.reference.station import Station
from readproof.values import Json, JsonObject

EPOCH = 1
_TRACK = "discussion"


class Controls:
    """One method per control of the vocabulary. `within` is its `in`: a saved Realm, Circle or Strand."""

    def __init__(self, context: CaseContext, station: Station, accounts: Accounts) -> None:
        self._context = context
        self._station = station
        self._accounts = accounts
        self._realms = station.realms

    async def apply(self, name: str, params: JsonObject) -> Json:
        if name == "advance_clock":
            await let_sdks_catch_up(self._context)
        try:
            result = getattr(self, name)(**{"within" if key == "in" else key: params[key] for key in params})
            result = await result if isawaitable(result) else result
        except (KeyError, TypeError):
            raise CaseError(f"{name} needs the saved Realm, Circle, Strand or post that it acts on") from None
        self._station.sync.publish()
        await let_sdks_catch_up(self._context)
        return result

    async def realm(self, members: Sequence[str], history_access: str = "since_join") -> JsonObject:
        realm_id = self._new_id("realm")
        ref = {"kind": "realm", "realm_id": realm_id}
        await self._found(ref, members, shows_history=history_access != "since_join")
        return {
            "id": realm_id,
            "scope_ref": ref,
            "cursor": {"realm_id": realm_id, "read_scope": {"kind": "realm"}},
        }

    async def circle(self, within: JsonObject, members: Sequence[str]) -> JsonObject:
        ref = {"kind": "circle", "realm_id": within["id"], "circle_id": self._new_id("circle")}
        await self._found(ref, members, shows_history=False)
        return {"id": ref["circle_id"], "scope_ref": ref}

    async def _found(self, ref: JsonObject, members: Sequence[str], shows_history: bool) -> None:
        """The first member controls the scope."""
        self._realms.scopes[scope_id(ref)] = Scope(ref, shows_history, self._principal(members[0]))
        self._accounts.scope_keys[scope_id(ref)] = new_key()
        for member in members:
            await self.join({"scope_ref": ref}, member)
        self._commit(members[0], f"ak.{ref['kind']}.create", ref, {})

    async def join(self, within: JsonObject, user: str) -> None:
        scope = self._scope(within)
        self._realms.join(scope, self._principal(user))
        secret = encode(self._accounts.scope_keys[scope_id(scope.ref)])
        await self._tell_sdks(
            "keys.install", {"scope_ref": scope.ref, "epoch": EPOCH, "secret": secret}, user
        )

    def remove(self, within: JsonObject, user: str) -> None:
        """From a Realm, and so from its Circles."""
        for scope in self._realms.scopes.values():
            if scope.ref["realm_id"] == within["id"]:
                scope.members.pop(self._principal(user), None)

    def strand(self, within: JsonObject) -> JsonObject:
        strand_id, ref = self._new_id("strand"), within["scope_ref"]
        payload = {"strand_id": strand_id, "scope_circle_id": ref.get("circle_id")}
        self._commit(self._controller(within), "ak.strand.create", ref, payload)
        return {"id": strand_id, "scope_ref": ref, **_timelines(ref, "strand", strand_id)}

    def post(
        self,
        within: JsonObject,
        by: str,
        text: str = "hello",
        mentions: Sequence[str] = (),
        replies_to: JsonObject | None = None,
        forged: bool = False,
    ) -> JsonObject:
        ref = within["scope_ref"]
        payload = {
            "strand_id": within["id"],
            "track_name": _TRACK,
            "text": text,
            "mentions": [self._principal(user) for user in mentions],
            "serial": self._accounts.next_serial(),
            **({"replies_to": replies_to["message_id"]} if replies_to else {}),
        }
        commit = self._commit(by, MESSAGE, ref, payload, forged)
        event_id, root = commit.event["event_id"], self._realms.thread_of(commit)
        self._label(event_id, "event_id")
        return {
            "event_id": event_id,
            "message_id": message_id(event_id),
            "scope_ref": ref,
            **(_timelines(ref, "thread", root) if root else _timelines(ref, "strand", within["id"])),
        }

    def redact(self, post: JsonObject) -> None:
        self._commit(self._controller(post), REDACTION, post["scope_ref"], {"event_id": post["event_id"]})

    def coordinates(self, post: JsonObject, known: bool) -> None:
        withheld = self._realms.withheld
        (withheld.discard if known else withheld.add)(post["event_id"])

    def rules(self, user: str, muted: Sequence[JsonObject] = (), blocked: Sequence[str] = ()) -> None:
        strands, authors = [strand["id"] for strand in muted], [self._principal(each) for each in blocked]
        self._station.notifications.set_rules(self._principal(user), strands, authors)

    def rate_limit(self, signals: int, window_ms: int) -> None:
        self._station.signals.limit, self._station.signals.window_ms = signals, window_ms

    async def advance_clock(self, ms: int) -> None:
        self._station.now += ms
        await self._tell_sdks("clock.set", {"now": self._station.now})

    def timeline(self, within: JsonObject) -> JsonObject:
        commits = self._scope(within).commits
        return {"checkpoint": commits[-1].id, "kinds": [commit.event["kind"] for commit in commits]}

    def cursor_storage(self) -> list[JsonObject]:
        return [marker for winners in self._station.cursors.winners.values() for marker in winners.values()]

    def pushes(self) -> list[JsonObject]:
        return list(self._station.notifications.pushes)

    def _commit(
        self, user: str, kind: str, ref: JsonObject, payload: JsonObject, forged: bool = False
    ) -> Commit:
        author = self._accounts.authors[user]
        event = author.event(kind, ref, payload, timestamp(self._station.now))
        return self._realms.commit({**event, "producer_proof": author.proof(b"")} if forged else event)

    def _new_id(self, kind: str) -> str:
        name = token(kind, f"{self._context.nonce} {self._accounts.next_serial()}".encode())
        self._label(name, "id")
        return name

    def _label(self, value: str, field: str) -> None:
        if name := self._context.step.fields.get("save"):
            self._context.label(value, f"${name}.{field}")

    async def _tell_sdks(self, method: str, params: JsonObject, user: str = "") -> None:
        for device in self._context.devices.values():
            if not device.is_raw and user in ("", device.user):
                await self._context.result(begin_call(self._context, device, method, params))

    def _scope(self, within: JsonObject) -> Scope:
        return self._realms.scopes[scope_id(within["scope_ref"])]

    def _controller(self, within: JsonObject) -> str:
        controller = self._scope(within).controller
        return next(user for user in self._accounts.authors if self._principal(user) == controller)

    def _principal(self, user: str) -> str:
        return self._accounts.authors[user].account.principal_id


async def let_sdks_catch_up(context: CaseContext) -> None:
    """The two streams keep no order between them, and a receipt must not overtake the commit it names."""
    for device in context.devices.values():
        if not device.is_raw:
            await events_delivered(context, device)


def _timelines(scope_ref: JsonObject, kind: str, name: str) -> JsonObject:
    """How a cursor and a receipt each name a Strand's discussion track, or a thread."""
    track, realm_id = {"track_name": _TRACK} if kind == "strand" else {}, scope_ref["realm_id"]
    return {
        "cursor": {"realm_id": realm_id, "read_scope": {"kind": kind, "container_ref": name, **track}},
        "receipt": {"realm_id": realm_id, "read_scope": {"kind": kind, "object_ref": name, **track}},
    }
