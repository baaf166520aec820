"""An agent for the tiny profile. Its argument is added to each count."""

import json
import sys
from urllib.request import ProxyHandler, build_opener

HELLO = {
    "protocol": 1,
    "sdk": {"name": "tiny", "version": "1"},
    "profiles": ["tiny"],
    "integers": "int64",
    "ordered_events": True,
    "features": ["roaming"],
}

for request in map(json.loads, sys.stdin):
    reply = {"result": HELLO}
    if request["op"] == "open":
        url = f"{request['endpoint']['url']}/{request['device_id']}"
        reply = {"result": {"device_id": request["device_id"]}}
    elif request["op"] == "subscribe":
        reply = {"error": {"kind": "unimplemented", "message": "there are no events"}}
    elif request["op"] == "call":
        answer = json.load(build_opener(ProxyHandler({})).open(f"{url}/{request['method']}", b"{}"))
        reply = {"result": {"count": answer["count"] + int(sys.argv[1])}}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
