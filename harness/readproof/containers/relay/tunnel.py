"""Many TCP connections over one byte stream.

As a program it carries port 443 over its stdio, so that a network with no route out still reaches the
harness. The harness imports it for the other end. It needs only the standard library.
"""

import asyncio
import contextlib
import itertools
import struct
import sys
from collections.abc import Awaitable, Callable

HEADER = struct.Struct(">II")
"""A connection's number and a length. Length 0 closes the connection; number 0 says that the port is open."""

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Tunnel:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._writers: dict[int, asyncio.StreamWriter] = {}
        self._carrying: set[asyncio.Task[None]] = set()

    def add(self, number: int, connection: Connection) -> None:
        self._writers[number] = connection[1]
        self._carrying.add(task := asyncio.create_task(self._carry(number, connection[0])))
        task.add_done_callback(self._carrying.discard)

    async def _carry(self, number: int, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError):
            while data := await reader.read(2**16):
                self._write(HEADER.pack(number, len(data)) + data)
        self._write(HEADER.pack(number, 0))
        self._writers.pop(number).close()

    async def receive(
        self, stream: asyncio.StreamReader, dial: Callable[[], Awaitable[Connection]] | None
    ) -> None:
        """With `dial`, a number that was not seen before opens a connection."""
        seen: set[int] = set()
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                number, length = HEADER.unpack(await stream.readexactly(HEADER.size))
                data = await stream.readexactly(length)
                if dial and number not in seen:
                    seen.add(number)
                    self.add(number, await dial())
                if (writer := self._writers.get(number)) is None or writer.is_closing():
                    continue
                if data:
                    writer.write(data)
                else:
                    writer.close()


async def main() -> None:
    loop, stdin, numbers = asyncio.get_running_loop(), asyncio.StreamReader(), itertools.count(1)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    stdout, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
    tunnel = Tunnel(stdout.write)
    await asyncio.start_server(lambda *connection: tunnel.add(next(numbers), connection), "0.0.0.0", 443)
    stdout.write(HEADER.pack(0, 0))
    await tunnel.receive(stdin, None)


if __name__ == "__main__":
    asyncio.run(main())
