"""TLS for the reference's names, under a certificate authority that lasts as long as the process."""

import asyncio
import contextlib
import ssl
from collections.abc import Mapping
from functools import cache

from cryptography import x509

from readproof.engine.hosting import Ingress
from readproof.errors import BrokenError
from readproof.pki import Authority

CA_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "READPROOF_CA_FILE")
"""Name the authority's certificate to an agent: for Python and Go, for Node, and for anything else."""


@cache
def authority() -> Authority:
    return Authority()


class TlsIngress(Ingress):
    """One TLS port that routes each client by the server name that it asks for."""

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port
        self._server: asyncio.Server | None = None
        self._contexts: dict[str | None, ssl.SSLContext] = {}
        self._ports: dict[ssl.SSLContext, int] = {}

    async def publish(self, ports: Mapping[str, int]) -> None:
        for name, port in ports.items():
            self._contexts[name] = authority().tls_context(x509.DNSName(name))
            self._ports[self._contexts[name]] = port
        if self._server is None:
            greeter = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            greeter.sni_callback = self._choose_context
            try:
                self._server = await asyncio.start_server(self._lead, self.host, self.port, ssl=greeter)
            except OSError as error:
                raise BrokenError(f"cannot listen on port {self.port}: {error.strerror}") from None
            self.port = self._server.sockets[0].getsockname()[1]

    async def close(self) -> None:
        if self._server:
            self._server.close()

    def _choose_context(
        self, client: ssl.SSLObject | ssl.SSLSocket, name: str | None, _: object
    ) -> int | None:
        if name not in self._contexts:
            return ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME
        client.context = self._contexts[name]
        return None

    async def _lead(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        port = self._ports[writer.get_extra_info("ssl_object").context]
        with contextlib.suppress(OSError, asyncio.CancelledError):
            inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(_copy(reader, inner_writer), _copy(inner_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while (data := await reader.read(2**16)) and not writer.is_closing():
            writer.write(data)
            await writer.drain()
