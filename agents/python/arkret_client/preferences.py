"""Whether the user wants to send receipts, and to see those of others."""

import copy

from arkret_client.account_data import AccountData
from arkret_client.formats import Json
from arkret_client.policy import Policies
from arkret_client.rules.policy import may_send
from arkret_client.station import ArkretError

KEY = "ak.read_receipt.preferences"


class Preferences:
    def __init__(self, data: AccountData, policies: Policies) -> None:
        self.data = data
        self.policies = policies

    def layers(self, strand_id: str) -> list[Json]:
        """From the weakest to the strongest."""
        stored, realm_id = (
            self.data.values.get(KEY, {}),
            self.policies.timeline.scope_of(strand_id)["realm_id"],
        )
        return [
            stored.get("default", {}),
            stored.get("realms", {}).get(realm_id, {}),
            stored.get("strands", {}).get(strand_id, {}),
        ]

    def effective(self, strand_id: str) -> Json:
        """Each flag resolves by itself."""
        flags = {"send": True, "display": True}
        for layer in self.layers(strand_id):
            flags |= layer
        return flags

    def may_send(self, strand_id: str) -> bool:
        return may_send(self.policies.effective(strand_id), self.effective(strand_id)["send"])

    async def change(self, strand_id: str = "", realm_id: str = "", **flags: bool) -> None:
        if flags.get("send") is False and self.is_required(strand_id, realm_id):
            raise ArkretError("policy_locked", "this scope requires receipts")

        def merge(stored: Json) -> Json:
            value = copy.deepcopy(stored)
            section = value.setdefault("strands" if strand_id else "realms" if realm_id else "default", {})
            (section.setdefault(strand_id or realm_id, {}) if strand_id or realm_id else section).update(
                flags
            )
            return value

        await self.data.update(KEY, merge)

    def is_required(self, strand_id: str, realm_id: str) -> bool:
        scope_ref = (
            self.policies.timeline.scope_of(strand_id)
            if strand_id
            else {"kind": "realm", "realm_id": realm_id}
        )
        return bool(self.policies.of_scope(scope_ref)["disclosure"] == "required")
