// An AID's key in WebCrypto: registering it, and trading its certificate for an access token.
import { dial } from "./rpc.js";

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));

export async function importIdentity(aid, deviceId, privateKeyPem, cert) {
  const der = Uint8Array.from(atob(privateKeyPem.replace(/-----.*-----/g, "")), (byte) => byte.charCodeAt(0));
  return { aid, deviceId, cert, key: await crypto.subtle.importKey("pkcs8", der, P256, false, ["sign"]) };
}

export async function register(gateway, aid, deviceId) {
  const { publicKey, privateKey } = await crypto.subtle.generateKey(P256, false, ["sign"]);
  const public_key = toBase64(await crypto.subtle.exportKey("spki", publicKey));
  const { call, close } = await dial(gateway, { signal: new AbortController().signal });
  const { cert } = await call("auth.create_aid", { aid, public_key, curve: "P-256" }).finally(close);
  return { aid, deviceId, cert, key: privateKey };
}

export async function logIn(call, { aid, cert, key }) {
  const challenge = await call("auth.aid_login1", { aid, cert, client_nonce: crypto.randomUUID() });
  const now = `${Math.floor(Date.now() / 1000)}`;
  const signature = await crypto.subtle.sign(
    P256,
    key,
    new TextEncoder().encode(`${challenge.nonce}:${now}`),
  );
  const tokens = await call("auth.aid_login2", {
    aid,
    request_id: challenge.request_id,
    nonce: challenge.nonce,
    client_time: now,
    signature: toBase64(asDer(new Uint8Array(signature))),
  });
  return tokens.access_token;
}

/** WebCrypto gives r and s side by side, and AUN wants them as a DER sequence. */
function asDer(signature) {
  const integers = [signature.slice(0, 32), signature.slice(32)].flatMap((padded) => {
    const digits = [...padded.slice(padded.findIndex((byte) => byte !== 0))];
    if (digits[0] >= 0x80) digits.unshift(0);
    return [0x02, digits.length, ...digits];
  });
  return [0x30, integers.length, ...integers];
}
