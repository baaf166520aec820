"""A small Arkret client for cursors, receipts and notifications. It is readproof's sample, for tests only."""

from arkret_client.client import Client
from arkret_client.keys import Keys
from arkret_client.rules.ids import notification_id

__all__ = ["Client", "Keys", "notification_id"]
