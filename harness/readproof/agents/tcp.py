"""Agents that someone else started, behind a TCP port."""

import asyncio
from dataclasses import dataclass

from readproof.agents.channel import MAX_LINE_BYTES, AgentLog, Channel, Launcher


@dataclass(frozen=True)
class TcpLauncher(Launcher):
    host: str
    port: int

    async def launch(self, log: AgentLog) -> Channel:
        return TcpChannel(*await asyncio.open_connection(self.host, self.port, limit=MAX_LINE_BYTES))


class TcpChannel(Channel):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self._writer = writer

    def write(self, line: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(line)

    async def ending(self) -> str:
        return "closed the connection"

    async def close(self, grace: float) -> None:
        self._writer.transport.abort()
