// Checking that the server which answers a login is the one that the trusted roots vouch for.
import { verify, X509Certificate } from "node:crypto";
import { AunError } from "./connection.ts";

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (each) => new X509Certificate(each),
  );
}

function isIssuedBy(certificate: X509Certificate, issuer: X509Certificate): boolean {
  const now = Date.now();
  const isCurrent = Date.parse(certificate.validFrom) <= now && now <= Date.parse(certificate.validTo);
  return isCurrent && issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

export class Trust {
  readonly #chainUrl: URL;
  readonly #roots: X509Certificate[];

  constructor(gateway: string, rootCaPem: string) {
    this.#chainUrl = new URL("/pki/chain", gateway.replace("ws", "http"));
    this.#roots = certificatesIn(rootCaPem);
  }

  async verify(certPem: string, text: string, signature: string): Promise<void> {
    const [certificate] = certificatesIn(certPem);
    if (!certificate || !(await this.#leadsToRoot(certificate))) {
      throw new AunError("the server's certificate does not lead to a trusted root");
    }
    const key = certificate.publicKey;
    const digest = key.asymmetricKeyDetails?.namedCurve === "secp384r1" ? "sha384" : "sha256";
    const der = Uint8Array.from(Buffer.from(signature, "base64"));
    if (!verify(digest, new TextEncoder().encode(text), key, der)) {
      throw new AunError("the server's signature is wrong");
    }
  }

  /** The gateway lists its CAs from the issuer up. They are needed unless a root signed directly. */
  async #leadsToRoot(leaf: X509Certificate): Promise<boolean> {
    const isAnchored = (each: X509Certificate) => this.#roots.some((root) => isIssuedBy(each, root));
    if (isAnchored(leaf)) return true;
    let certificate = leaf;
    for (const issuer of certificatesIn(await (await fetch(this.#chainUrl)).text())) {
      if (!isIssuedBy(certificate, issuer)) return false;
      if (isAnchored(issuer)) return true;
      certificate = issuer;
    }
    return false;
  }
}
