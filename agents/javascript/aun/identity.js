// An AID's key in WebCrypto: registering it, and keeping an access token for it.
import { fromBase64, signatureAsDer } from "./der.js";
import { dial } from "./rpc.js";

const RENEWAL_MARGIN_SECONDS = 60;

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));

export function importIdentity(aid, deviceId, privateKeyPem, cert) {
  const der = fromBase64(privateKeyPem.replace(/-----.*-----/g, ""));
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
    const signed = await crypto.subtle.sign(
      P256,
      await key,
      new TextEncoder().encode(`${nonce}:${client_time}`),
    );
    const signature = toBase64(signatureAsDer(new Uint8Array(signed)));
    return call("auth.aid_login2", { aid, cert, request_id, nonce, client_time, signature });
  }
}
