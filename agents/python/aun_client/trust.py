"""Checking that the server which answers a login is the one that the trusted roots vouch for."""

import asyncio
import base64
from datetime import UTC, datetime
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from aun_client.connection import AunError


class Trust:
    def __init__(self, gateway: str, root_ca_pem: str) -> None:
        self._chain_url = urljoin(gateway.replace("ws", "http", 1), "/pki/chain")
        self._roots = x509.load_pem_x509_certificates(root_ca_pem.encode())

    async def verify(self, cert_pem: str, text: str, signature: str) -> None:
        try:
            certificate = x509.load_pem_x509_certificate(cert_pem.encode())
            await self.verify_chain(certificate)
            self.verify_signature(certificate, text, signature)
        except (ValueError, OSError, InvalidSignature) as error:
            raise AunError(f"the server did not prove its identity: {error!r}") from error

    async def verify_chain(self, certificate: x509.Certificate) -> None:
        """The gateway lists its CAs from the issuer up. They are needed unless a root signed directly."""
        if self._is_anchored(certificate):
            return
        for issuer in await asyncio.to_thread(self._fetch_chain):
            if not _is_issued_by(certificate, issuer):
                break
            if self._is_anchored(certificate := issuer):
                return
        raise ValueError("its certificate does not lead to a trusted root")

    def verify_signature(self, certificate: x509.Certificate, text: str, signature: str) -> None:
        key = certificate.public_key()
        if not isinstance(key, ec.EllipticCurvePublicKey):
            raise ValueError("its key is not ECDSA")
        digest = hashes.SHA384() if key.key_size == 384 else hashes.SHA256()
        key.verify(base64.b64decode(signature), text.encode(), ec.ECDSA(digest))

    def _is_anchored(self, certificate: x509.Certificate) -> bool:
        return any(_is_issued_by(certificate, root) for root in self._roots)

    def _fetch_chain(self) -> list[x509.Certificate]:
        with build_opener(ProxyHandler({})).open(self._chain_url, timeout=30) as response:
            return x509.load_pem_x509_certificates(response.read())


def _is_issued_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
        is_ca = issuer.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    except (ValueError, TypeError, InvalidSignature, x509.ExtensionNotFound):
        return False
    return is_ca and certificate.not_valid_before_utc <= datetime.now(UTC) <= certificate.not_valid_after_utc
