// An AID's key in WebCrypto: registering it, and keeping an access token for it.
import { fromBase64, signatureAsDer } from "./der.js";
import { dial } from "./rpc.js";

const RENEWAL_MARGIN_SECONDS = 60;

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));

const fromPem = (pem) => fromBase64(pem.replace(/-----.*-----/g, ""));

async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function signText(key, text) {
  const signature = await crypto.subtle.sign(P256, await key, new TextEncoder().encode(text));
  return toBase64(signatureAsDer(new Uint8Array(signature)));
}

/** The params with the `client_signature` that a gateway may demand for a change of membership. */
export async function signed({ aid, cert, key }, method, params) {
  const inOrder = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)))
      : value;
  const params_hash = await sha256(new TextEncoder().encode(JSON.stringify(params, inOrder)));
  const cert_fingerprint = `sha256:${await sha256(fromPem(cert))}`;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = await signText(key, `${method}|${aid}|${timestamp}|${params_hash}`);
  return { ...params, client_signature: { aid, cert_fingerprint, timestamp, params_hash, signature } };
}

export function importIdentity(aid, deviceId, privateKeyPem, cert) {
  const der = fromPem(privateKeyPem);
  return { aid, deviceId, cert, key: crypto.subtle.importKey("pkcs8", der, P256, false, ["sign"]) };
}

export async function register(gateway, aid, deviceId) {
  const { publicKey, privateKey } = await crypto.subtle.generateKey(P256, false, ["sign"]);
  const public_key = toBase64(await crypto.subtle.exportKey("spki", publicKey));
  const { challenge, call, close } = dial(gateway, { signal: new AbortController().signal });
  await challenge;
  const { cert } = await call("auth.create_aid", { aid, public_key, curve: "P-256" }).finally(close);
  return { aid, deviceId, cert, key: privateKey };
}

/** One identity's tokens. `verifyServer` rejects unless the server has proved who it is. */
export class Tokens {
  access;
  #identity;
  #verifyServer;
  #refreshToken;
  #renewAt = 0;

  constructor(identity, verifyServer) {
    this.#identity = identity;
    this.#verifyServer = verifyServer;
  }

  async renewIfDue(call) {
    if (this.access && Date.now() < this.#renewAt) return;
    const grant = (await this.#refresh(call)) ?? (await this.#logIn(call));
    this.access = grant.access_token ?? grant.token;
    this.#refreshToken = grant.refresh_token;
    this.#renewAt = Date.now() + ((grant.expires_in ?? 3600) - RENEWAL_MARGIN_SECONDS) * 1000;
  }

  discard({ withRefreshToken }) {
    this.access = undefined;
    if (withRefreshToken) this.#refreshToken = undefined;
  }

  /** A refresh token works once. A refusal is an error, or a result with no token. */
  async #refresh(call) {
    const refresh_token = this.#refreshToken;
    this.#refreshToken = undefined;
    const grant = refresh_token && (await call("auth.refresh_token", { refresh_token }).catch(() => null));
    return grant?.access_token ? grant : null;
  }

  async #logIn(call) {
    const { aid, cert, key } = this.#identity;
    const client_nonce = crypto.randomUUID();
    const challenge = await call("auth.aid_login1", { aid, cert, client_nonce });
    const { request_id, nonce, auth_cert = "", client_nonce_signature = "" } = challenge;
    await this.#verifyServer(auth_cert, client_nonce, client_nonce_signature);
    const client_time = Math.floor(Date.now() / 1000);
    const signature = await signText(key, `${nonce}:${client_time}`);
    return call("auth.aid_login2", { aid, cert, request_id, nonce, client_time, signature });
  }
}
