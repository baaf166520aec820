"""A small AUN client that meets every read-state requirement. It is readproof's sample, not an upstream SDK.

It has no end-to-end encryption, volatile messages, revocation checks or storage: use it for tests only.
"""

from aun_client.client import Client
from aun_client.connection import AunError
from aun_client.login import Identity, register
from aun_client.session import Options

__all__ = ["AunError", "Client", "Identity", "Options", "register"]
