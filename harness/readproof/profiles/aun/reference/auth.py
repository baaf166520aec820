"""Registration, certificate login and token connect."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from readproof.pki import is_signed_by
from readproof.profiles.aun.reference.part import Connection, Part
from readproof.profiles.aun.reference.rpc import Caller, Code, RpcError, invalid, object_param, text_param
from readproof.profiles.aun.reference.store import SEQ_GAP_BETWEEN_DEVICES, Account, Inbox
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.aun.reference.domain import Domain

_AID_NAME = re.compile(r"(?!-|guest|gateway$)[a-z0-9_-]{4,64}")
_LONG_TEXT = 8192
_TOKEN_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Login:
    aid: str
    nonce: str


class Auth(Part):
    def __init__(self, domain: "Domain") -> None:
        super().__init__(domain)
        self._logins: dict[str, _Login] = {}

    def open_methods(self) -> dict[str, Callable[[Connection, JsonObject], JsonObject]]:
        return {
            "auth.create_aid": self.create_aid,
            "auth.aid_login1": self.begin_login,
            "auth.aid_login2": self.finish_login,
            "auth.connect": self.connect,
            "meta.ping": lambda *_: {"pong": True, "timestamp": self.domain.clock()},
        }

    def create_aid(self, _: Connection, params: JsonObject) -> JsonObject:
        aid = text_param(params, "aid", required=True)
        name, _dot, domain = aid.partition(".")
        if domain != self.domain.name or not _AID_NAME.fullmatch(name):
            invalid(f"an AID here is 4 to 64 of a-z 0-9 _ -, then .{self.domain.name}")
        if aid in self.store.accounts:
            raise RpcError(Code.FORBIDDEN, "this AID is taken")
        try:
            cert_pem = self.domain.authority.certify(aid, text_param(params, "public_key", True, _LONG_TEXT))
        except ValueError as error:
            invalid(f"cannot certify this AID and public_key: {error}")
        self.store.accounts[aid] = Account(cert_pem)
        return {"cert": cert_pem}

    def begin_login(self, _: Connection, params: JsonObject) -> JsonObject:
        aid = text_param(params, "aid", required=True)
        cert_pem = text_param(params, "cert", True, _LONG_TEXT)
        client_nonce = text_param(params, "client_nonce", True, _LONG_TEXT)
        if aid not in self.store.accounts or not self.domain.authority.vouches_for(aid, cert_pem):
            raise RpcError(Code.UNAUTHENTICATED, "the certificate is not that of a registered AID")
        request_id, login = token_urlsafe(), _Login(aid, token_urlsafe())
        self._logins[request_id] = login
        gateway = self.domain.authority.service(f"gateway.{self.domain.name}")
        return {
            "request_id": request_id,
            "nonce": login.nonce,
            "auth_cert": gateway.cert_pem,
            "client_nonce_signature": gateway.sign(client_nonce),
        }

    def finish_login(self, _: Connection, params: JsonObject) -> JsonObject:
        login = self._logins.pop(text_param(params, "request_id", required=True), None)
        if not login or (params.get("aid"), params.get("nonce")) != (login.aid, login.nonce):
            raise RpcError(Code.UNAUTHENTICATED, "no such login is in progress")
        signed = f"{login.nonce}:{params.get('client_time')}"
        signature = text_param(params, "signature", True, _LONG_TEXT)
        if not is_signed_by(self.store.accounts[login.aid].cert_pem, signed, signature):
            raise RpcError(Code.UNAUTHENTICATED, "the signature over <nonce>:<client_time> is wrong")
        token = token_urlsafe()
        self.store.tokens[token] = login.aid
        return {"access_token": token, "refresh_token": token_urlsafe(), "expires_in": _TOKEN_SECONDS}

    def connect(self, connection: Connection, params: JsonObject) -> JsonObject:
        if connection.caller:
            raise RpcError(Code.FORBIDDEN, "this connection is already authenticated")
        aid = self.store.tokens.get(text_param(object_param(params, "auth"), "token", limit=_LONG_TEXT))
        if not aid or params.get("nonce") != connection.nonce:
            raise RpcError(Code.UNAUTHENTICATED, "the token or the challenge's nonce is wrong")
        device_id = text_param(object_param(params, "device"), "id", True, _LONG_TEXT)
        connection.slot = text_param(object_param(params, "client"), "slot_id")
        connection.caller = Caller(aid, device_id)
        inboxes = self.store.accounts[aid].inboxes
        inboxes.setdefault(device_id, Inbox(next_seq=SEQ_GAP_BETWEEN_DEVICES * (len(inboxes) + 1) + 1))
        self.domain.online[aid].append(connection)
        return {"status": "ok", "capabilities": {"p2p_peer_pull_v1": True}}
