"""What an AUN client signs with its AID's key beyond the login, in the forms that the SDKs use."""

import base64
import hashlib
import json
import time

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from readproof.pki import Credential
from readproof.values import Json, JsonObject

PUT_PREKEY = "message.v2.put_peer_pk"
_SENSITIVE = (
    *("add_member", "invite_member", "kick", "remove_member", "leave", "ban", "unban", "set_role"),
    *("update", "dissolve", "suspend", "resume", "recall", "bootstrap", "put_peer_pk", "put_group_pk"),
)
"""The last words of the methods for which a gateway may demand a `client_signature`."""


def signed(credential: Credential | None, method: str, params: Json) -> Json:
    """The params, with a `client_signature` if a gateway may demand one and they have none."""
    if not credential or not isinstance(params, dict) or "client_signature" in params:
        return params
    # It may also when the params name another device than the connection's.
    if method.rpartition(".")[2] not in _SENSITIVE and not (
        method == "message.send" and "device_id" in params
    ):
        return params
    covered = {name: value for name, value in params.items() if not name.startswith("_")}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest, now = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest(), str(int(time.time()))
    fingerprint = x509.load_pem_x509_certificate(credential.cert_pem.encode()).fingerprint(hashes.SHA256())
    signature = {
        "aid": credential.name,
        "cert_fingerprint": f"sha256:{fingerprint.hex()}",
        "timestamp": now,
        "params_hash": digest,
        "signature": credential.sign(f"{method}|{credential.name}|{now}|{digest}"),
    }
    return {**params, "client_signature": signature}


def new_prekey(credential: Credential) -> JsonObject:
    """The signed params that publish a device's prekey. Its private half is not kept."""
    public = Credential("", ec.generate_private_key(ec.SECP256R1()), "").public_key_der_b64
    der, now = base64.b64decode(public), int(time.time())
    name = f"sha256:{hashlib.sha256(der).hexdigest()[:16]}"
    halves = decode_dss_signature(
        credential.key.sign(der + f"{name}{now}".encode(), ec.ECDSA(hashes.SHA256()))
    )
    params = {
        "peer_aid": credential.name,
        "key_source": "peer_device_prekey",
        "spk_id": name,
        "spk_pk": public,
        "spk_signature": base64.b64encode(b"".join(each.to_bytes(32) for each in halves)).decode(),
        "spk_timestamp": now,
    }
    return dict(signed(credential, PUT_PREKEY, params))
