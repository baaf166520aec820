"""A throwaway certificate authority: one P-256 root that signs everything."""

import base64
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_ECDSA = ec.ECDSA(hashes.SHA256())
_LIFETIME = timedelta(days=365)
_ROOT_NAME = "readproof test root"


@dataclass(frozen=True)
class Credential:
    name: str
    key: ec.EllipticCurvePrivateKey
    cert_pem: str

    def sign(self, text: str) -> str:
        return base64.b64encode(self.key.sign(text.encode(), _ECDSA)).decode()

    @cached_property
    def private_key_pem(self) -> str:
        form = serialization.PrivateFormat.PKCS8
        return self.key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()

    @cached_property
    def public_key_der_b64(self) -> str:
        return _der_b64(self.key.public_key())


class Authority:
    def __init__(self, kept: Credential | None = None) -> None:
        """Makes a new root, unless it is given the `root` of an earlier authority."""
        self._key = kept.key if kept else ec.generate_private_key(ec.SECP256R1())
        self._name = _name(_ROOT_NAME)
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        self._root = (
            x509.load_pem_x509_certificate(kept.cert_pem.encode())
            if kept
            else self._sign(self._name, self._key.public_key(), x509.BasicConstraints(True, None), usage)
        )
        self.root_pem = _pem(self._root)
        self.root = Credential(_ROOT_NAME, self._key, self.root_pem)
        self._services: dict[str, Credential] = {}

    def issue(self, name: str, *extensions: x509.ExtensionType) -> Credential:
        key = ec.generate_private_key(ec.SECP256R1())
        return Credential(name, key, _pem(self._sign(_name(name), key.public_key(), *extensions)))

    def service(self, name: str) -> Credential:
        """A server's own credential, which is made once for each authority."""
        if name not in self._services:
            self._services[name] = self.issue(name)
        return self._services[name]

    def tls_context(self, *names: x509.GeneralName) -> ssl.SSLContext:
        """A TLS server's context, with a new certificate for these names."""
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        credential = self.issue(str(names[0].value), x509.SubjectAlternativeName(names), usage)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.TemporaryDirectory() as folder:
            chain = Path(folder) / "chain.pem"
            chain.write_text(credential.private_key_pem + credential.cert_pem + self.root_pem)
            context.load_cert_chain(chain)
        return context

    def certify(self, name: str, public_key_der_b64: str) -> str:
        """Raises `ValueError` unless the key is a P-256 one."""
        try:
            key = serialization.load_der_public_key(base64.b64decode(public_key_der_b64, validate=True))
        except UnsupportedAlgorithm as error:
            raise ValueError(str(error)) from None
        if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
            raise ValueError("not a P-256 key")
        return _pem(self._sign(_name(name), key))

    def vouches_for(self, name: str, cert_pem: str) -> bool:
        try:
            certificate = x509.load_pem_x509_certificate(cert_pem.encode())
            certificate.verify_directly_issued_by(self._root)
        except (ValueError, TypeError, InvalidSignature):
            return False
        return certificate.subject == _name(name)

    def _sign(
        self, subject: x509.Name, key: ec.EllipticCurvePublicKey, *extensions: x509.ExtensionType
    ) -> x509.Certificate:
        now = datetime.now(UTC)
        builder = (
            x509.CertificateBuilder(self._name, subject, key, x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + _LIFETIME)
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(key),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            is_critical = isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            builder = builder.add_extension(extension, is_critical)
        return builder.sign(self._key, hashes.SHA256())


def load_root(key_pem: bytes, cert_pem: bytes) -> Credential:
    """Raises `ValueError` unless these are the key and the certificate of an `Authority`'s root."""
    try:
        key = serialization.load_pem_private_key(key_pem, None)
        root = x509.load_pem_x509_certificate(cert_pem)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise ValueError("its key or its certificate is damaged") from None
    is_pair = isinstance(key, ec.EllipticCurvePrivateKey) and key.public_key() == root.public_key()
    if not is_pair or root.subject != _name(_ROOT_NAME):
        raise ValueError("readproof did not write its key and its certificate together")
    if root.not_valid_after_utc < datetime.now(UTC):
        raise ValueError(f"it expired on {root.not_valid_after_utc:%Y-%m-%d}")
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return Credential(_ROOT_NAME, key, _pem(root))


def public_key_of(cert_pem: str) -> str:
    """A certificate's key, as base64 of its DER form."""
    return _der_b64(x509.load_pem_x509_certificate(cert_pem.encode()).public_key())


def _der_b64(key: CertificatePublicKeyTypes) -> str:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return base64.b64encode(key.public_bytes(serialization.Encoding.DER, form)).decode()


def is_signed_by(cert_pem: str, text: str, signature: str) -> bool:
    key = x509.load_pem_x509_certificate(cert_pem.encode()).public_key()
    assert isinstance(key, ec.EllipticCurvePublicKey)
    try:
        key.verify(base64.b64decode(signature), text.encode(), _ECDSA)
    except (ValueError, InvalidSignature):
        return False
    return True


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _pem(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(serialization.Encoding.PEM).decode()
