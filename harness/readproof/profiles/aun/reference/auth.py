"""The auth service: registration, certificate login and tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_urlsafe

from readproof.pki import Authority, is_signed_by
from readproof.profiles.aun.reference.rpc import LONG_TEXT, Clock, Code, RpcError, invalid, text_param
from readproof.profiles.aun.reference.store import Account, Grant, Store
from readproof.values import JsonObject

_AID_NAME = re.compile(r"(?!-|guest|gateway$)[a-z0-9_-]{4,64}")
_TOKEN_SECONDS = 3600
_NONCE_SECONDS = 60


@dataclass(frozen=True)
class _Login:
    aid: str
    nonce: str
    expires_at: int


class Auth:
    def __init__(self, domain: str, authority: Authority, store: Store, clock: Clock) -> None:
        self.domain = domain
        self.authority = authority
        self.store = store
        self.clock = clock
        self._logins: dict[str, _Login] = {}

    def methods(self) -> dict[str, Callable[[JsonObject], JsonObject]]:
        """These need no session."""
        return {
            "auth.create_aid": self.create_aid,
            "auth.aid_login1": self.begin_login,
            "auth.aid_login2": self.finish_login,
            "auth.refresh_token": self.refresh,
        }

    def create_aid(self, params: JsonObject) -> JsonObject:
        aid = text_param(params, "aid", required=True)
        name, _, domain = aid.partition(".")
        if domain != self.domain or not _AID_NAME.fullmatch(name):
            invalid(f"an AID here is 4 to 64 of a-z 0-9 _ -, then .{self.domain}")
        if aid in self.store.accounts or aid in self.store.groups:
            raise RpcError(Code.FORBIDDEN, "this AID is taken")
        try:
            cert_pem = self.authority.certify(aid, text_param(params, "public_key", True, LONG_TEXT))
        except ValueError as error:
            invalid(f"cannot certify this AID and public_key: {error}")
        self.store.accounts[aid] = Account(cert_pem)
        return {"aid": aid, "cert": cert_pem, "ca_cert": self.authority.root_pem, "curve": "P-256"}

    def begin_login(self, params: JsonObject) -> JsonObject:
        aid = text_param(params, "aid", required=True)
        cert_pem = text_param(params, "cert", True, LONG_TEXT)
        client_nonce = text_param(params, "client_nonce", True, LONG_TEXT)
        account = self.store.accounts.get(aid)
        if not account or not (cert_pem == account.cert_pem or self.authority.vouches_for(aid, cert_pem)):
            raise RpcError(Code.BAD_CREDENTIAL, "the certificate is not that of a registered AID")
        request_id = token_urlsafe()
        login = self._logins[request_id] = _Login(aid, token_urlsafe(), self.clock() + _NONCE_SECONDS * 1000)
        service = self.authority.service(f"auth.{self.domain}")
        return {
            "request_id": request_id,
            "nonce": login.nonce,
            "server_time": self.clock() // 1000,
            "auth_cert": service.cert_pem,
            "auth_curve": "P-256",
            "client_nonce_signature": service.sign(client_nonce),
        }

    def finish_login(self, params: JsonObject) -> JsonObject:
        """The documents call the access token `token`, and the SDKs read `access_token`."""
        tokens = self.grant(self.prove(params))
        return {"status": "ok", "token": tokens["access_token"], **tokens}

    def prove(self, params: JsonObject, may_sign_nonce_alone: bool = False) -> str:
        """Use up a login that was begun, and return the AID whose key signed its nonce."""
        login = self._logins.pop(text_param(params, "request_id", required=True), None)
        if not login or (params.get("aid"), params.get("nonce")) != (login.aid, login.nonce):
            raise RpcError(Code.BAD_CREDENTIAL, "no such login is in progress")
        if self.clock() > login.expires_at:
            raise RpcError(Code.BAD_CREDENTIAL, "the login's nonce has expired")
        texts = [f"{login.nonce}:{params.get('client_time')}", *[login.nonce] * may_sign_nonce_alone]
        signature = text_param(params, "signature", True, LONG_TEXT)
        if not any(is_signed_by(self.store.accounts[login.aid].cert_pem, text, signature) for text in texts):
            raise RpcError(Code.BAD_SIGNATURE, "the signature over <nonce>:<client_time> is wrong")
        return login.aid

    def refresh(self, params: JsonObject) -> JsonObject:
        """A refresh token works once. A bad one is answered with a result, not with an error."""
        aid = self.store.refresh_tokens.pop(text_param(params, "refresh_token", True, LONG_TEXT), "")
        outcome = self.grant(aid) if aid else {"error": "invalid_or_expired_refresh_token"}
        return {"success": bool(aid), "relogin_required": not aid, "retryable": False, **outcome}

    def grant(self, aid: str) -> JsonObject:
        access, refresh = token_urlsafe(), token_urlsafe()
        self.store.access_tokens[access] = Grant(aid, self.clock() + _TOKEN_SECONDS * 1000)
        self.store.refresh_tokens[refresh] = aid
        return {"aid": aid, "access_token": access, "refresh_token": refresh, "expires_in": _TOKEN_SECONDS}

    def owner_of(self, token: str) -> str:
        grant = self.store.access_tokens.get(token)
        if not grant or self.clock() > grant.expires_at:
            raise RpcError(Code.BAD_TOKEN, "the token is invalid or expired")
        return grant.aid

    def expire_tokens(self, aid: str, with_refresh_tokens: bool) -> None:
        store = self.store
        store.access_tokens = {token: each for token, each in store.access_tokens.items() if each.aid != aid}
        if with_refresh_tokens:
            store.refresh_tokens = {
                token: each for token, each in store.refresh_tokens.items() if each != aid
            }
