"""Carrying the connections of agents in containers, when one end goes while data is under way."""

import asyncio
import socket

from readproof.containers.ingress import _copy
from readproof.containers.relay.tunnel import HEADER, Tunnel
from readproof.system import new_event_loop


def run(coroutine):
    """Unlike asyncio's own loop, the harness's raises an error for a write to a closed socket."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(coroutine)


async def connected_pair():
    return [await asyncio.open_connection(sock=each) for each in socket.socketpair()]


async def reset(writer):
    writer.transport.abort()
    await asyncio.sleep(0)  # The socket is now closed, and its reader has not yet been told.


def stream_of(data):
    stream = asyncio.StreamReader()
    stream.feed_data(data)
    stream.feed_eof()
    return stream


def test_data_for_a_connection_that_was_reset_does_not_end_the_tunnel():
    async def carry():
        (gone, _), (alive, far_end) = await connected_pair(), await connected_pair()
        tunnel = Tunnel(lambda _: None)
        tunnel.add(1, gone)
        tunnel.add(2, alive)
        await reset(gone[1])
        packets = [HEADER.pack(1, 4), b"late", HEADER.pack(2, 4), b"next", HEADER.pack(2, 0)]
        await tunnel.receive(stream_of(b"".join(packets)), None)
        return await far_end[0].read()

    assert run(carry()) == b"next"


def test_the_ingress_drops_data_for_a_listener_that_has_hung_up():
    async def copy():
        (_, gone), far_end = await connected_pair()
        await reset(gone)
        await _copy(stream_of(b"late"), gone)
        return await far_end[0].read()

    assert run(copy()) == b""
