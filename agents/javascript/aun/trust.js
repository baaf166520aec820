// Checking that the server which answers a login is the one that the trusted roots vouch for.
import { children, elements, fromBase64, signatureFromDer } from "./der.js";

// Object identifiers, as the bytes of their content.
const BASIC_CONSTRAINTS = "85,29,19";
const P384 = "43,129,4,0,34";
const ECDSA_WITH_SHA384 = "42,134,72,206,61,4,3,3";
const EXTENSIONS_TAG = 0xa3;
const BOOLEAN_TAG = 0x01;

/** A time is YYMMDDhhmmssZ up to 2049, and has its century after that. */
function timeOf({ content }) {
  const text = new TextDecoder().decode(content);
  const full = text.length > 13 ? text : (text < "50" ? "20" : "19") + text;
  return Date.parse(full.replace(/(....)(..)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:$6"));
}

function isCa(extensions) {
  const listed = extensions ? children(children(extensions)[0]).map(children) : [];
  const constraints = listed.find(([id]) => `${id.content}` === BASIC_CONSTRAINTS);
  const flag = constraints && children(children(constraints.at(-1))[0])[0];
  return flag?.tag === BOOLEAN_TAG && flag.content[0] !== 0;
}

function certificatesIn(pem) {
  return Array.from(pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g), ([, base64]) => {
    const [signed, algorithm, signature] = children(elements(fromBase64(base64))[0]);
    const [, , , , validity, , key, ...rest] = children(signed);
    const [from, to] = children(validity).map(timeOf);
    return {
      signed: signed.whole,
      signature: signature.content.subarray(1),
      signatureBits: `${children(algorithm)[0].content}` === ECDSA_WITH_SHA384 ? 384 : 256,
      key: key.whole,
      keyBits: `${children(children(key)[0])[1]?.content}` === P384 ? 384 : 256,
      isCurrent: from <= Date.now() && Date.now() <= to,
      isCa: isCa(rest.find(({ tag }) => tag === EXTENSIONS_TAG)),
    };
  });
}

async function isSignedBy(signer, { signed, signature, signatureBits = signer.keyBits }) {
  const algorithm = { name: "ECDSA", namedCurve: `P-${signer.keyBits}`, hash: `SHA-${signatureBits}` };
  const key = await crypto.subtle.importKey("spki", signer.key, algorithm, false, ["verify"]);
  return crypto.subtle.verify(algorithm, key, signatureFromDer(signature, signer.keyBits / 8), signed);
}

const isIssuedBy = (certificate, issuer) =>
  certificate.isCurrent && issuer.isCa && isSignedBy(issuer, certificate);

/** The gateway lists its CAs from the issuer up. They are needed unless a root signed directly. */
async function leadsToRoot(leaf, gateway, roots) {
  const isAnchored = async (each) =>
    (await Promise.all(roots.map((root) => isIssuedBy(each, root)))).includes(true);
  if (await isAnchored(leaf)) return true;
  const chain = await fetch(new URL("/pki/chain", gateway.replace("ws", "http")));
  let certificate = leaf;
  for (const issuer of certificatesIn(await chain.text())) {
    if (!(await isIssuedBy(certificate, issuer))) return false;
    if (await isAnchored(issuer)) return true;
    certificate = issuer;
  }
  return false;
}

export async function verifyServer({ gateway, rootCaPem }, certPem, text, signature) {
  const [certificate] = certificatesIn(certPem);
  if (!certificate || !(await leadsToRoot(certificate, gateway, certificatesIn(rootCaPem)))) {
    throw new Error("the server's certificate does not lead to a trusted root");
  }
  const proof = { signed: new TextEncoder().encode(text), signature: fromBase64(signature) };
  if (!(await isSignedBy(certificate, proof))) throw new Error("the server's signature is wrong");
}
