"""The agent processes and listeners that serve one case at a time."""

from dataclasses import dataclass, field

from readproof.activity import ActivitySignal
from readproof.agents.pool import AgentPool
from readproof.engine.profile import Profile


@dataclass(frozen=True)
class Lane:
    """Cases in different lanes share no process and no port, so neither can disturb the other."""

    activity: ActivitySignal
    pool: AgentPool
    profiles: dict[str, Profile] = field(default_factory=dict)

    def sibling(self) -> "Lane":
        activity = ActivitySignal()
        return Lane(activity, self.pool.sibling(activity))

    async def close(self) -> None:
        await self.pool.close()
        for profile in self.profiles.values():
            await profile.close()
