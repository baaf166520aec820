"""A server that signs a login correctly, with a certificate from a root that no SDK was given."""

import math

from readproof.pki import Authority
from readproof.profiles.aun.frames import rewritten
from readproof.values import text_at
from readproof.wire.frames import Frame
from readproof.wire.tap import Rule


def impostor_rule(party: str, spared: int) -> Rule:
    """The other root and its certificate have the trusted names, so only their keys give them away.

    The first `spared` logins are left as they are.
    """
    authority = Authority()

    def sign_as_impostor(frame: Frame) -> Frame:
        impostor = authority.service(f"auth.{frame.server}")
        signature = impostor.sign(text_at(frame.view, "params", "client_nonce"))
        changes = {"result.auth_cert": impostor.cert_pem, "result.client_nonce_signature": signature}
        return rewritten(frame, changes)

    channel = (party, "response", "auth.aid_login1")
    return Rule(
        "rewritten", channel, lambda frame: "result" in frame.view, math.inf, sign_as_impostor, to_skip=spared
    )
