// Registering an AID, and keeping an access token for it.
import { createHash, generateKeyPairSync, randomUUID, sign, X509Certificate } from "node:crypto";
import { Connection } from "./connection.ts";
import type { Fields } from "./json.ts";
import type { Trust } from "./trust.ts";

const RENEWAL_MARGIN_SECONDS = 60;

export interface Identity {
  aid: string;
  deviceId: string;
  privateKeyPem: string;
  certPem: string;
}

export async function register(gateway: string, aid: string, deviceId: string): Promise<Identity> {
  const { publicKey, privateKey } = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "der" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  const connection = new Connection(gateway);
  try {
    await connection.challenge;
    const request = { aid, public_key: publicKey.toString("base64"), curve: "P-256" };
    const { cert } = await connection.call<{ cert: string }>("auth.create_aid", request);
    return { aid, deviceId, privateKeyPem: privateKey, certPem: cert };
  } finally {
    connection.close();
  }
}

function signText({ privateKeyPem }: Identity, text: string): string {
  return sign("sha256", new TextEncoder().encode(text), privateKeyPem).toString("base64");
}

/** The params with the `client_signature` that a gateway may demand for a change of membership. */
export function signed(identity: Identity, method: string, params: Fields): Fields {
  const inOrder = (_: string, value: unknown) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)))
      : value;
  const { aid, certPem } = identity;
  const params_hash = createHash("sha256").update(JSON.stringify(params, inOrder)).digest("hex");
  const fingerprint = new X509Certificate(certPem).fingerprint256.replaceAll(":", "").toLowerCase();
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = signText(identity, `${method}|${aid}|${timestamp}|${params_hash}`);
  const cert_fingerprint = `sha256:${fingerprint}`;
  return { ...params, client_signature: { aid, cert_fingerprint, timestamp, params_hash, signature } };
}

interface Grant {
  access_token?: string;
  token?: string;
  refresh_token?: string;
  expires_in?: number;
}

/** One identity's tokens. */
export class Tokens {
  readonly identity: Identity;
  access = "";
  readonly #trust: Trust;
  #refreshToken = "";
  #renewAt = 0;

  constructor(identity: Identity, trust: Trust) {
    this.identity = identity;
    this.#trust = trust;
  }

  async renewIfDue(connection: Connection): Promise<void> {
    if (this.access && Date.now() < this.#renewAt) return;
    const grant = (await this.#refresh(connection)) ?? (await this.#logIn(connection));
    this.access = grant.access_token ?? grant.token ?? "";
    this.#refreshToken = grant.refresh_token ?? "";
    this.#renewAt = Date.now() + ((grant.expires_in ?? 3600) - RENEWAL_MARGIN_SECONDS) * 1000;
  }

  discard({ withRefreshToken }: { withRefreshToken: boolean }): void {
    this.access = "";
    if (withRefreshToken) this.#refreshToken = "";
  }

  /** A refresh token works once. A refusal is an error, or a result with no token. */
  async #refresh(connection: Connection): Promise<Grant | null> {
    const refresh_token = this.#refreshToken;
    this.#refreshToken = "";
    if (!refresh_token) return null;
    const grant = await connection.call<Grant>("auth.refresh_token", { refresh_token }).catch(() => null);
    return grant?.access_token ? grant : null;
  }

  async #logIn(connection: Connection): Promise<Grant> {
    const { aid, certPem: cert } = this.identity;
    const client_nonce = randomUUID();
    const challenge = await connection.call<Record<string, string>>("auth.aid_login1", {
      aid,
      cert,
      client_nonce,
    });
    const { request_id, nonce, auth_cert = "", client_nonce_signature = "" } = challenge;
    await this.#trust.verify(auth_cert, client_nonce, client_nonce_signature);
    const client_time = Math.floor(Date.now() / 1000);
    const signature = signText(this.identity, `${nonce}:${client_time}`);
    return connection.call("auth.aid_login2", { aid, cert, request_id, nonce, client_time, signature });
  }
}
