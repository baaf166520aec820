"""Registering an AID, and trading its certificate for an access token."""

import base64
import secrets
import time
from dataclasses import dataclass

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from aun_client.connection import Connection


@dataclass(frozen=True)
class Identity:
    aid: str
    device_id: str
    private_key_pem: str
    cert_pem: str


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


async def log_in(connection: Connection, identity: Identity) -> str:
    opening = {"aid": identity.aid, "cert": identity.cert_pem, "client_nonce": secrets.token_urlsafe()}
    challenge = await connection.call("auth.aid_login1", opening)
    key = serialization.load_pem_private_key(identity.private_key_pem.encode(), password=None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    now = str(int(time.time()))
    signature = key.sign(f"{challenge['nonce']}:{now}".encode(), ec.ECDSA(hashes.SHA256()))
    proof = {
        "aid": identity.aid,
        "request_id": challenge["request_id"],
        "nonce": challenge["nonce"],
        "client_time": now,
        "signature": base64.b64encode(signature).decode(),
    }
    return str((await connection.call("auth.aid_login2", proof))["access_token"])
