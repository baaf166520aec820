"""The events that set up Realms, Circles, Strands and messages, signed by their authors and committed."""

import itertools
import secrets
from collections.abc import Callable

from readproof.profiles.arkret.keyring import Account, Signer
from readproof.profiles.arkret.reference.description import TRUST_DOMAIN
from readproof.profiles.arkret.reference.formats import STATION_ID, realm_ref, retyped, scope_id, timestamp
from readproof.profiles.arkret.reference.store import MESSAGE, REDACTION, Commit, Scope, Store
from readproof.values import JsonObject

TRACK = "discussion"  # Upstream allows messages on no other track.


class SharedEvents:
    def __init__(self, store: Store, on_commit: Callable[[Commit], object] = lambda _: None) -> None:
        self._store = store
        self._on_commit = on_commit
        self._joins: dict[tuple[str, str], Commit] = {}
        """The commit by which each principal joined each Realm."""
        self._next_serial = itertools.count(1).__next__
        """The clock stands still, so only a serial number keeps two like events apart."""

    def realm(self, founder: Signer, history_access: str) -> Scope:
        genesis = {
            "schema": "ak.schema.realm_genesis.v1",
            "purpose": "collaboration",
            "genesis_salt": secrets.token_urlsafe(32),
            "trust_domain": TRUST_DOMAIN,
            "security_class": "standard",
            "governance_station_id": STATION_ID,
            "initial_join_rule": "invite",
            "initial_history_access": history_access,
            "initial_discoverability": "secret",
        }
        event = founder.event("ak.realm.create", {"kind": "realm_genesis"}, {"object": genesis}, self._now())
        realm_id = retyped(event["event_id"], "realm")
        scope = Scope(realm_ref(realm_id), history_access != "since_join", founder.caller.owner)
        self._store.scopes[realm_id] = scope
        self.append(scope, event)
        return scope

    def circle(self, founder: Signer, realm: Scope) -> Scope:
        name = f"Circle {self._next_serial()}"
        fields = {
            "title": name,
            "display": {"short_name": name, "color_token": "slate", "symbol": {"glyph": "ring"}},
            "directory_visibility": "realm_members",
            "join_rule": "public",
            "history_access": "since_join",
            "state": "active",
        }
        circle_id = self._create("circle", founder, realm, fields)
        ref = {**realm.ref, "kind": "circle", "circle_id": circle_id}
        self._store.scopes[circle_id] = Scope(ref, False, founder.caller.owner)
        return self._store.scopes[circle_id]

    def strand(self, author: Signer, scope: Scope) -> str:
        fields = {
            **({"scope_circle_id": scope.ref["circle_id"]} if "circle_id" in scope.ref else {}),
            "metadata": {"title": f"Strand {self._next_serial()}"},
            "tracks": {TRACK: {"enabled": True, "is_primary": True}, "notes": {"enabled": True}},
        }
        return self._create("strand", author, scope, fields)

    def join(self, member: Signer, scope: Scope) -> None:
        owner, realm_id = member.caller.owner, scope.ref["realm_id"]
        scope.members[owner] = 0 if scope.shows_history else len(scope.commits)
        payload = self._membership(member.account, "join")
        if scope.ref["kind"] == "realm":
            payload["realm_id"] = realm_id
            self._joins[realm_id, owner] = self._commit(member, "ak.member.state", scope, payload)
            return
        parent = self._joins.get((realm_id, owner), self._store.scopes[realm_id].commits[0])
        payload["circle_id"] = scope.ref["circle_id"]
        payload["parent_membership_revision"] = {"commit_id": parent.id, "stream_position": parent.position}
        self._commit(member, "ak.circle.member.state", scope, payload)

    def remove(self, controller: Signer, scope: Scope, member: Account) -> None:
        """Leaving a Realm ends the membership of its Circles too."""
        payload = self._membership(member, "leave")
        if scope.ref["kind"] == "realm":
            self._commit(controller, "ak.member.state", scope, payload)
        else:
            self._commit(
                controller, "ak.circle.member.state", scope, {**payload, "circle_id": scope.ref["circle_id"]}
            )
        for each in self._store.scopes.values():
            if scope_id(scope.ref) in each.ref.values():
                each.members.pop(member.principal_id, None)

    def message(
        self,
        author: Signer,
        scope: Scope,
        strand_id: str,
        text: str,
        content: JsonObject | None = None,
        reply_to_id: str = "",
    ) -> JsonObject:
        """The signed event, which is not committed yet."""
        payload = {
            "strand_id": strand_id,
            "track_name": TRACK,
            "content": {"kind": "ak.content.text", "body": text, **(content or {})},
            "metadata": {"fields": {"serial": self._next_serial()}},
            **({"reply_to_id": reply_to_id} if reply_to_id else {}),
        }
        return author.event(MESSAGE, scope.ref, payload, self._now())

    def revise(self, author: Signer, scope: Scope, message_id: str, text: str) -> None:
        payload = {"message_id": message_id, "content": {"kind": "ak.content.text", "body": text}}
        self._commit(author, "ak.message.revise", scope, {**payload, "reason": f"edit {self._next_serial()}"})

    def redact(self, author: Signer, scope: Scope, message_id: str) -> None:
        payload = {"message_id": message_id, "reason": f"redaction {self._next_serial()}"}
        self._commit(author, REDACTION, scope, payload)

    def append(self, scope: Scope, event: JsonObject) -> Commit:
        self._on_commit(commit := self._store.append(scope, event))
        return commit

    def _membership(self, member: Account, state: str) -> JsonObject:
        return {"member_id": member.actor_id, "membership": state, "reason": f"change {self._next_serial()}"}

    def _create(self, kind: str, author: Signer, scope: Scope, fields: JsonObject) -> str:
        made = {
            "schema": f"ak.schema.{kind}.v1",
            "realm_id": scope.ref["realm_id"],
            **fields,
            "created_by": author.account.actor_id,
            "created_at": self._now(),
        }
        commit = self._commit(author, f"ak.{kind}.create", scope, {"object": made})
        return retyped(commit.event["event_id"], kind)

    def _commit(self, author: Signer, kind: str, scope: Scope, payload: JsonObject) -> Commit:
        return self.append(scope, author.event(kind, scope.ref, payload, self._now()))

    def _now(self) -> str:
        return timestamp(self._store.now)
