// Registering an AID, and trading its certificate for an access token.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { Connection } from "./connection.ts";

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

export async function logIn(
  connection: Connection,
  { aid, certPem, privateKeyPem }: Identity,
): Promise<string> {
  const opening = { aid, cert: certPem, client_nonce: randomUUID() };
  const { request_id, nonce } = await connection.call<Record<string, string>>("auth.aid_login1", opening);
  const client_time = String(Math.floor(Date.now() / 1000));
  const signature = sign("sha256", new TextEncoder().encode(`${nonce}:${client_time}`), privateKeyPem);
  const proof = { aid, request_id, nonce, client_time, signature: signature.toString("base64") };
  return (await connection.call<{ access_token: string }>("auth.aid_login2", proof)).access_token;
}
