"""Following the account stream, and writing account data."""

from itertools import pairwise

from arkret_client.rules.encoding import Json

LOST_CURSOR = ("cursor_expired", "cursor_integrity_invalid", "cursor_unrecognized")
"""After these, the client drops its cursor and asks for a baseline. After any other outcome it resumes."""
PRIVATE_KINDS = (
    "ak.device.push_route",
    "ak.agent.action_request",
    "ak.agent.action_reject",
    "ak.agent.draft.propose",
)
"""All that the actor-private submit takes. Read cursors and account data have operations of their own."""


def is_continuous(commits: list[Json]) -> bool:
    return all(
        (later["stream_position"], later["previous_commit_ref"])
        == (earlier["stream_position"] + 1, earlier["commit_id"])
        for earlier, later in pairwise(commits)
    )


def is_account_data_write(payload: Json) -> bool:
    """Every write is a compare-and-set, so it names the revision that it replaces."""
    revision = payload.get("expected_server_revision")
    return isinstance(payload.get("key"), str) and type(revision) is int and revision >= 0
