"""A trivial server for HTTP and WebSocket (`serve`), and the least that a client can do (`floor URL N M`)."""

import asyncio
import json
import sys

from workloads import REQUEST, RESULT


async def serve() -> None:
    from aiohttp import web

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "POST":
            await request.json()
            return web.json_response(RESULT)
        await (socket := web.WebSocketResponse()).prepare(request)
        async for message in socket:
            await socket.send_json({"id": message.json()["id"], "result": RESULT})
        return socket

    await (runner := web.ServerRunner(web.Server(handle, access_log=None))).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


async def floor(url: str, connections: int, calls: int) -> None:
    from websockets.asyncio.client import connect

    for _ in range(connections):
        async with connect(url, proxy=None) as socket:
            for number in range(calls):
                await socket.send(json.dumps({"id": number, "params": REQUEST}))
                assert json.loads(await socket.recv())["result"] == RESULT


if __name__ == "__main__":
    asyncio.run(serve() if sys.argv[1] == "serve" else floor(sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
