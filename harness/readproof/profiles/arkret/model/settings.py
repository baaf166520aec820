"""The policy, the preferences and the notification rules that hold for a client, in its present view."""

from typing import Literal

import msgspec

from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.shapes import Actor, ScopeRef, UnsureError, read, retyped
from readproof.profiles.arkret.model.world import Message
from readproof.values import Json, objects_at, text_at

_VISIBILITIES = ["public", "members", "private"]


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    disclosure: Literal["required", "optional", "disabled"] = "optional"
    visibility: Literal["public", "members", "private"] = "members"


class InheritedPolicy(Policy, frozen=True):
    scope_overrides_allowed: bool = True


def is_scoped(client: Client) -> bool:
    """Whether the case follows the later revision of the policy."""
    return bool(client.world.history.facts["policy_kind"] == "ak.scope.read_receipt_policy")


def policy_of(client: Client, strand: str) -> Policy:
    scope = _scope_of(client, strand)
    if is_scoped(client):
        written = _written(client, scope.stream)
        policy = read(written[-1], Policy) if written and written[-1] else None
        return (policy or Policy("disabled", "private")) if written else Policy()
    realms, circles = (
        [each for each in _written(client, stream) if each and read(each, InheritedPolicy)]
        for stream in (scope.realm_id, scope.circle_id)
    )
    realm = msgspec.convert(realms[-1] if realms else {}, InheritedPolicy)
    circle = circles[-1] if circles and realm.scope_overrides_allowed else {}
    disclosure = circle.get("disclosure", realm.disclosure)
    if realm.disclosure != "disabled" and disclosure != realm.disclosure:
        if (realm.disclosure, disclosure) != ("optional", "disabled"):
            raise UnsureError  # The chapter does not rank disclosures.
    else:
        disclosure = realm.disclosure
    return Policy(
        disclosure, max(realm.visibility, circle.get("visibility", "public"), key=_VISIBILITIES.index)
    )


def _written(client: Client, stream: str) -> list[Json]:
    """The payloads of a stream's policy events, in order."""
    client.need_whole(stream)
    rows = sorted(client.view.streams.get(stream, {}).values(), key=lambda row: row.commit.stream_position)
    if is_scoped(client) and any(row.commit.event_ref in client.world.forged for row in rows):
        raise UnsureError
    events = [row.event for row in rows if row.event.get("kind") == client.world.history.facts["policy_kind"]]
    if not all(map(client.world.is_genuine, events)):
        raise UnsureError
    return [event["payload"] for event in events]


def _scope_of(client: Client, strand: str) -> ScopeRef:
    if not (row := client.view.row(retyped(strand, "event"))):
        raise UnsureError
    return row.commit.stream_ref


def preference(client: Client, strand: str, flag: str) -> bool:
    """The Strand's setting, else the Realm's, else the default."""
    realm, stored = _scope_of(client, strand).realm_id, client.value("ak.read_receipt.preferences")
    sections = {
        name: read(stored.get(name, {}), dict[str, dict[str, bool]]) for name in ("strands", "realms")
    }
    default = read(stored.get("default", {}), dict[str, bool])
    if sections["strands"] is None or sections["realms"] is None or default is None:
        raise UnsureError
    return (default | sections["realms"].get(realm, {}) | sections["strands"].get(strand, {})).get(flag, True)


def why_not_send(client: Client, message: Message) -> str:
    """The requirement that forbids a receipt for a message, if one does."""
    disclosure = policy_of(client, message.strand).disclosure
    if disclosure == "optional" and not preference(client, message.strand, "send"):
        return "AK-PREF-03"
    return "AK-POLICY-14" if disclosure == "disabled" else ""


def why_not_show(client: Client, message: Message) -> str:
    """The requirement of the policy that forbids showing a receipt for a message, if one does."""
    policy = policy_of(client, message.strand)
    if policy.disclosure == "disabled":
        return "AK-POLICY-15"
    return "AK-POLICY-17" if policy.visibility == "private" and message.author != client.account else ""


def notifies(client: Client, message: Message) -> bool:
    if message.author == client.account or message.id in client.view.redacted or not client.holds(message.id):
        return False
    for entry in objects_at(client.value("ak.account.blocklist"), "entries"):
        target, surfaces = entry.get("target"), read(entry.get("applies_to"), set[str]) or set()
        if isinstance(target, dict) and read(target.get("actor_id"), Actor) == Actor(message.author):
            if entry.get("mode") == "block" and {"messages", "notifications"} <= surfaces:
                return False
            if surfaces != {"calls"}:
                raise UnsureError
    rules = [
        each
        for each in objects_at(client.value("ak.push_rules"), "rules")
        if each.get("enabled") is not False
    ]
    silencing = [each.get("conditions") for each in rules if each.get("actions") == ["dont_notify"]]
    strands = [text_at(each[0], "pattern") if isinstance(each, list) and each else "" for each in silencing]
    if len(silencing) < len(rules) or silencing != [
        [{"kind": "field_match", "field": "strand_id", "pattern": each}] for each in strands
    ]:
        raise UnsureError  # The model knows one kind of rule, which silences a Strand.
    return message.strand not in strands
