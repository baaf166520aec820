"""A small AUN client that meets every read-state requirement. It is readproof's sample, not an upstream SDK.

It has no end-to-end encryption and does not verify the gateway's certificate: use it for tests only.
"""

from aun_client.client import Client
from aun_client.connection import AunError
from aun_client.login import Identity, register

__all__ = ["AunError", "Client", "Identity", "register"]
