"""JSON-RPC 2.0 as AUN uses it: messages, refusals and the reading of parameters."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NoReturn

from readproof.values import Json, JsonObject, to_json

MAX_CHARACTERS = 128
LONG_TEXT = 8192
MAX_PAYLOAD_BYTES = 1024 * 1024
MAX_DEPTH = 64
MAX_BATCH = 100
LARGEST_INT64 = 2**63 - 1


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    FAILED = -32603
    PROTOCOL_MISMATCH = -32000
    BAD_CREDENTIAL = -32002
    BAD_SIGNATURE = -32003
    FORBIDDEN = -32004
    UNAUTHENTICATED = -32013
    NO_SUCH_GROUP = -33001
    DISSOLVED = -33002
    ALREADY_A_MEMBER = -33005
    NOT_A_MEMBER = -33006
    ROLE_TOO_LOW = -33007
    # The gateway's own codes, for auth.connect and for closing a socket.
    BAD_CONNECT = 4000
    BAD_TOKEN = 4001
    REPLACED = 4009
    BAD_NONCE = 4010
    TOO_MANY_SHORT = 4013
    SHORT_EXPIRED = 4014


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json = None) -> None:
        super().__init__(message)
        self.code = int(code)
        self.message = message
        self.data = data

    def as_json(self) -> JsonObject:
        return {"code": self.code, "message": self.message} | ({"data": self.data} if self.data else {})


@dataclass(frozen=True)
class Caller:
    aid: str
    device_id: str
    """Empty for a client that named no device."""


Method = Callable[[Caller, JsonObject], Awaitable[Json]]
Clock = Callable[[], int]
"""The time in milliseconds."""


def domain_of(name: str) -> str:
    """The domain of an AID or of a canonical group id."""
    return name.partition(".")[2]


def invalid(message: str) -> NoReturn:
    raise RpcError(Code.INVALID_PARAMS, message)


def parse(text: str) -> JsonObject:
    try:
        message = _DECODER.decode(text)
    except (ValueError, RecursionError):
        raise RpcError(Code.PARSE_ERROR, "not JSON") from None
    if not isinstance(message, dict):
        raise RpcError(Code.INVALID_REQUEST, "a frame must hold one JSON object")
    if text.count("[") + text.count("{") > MAX_DEPTH and _is_too_deep(message):
        raise RpcError(Code.INVALID_REQUEST, f"nested more than {MAX_DEPTH} deep")
    return message


async def answer(
    request: JsonObject, dispatch: Callable[[str, JsonObject], Awaitable[Json]]
) -> JsonObject | None:
    """The response to a request; a notification gets none."""
    request_id = request.get("id")
    try:
        if isinstance(request_id, dict | list | bool) or not isinstance(request.get("method"), str):
            return refusal(None, RpcError(Code.INVALID_REQUEST, "a request needs a method and a plain id"))
        if not isinstance(params := request.get("params", {}), dict):
            invalid("params must be an object")
        response = {"jsonrpc": "2.0", "id": request_id, "result": await dispatch(request["method"], params)}
    except RpcError as error:
        response = refusal(request_id, error)
    return response if "id" in request else None


def refusal(request_id: Json, error: RpcError) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.as_json()}


def notification(method: str, params: Json) -> JsonObject:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def text_param(params: JsonObject, name: str, required: bool = False, limit: int = MAX_CHARACTERS) -> str:
    """A text parameter, untouched; "" if it is left out."""
    value = params.get(name, "")
    if not isinstance(value, str):
        invalid(f"{name} must be a string")
    if required and not value:
        invalid(f"{name} is required")
    if len(value) > limit:
        invalid(f"{name} is longer than {limit} characters")
    if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
        invalid(f"{name} is not valid Unicode")
    return value


def texts_param(params: JsonObject, name: str) -> list[str]:
    if not isinstance(values := params.get(name), list) or not 0 < len(values) <= MAX_BATCH:
        invalid(f"{name} must be a list of 1 to {MAX_BATCH} strings")
    return [text_param({name: value}, name) for value in values]


def count_param(params: JsonObject, name: str, default: int = 0) -> int:
    value = params.get(name, default)
    if type(value) is not int or not 0 <= value <= LARGEST_INT64:
        invalid(f"{name} must be an integer from 0")
    return value


def seq_param(params: JsonObject, *names: str) -> int:
    """A required seq, under the first of its names that is given."""
    if not (given := [name for name in names if name in params]):
        invalid(f"{names[0]} is required")
    return count_param(params, given[0])


def object_param(params: JsonObject, name: str) -> JsonObject:
    value = params.get(name, {})
    if not isinstance(value, dict):
        invalid(f"{name} must be an object")
    return value


def page_size(params: JsonObject, default: int, most: int, name: str = "limit") -> int:
    return min(count_param(params, name) or default, most)


def content_param(params: JsonObject, name: str, may_be_text: bool = False) -> Json:
    """A message's payload or envelope. The manual answers its absence and its size with -32603."""
    if name not in params:
        raise RpcError(Code.FAILED, f"{name} is required")
    content = params[name] if may_be_text and isinstance(params[name], str) else object_param(params, name)
    if len(to_json(content).encode(errors="surrogatepass")) > MAX_PAYLOAD_BYTES:
        raise RpcError(Code.FAILED, f"{name} is larger than 1 MB")
    return content


def needs_render(params: JsonObject) -> bool:
    """A message is for display unless its sender says otherwise."""
    return params.get("need_render") is not False


def _refuse_number(token: str) -> NoReturn:
    raise ValueError(token)


def _finite(token: str) -> float:
    return value if abs(value := float(token)) != float("inf") else _refuse_number(token)


_DECODER = json.JSONDecoder(parse_constant=_refuse_number, parse_float=_finite)


def _is_too_deep(message: JsonObject) -> bool:
    level: list[Json] = [message]
    for _ in range(MAX_DEPTH):
        children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True
