"""A whole agent for `readproof vectors` alone. It needs no client, and answers one request at a time."""

import json
import sys
from importlib import import_module

from error_kinds import kind_of

HELLO = {
    "protocol": 1,
    "sdk": {"name": "readproof-sample-python", "version": "1"},
    "profiles": ["arkret"],
    "integers": "int64",
    "ordered_events": True,
    "features": ["vectors", "scope_policy"],
}


def main() -> None:
    control, sys.stdout = sys.stdout, sys.stderr  # Whatever the SDK prints must go to stderr.
    compute = import_module("arkret_functions").compute
    for request in map(json.loads, sys.stdin.buffer):
        try:
            is_hello = request["op"] == "hello"
            reply = {"result": HELLO if is_hello else compute(request.get("function"), request.get("params"))}
        except Exception as error:
            reply = {"error": {"kind": kind_of(error, __name__), "message": repr(error)}}
        print(json.dumps({"id": request["id"], **reply}), file=control, flush=True)


if __name__ == "__main__":
    main()
