"""Registering an AID, and keeping an access token for it."""

import base64
import contextlib
import hashlib
import json
import time
import uuid
from dataclasses import dataclass
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from aun_client.connection import AunError, Connection, Json
from aun_client.trust import Trust

RENEWAL_MARGIN_SECONDS = 60


@dataclass(frozen=True)
class Identity:
    aid: str
    device_id: str
    private_key_pem: str
    cert_pem: str

    def sign(self, text: str) -> str:
        key = serialization.load_pem_private_key(self.private_key_pem.encode(), password=None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        return base64.b64encode(key.sign(text.encode(), ec.ECDSA(hashes.SHA256()))).decode()

    def signed(self, method: str, params: Json) -> Json:
        """The params with the `client_signature` that a gateway may demand for a change of membership."""
        text = json.dumps(params, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest, now = hashlib.sha256(text.encode()).hexdigest(), str(int(time.time()))
        fingerprint = (
            x509.load_pem_x509_certificate(self.cert_pem.encode()).fingerprint(hashes.SHA256()).hex()
        )
        signature = {
            "aid": self.aid,
            "cert_fingerprint": f"sha256:{fingerprint}",
            "timestamp": now,
            "params_hash": digest,
            "signature": self.sign(f"{method}|{self.aid}|{now}|{digest}"),
        }
        return {**params, "client_signature": signature}


async def register(gateway: str, aid: str, device_id: str) -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    public = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    connection = await Connection.open(gateway)
    try:
        request = {"aid": aid, "public_key": base64.b64encode(public).decode(), "curve": "P-256"}
        created = await connection.call("auth.create_aid", request)
    finally:
        await connection.close()
    return Identity(aid, device_id, private.decode(), created["cert"])


class Tokens:
    """One identity's tokens."""

    def __init__(self, identity: Identity, trust: Trust) -> None:
        self.identity = identity
        self.access = ""
        self._trust = trust
        self._refresh = ""
        self._renew_at = 0.0

    async def renew_if_due(self, connection: Connection) -> None:
        if self.access and time.time() < self._renew_at:
            return
        granted = await self.refresh(connection) or await self.log_in(connection)
        self.access = granted.get("access_token") or granted["token"]
        self._refresh = granted.get("refresh_token", "")
        self._renew_at = time.time() + granted.get("expires_in", 3600) - RENEWAL_MARGIN_SECONDS

    def discard(self, with_refresh_token: bool) -> None:
        self.access = ""
        if with_refresh_token:
            self._refresh = ""

    async def refresh(self, connection: Connection) -> Json | None:
        """A refresh token works once. A refusal is an error, or a result with no token."""
        token, self._refresh = self._refresh, ""
        with contextlib.suppress(AunError):
            granted = await connection.call("auth.refresh_token", {"refresh_token": token}) if token else {}
            if granted.get("access_token"):
                return granted
        return None

    async def log_in(self, connection: Connection) -> Any:
        who, nonce = {"aid": self.identity.aid, "cert": self.identity.cert_pem}, str(uuid.uuid4())
        challenge = await connection.call("auth.aid_login1", {**who, "client_nonce": nonce})
        await self._trust.verify(
            challenge.get("auth_cert", ""), nonce, challenge.get("client_nonce_signature", "")
        )
        now = int(time.time())
        proof = {
            "request_id": challenge["request_id"],
            "nonce": challenge["nonce"],
            "client_time": now,
            "signature": self.identity.sign(f"{challenge['nonce']}:{now}"),
        }
        return await connection.call("auth.aid_login2", who | proof)
