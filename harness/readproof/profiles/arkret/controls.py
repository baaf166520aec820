"""Controls that make Realms, Circles, Strands and posts, and move the clock. Real Arkret uses its wire."""

import secrets
from collections.abc import Sequence
from inspect import isawaitable

from readproof.engine.context import CaseContext
from readproof.engine.history import Controlled
from readproof.errors import CaseError
from readproof.profiles.arkret import private_rules
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.clients import install_key, let_real_timers_run, let_sdks_catch_up, set_clocks
from readproof.profiles.arkret.keyring import Signer
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.reference.formats import require_encodable, retyped, scope_id, timestamp
from readproof.profiles.arkret.reference.store import Commit, Scope
from readproof.profiles.arkret.shared_events import TRACK, SharedEvents
from readproof.values import Json, JsonObject

_COUNTED_SECONDS = 1.0
_CONTENT_DEPTH = 8
"""How deep a message's content lies in a delta."""


class Controls:
    """One method per control of the vocabulary. `within` is its `in`: a saved Realm, Circle or Strand."""

    def __init__(self, context: CaseContext, proxy: ArkretProxy, accounts: Accounts) -> None:
        self._context = context
        self._proxy = proxy
        self._station = proxy.station
        self._store = proxy.station.store
        self._accounts = accounts
        self._authors = accounts.authors
        self._events = SharedEvents(self._store, self._record)

    async def apply(self, name: str, params: JsonObject) -> Json:
        if name in ("advance_clock", "new_epoch", "end_stream"):
            await let_sdks_catch_up(self._context)
        entry = self._context.tap.add(Controlled(name, params))
        try:
            _require_encodable(name, params)
            result = getattr(self, name)(**{"within" if key == "in" else key: params[key] for key in params})
            entry.result = result = await result if isawaitable(result) else result
        except (KeyError, TypeError):
            raise CaseError(f"{name} needs the saved Realm, Circle, Strand or post that it acts on") from None
        finally:  # What a failed control has committed is sent too, or the Station would seem to lose it.
            self._station.sync.publish()
        await let_sdks_catch_up(self._context)
        return result

    async def realm(self, members: Sequence[str], history_access: str = "since_join") -> JsonObject:
        scope = self._events.realm(self._authors[members[0]], history_access)
        whole = {"realm_id": scope.ref["realm_id"], "read_scope": {"kind": "realm"}}
        return {**await self._fill(scope, members), "cursor": whole, "receipt": whole}

    async def circle(self, within: JsonObject, members: Sequence[str]) -> JsonObject:
        realm = self._store.scopes[within["scope_ref"]["realm_id"]]
        return await self._fill(self._events.circle(self._authors[members[0]], realm), members)

    async def _fill(self, scope: Scope, members: Sequence[str]) -> JsonObject:
        made = {"id": scope_id(scope.ref), "scope_ref": scope.ref}
        self._label(scope_id(scope.ref), "id")
        self._accounts.scope_keys[scope_id(scope.ref)] = [secrets.token_bytes()]
        for member in members:
            await self.join(made, member)
        return made

    async def join(self, within: JsonObject, user: str) -> None:
        scope = self._scope(within)
        self._events.join(self._authors[user], scope)
        for device in self._context.devices.values():
            if device.user == user:
                await install_key(self._context, device, scope.ref, self._accounts)

    async def new_epoch(self, within: JsonObject) -> None:
        scope = self._scope(within)
        self._accounts.scope_keys[scope_id(scope.ref)].append(secrets.token_bytes())
        for device in self._context.devices.values():
            if self._authors[device.user].caller.owner in scope.members:
                await install_key(self._context, device, scope.ref, self._accounts)

    def remove(self, within: JsonObject, user: str) -> None:
        self._events.remove(self._controller(within), self._scope(within), self._authors[user].account)

    def strand(self, within: JsonObject) -> JsonObject:
        strand_id, ref = (
            self._events.strand(self._controller(within), self._scope(within)),
            within["scope_ref"],
        )
        self._label(strand_id, "id")
        return {"id": strand_id, "scope_ref": ref, **_timelines(ref, "strand", strand_id)}

    def post(
        self,
        within: JsonObject,
        by: str,
        text: str = "hello",
        mentions: Sequence[str] = (),
        content: JsonObject | None = None,
        replies_to: JsonObject | None = None,
        forged: bool = False,
        count: int = 1,
    ) -> JsonObject:
        author, scope = self._authors[by], self._scope(within)
        accounts = (self._authors[user].account.actor_id["account_id"] for user in mentions)
        nodes = [{"kind": "mention", "subject_account_id": each} for each in accounts]
        fields = {**({"mentions": nodes} if nodes else {}), **(content or {})}
        parent = replies_to["message_id"] if replies_to else ""
        for _ in range(count):
            event = self._events.message(author, scope, within["id"], text, fields, parent)
            if forged:
                event["producer_proof"]["jws"] = author.jws(b"something else")
            commit = self._events.append(scope, event)
            self._station.notifications.push(commit)
        root = self._store.thread_of(commit)
        self._label(event["event_id"], "event_id")
        return {
            "event_id": event["event_id"],
            "message_id": retyped(event["event_id"], "message"),
            "scope_ref": scope.ref,
            **_timelines(scope.ref, "thread" if root else "strand", root or within["id"]),
        }

    def edit(self, post: JsonObject, text: str) -> None:
        written = self._store.messages[post["message_id"]].event["actor_id"]
        author = next(each for each in self._authors.values() if each.account.actor_id == written)
        self._events.revise(author, self._scope(post), post["message_id"], text)

    def redact(self, post: JsonObject) -> None:
        self._events.redact(self._controller(post), self._scope(post), post["message_id"])

    def coordinates(self, post: JsonObject, known: bool) -> None:
        withheld = self._store.withheld
        (withheld.discard if known else withheld.add)(post["event_id"])

    def rules(self, user: str, muted: Sequence[JsonObject] = (), blocked: Sequence[str] = ()) -> None:
        """Store the user's push rules and blocklist, sealed as another of their devices would."""
        author, data, now = self._authors[user], self._station.account_data, timestamp(self._store.now)
        values = {
            "ak.push_rules": private_rules.push_rules([strand["id"] for strand in muted]),
            "ak.account.blocklist": private_rules.blocklist(
                [self._authors[each].account.actor_id for each in blocked], now
            ),
        }
        for key, value in values.items():
            event = author.data_event(
                author.data_payload(key, value, data.revision(author.caller.owner, key)), now
            )
            self._accounts.vouch(author, event, value)
            self._context.tap.add(Controlled("account_data", {"event": event}))
            data.write(author.caller, {"account_data_key": key, "set_event": {"event": event}})

    def rate_limit(self, signals: int, window_ms: int) -> None:
        self._station.signals.limit, self._station.signals.window_ms = signals, window_ms

    def fail_subscribes(self, device: str, times: int = 1, after_frames: int | None = None) -> None:
        self._proxy.failures[device] = [after_frames] * times

    def end_stream(self, device: str, stream: str, notice: JsonObject | None = None) -> None:
        self._proxy.end_stream(device, f"{stream}.stream.subscribe", notice)

    async def count_attempts(self, device: str, up_to: int) -> int:
        """Count a cut-off device's subscribes for a second. A slow machine only makes for fewer."""
        barred, tap = self._proxy.barred_subscribes, self._context.tap
        barred[device], deadline = 0, tap.now() + _COUNTED_SECONDS
        while barred[device] < up_to and (seconds := deadline - tap.now()) > 0:
            await self._context.activity.next(seconds)
        return barred[device]

    def revoke_token(self, device: str) -> None:
        del self._station.devices.by_token[self._accounts.signers[device].access_token]

    def received(self, device: str, within: JsonObject) -> JsonObject:
        if device not in self._proxy.received:
            raise CaseError(f"{device} has not subscribed yet")
        return self._proxy.received[device].summary(within["scope_ref"]["realm_id"])

    async def advance_clock(self, ms: Json = None, up_to_ms: Json = None) -> None:
        if type(ms := up_to_ms if ms is None else ms) is not int or ms < 0:
            raise CaseError("advance_clock needs `ms` or `up_to_ms`, a number of milliseconds")
        self._store.virtual_now += ms
        await let_real_timers_run(self._context, ms)
        await set_clocks(self._context, self._store.now)

    def timeline(self, within: JsonObject) -> JsonObject:
        commits = self._scope(within).commits
        kinds = [commit.event["kind"] for commit in commits]
        return {"checkpoint": commits[-1].id, "next_position": len(commits), "kinds": kinds}

    def cursor_storage(self) -> list[JsonObject]:
        return [marker for winners in self._station.cursors.winners.values() for marker in winners.values()]

    def pushes(self) -> list[JsonObject]:
        return list(self._station.notifications.pushes)

    def _record(self, commit: Commit) -> None:
        self._context.tap.add(Controlled("commit", {"commit": commit.record, "event": commit.event}))

    def _label(self, value: str, field: str) -> None:
        if name := self._context.step.fields.get("save"):
            self._context.label(value, f"${name}.{field}")

    def _scope(self, within: JsonObject) -> Scope:
        return self._store.scopes[scope_id(within["scope_ref"])]

    def _controller(self, within: JsonObject) -> Signer:
        controller = self._scope(within).controller
        return next(author for author in self._authors.values() if author.caller.owner == controller)


def _require_encodable(control: str, params: JsonObject) -> None:
    """A Station commits no event that a client would have to refuse."""
    try:
        require_encodable([params.get("text"), params.get("content")], _CONTENT_DEPTH - 1)
    except ValueError as error:
        raise CaseError(f"{control} cannot be committed: {error}") from None


def _timelines(scope_ref: JsonObject, kind: str, name: str) -> JsonObject:
    """How a cursor and a receipt each name a Strand's track, or a thread."""
    track, realm_id = {"track_name": TRACK} if kind == "strand" else {}, scope_ref["realm_id"]
    return {
        "cursor": {"realm_id": realm_id, "read_scope": {"kind": kind, "container_ref": name, **track}},
        "receipt": {"realm_id": realm_id, "read_scope": {"kind": kind, "object_ref": name, **track}},
    }
