// Registering an AID, and keeping an access token for it.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { Connection } from "./connection.ts";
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
    const { aid, certPem: cert, privateKeyPem } = this.identity;
    const client_nonce = randomUUID();
    const challenge = await connection.call<Record<string, string>>("auth.aid_login1", {
      aid,
      cert,
      client_nonce,
    });
    const { request_id, nonce, auth_cert = "", client_nonce_signature = "" } = challenge;
    await this.#trust.verify(auth_cert, client_nonce, client_nonce_signature);
    const client_time = Math.floor(Date.now() / 1000);
    const signature = sign("sha256", new TextEncoder().encode(`${nonce}:${client_time}`), privateKeyPem);
    const proof = { request_id, nonce, client_time, signature: signature.toString("base64") };
    return connection.call("auth.aid_login2", { aid, cert, ...proof });
  }
}
