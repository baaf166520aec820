// This device's keys, and the public keys of the devices that it trusts.
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import {
  type ActorId,
  base64url,
  bytes,
  canonical,
  isSame,
  type Proof,
  type ScopeRef,
  type Sealed,
  streamOf,
} from "./formats.ts";
import { parse } from "./rules/encoding.ts";
import { firstHlc, nextHlc } from "./rules/hlc.ts";

export interface Credentials {
  actor_id: ActorId;
  access_token: string;
  signing_key: string;
  public_key: string;
  account_data_secret: string;
}

export interface TrustedDevice {
  actor_id: ActorId;
  device_id: string;
  public_key: string;
}

const JWS_HEADER = base64url(bytes('{"alg":"EdDSA"}'));
const ED25519 = { kty: "OKP", crv: "Ed25519" };

export class Keys {
  readonly deviceId: string;
  readonly credentials: Credentials;
  /** The current epoch and its key, by stream. */
  readonly scopes = new Map<string, { epoch: number; secret: string }>();
  readonly #devices: TrustedDevice[];
  readonly #signingKey: KeyObject;
  #hlc: string;

  constructor(deviceId: string, credentials: Credentials, devices: TrustedDevice[]) {
    this.deviceId = deviceId;
    this.credentials = credentials;
    this.#devices = devices;
    this.#hlc = firstHlc(credentials.signing_key);
    const key = { ...ED25519, d: credentials.signing_key, x: credentials.public_key };
    this.#signingKey = createPrivateKey({ key, format: "jwk" });
  }

  get actor(): ActorId {
    return this.credentials.actor_id;
  }

  install(scope: ScopeRef, epoch: number, secret: string): void {
    this.scopes.set(streamOf(scope), { epoch, secret });
  }

  nextHlc(now: number): string {
    this.#hlc = nextHlc(this.#hlc, now);
    return this.#hlc;
  }

  prove(content: string) {
    const signature = sign(null, bytes(`${JWS_HEADER}.${base64url(bytes(content))}`), this.#signingKey);
    return {
      kind: "detached_jws",
      verification_method: this.deviceId,
      jws: `${JWS_HEADER}..${base64url(signature)}`,
    };
  }

  /** Whether one of that actor's own devices signed the content. */
  isProved(content: string, proof: Proof, actor: ActorId): boolean {
    const device = this.#devices.find((each) => each.device_id === proof.verification_method);
    if (!device || !isSame(device.actor_id, actor)) return false;
    const [header, , signature] = proof.jws.split(".");
    const key = createPublicKey({ key: { ...ED25519, x: device.public_key }, format: "jwk" });
    return verify(null, bytes(`${header}.${base64url(bytes(content))}`), key, bytes(signature, "base64url"));
  }
}

const aesKey = (secret: string) =>
  crypto.subtle.importKey("raw", bytes(secret, "base64url"), "AES-GCM", false, ["encrypt", "decrypt"]);

export async function encrypt(secret: string, value: object, aad: string): Promise<Sealed> {
  const cipher = {
    name: "AES-GCM",
    iv: crypto.getRandomValues(new Uint8Array(12)),
    additionalData: bytes(aad),
  };
  const ciphertext = await crypto.subtle.encrypt(cipher, await aesKey(secret), bytes(canonical(value)));
  return { nonce: base64url(cipher.iv), ciphertext: base64url(new Uint8Array(ciphertext)) };
}

/** Undefined if it does not open. */
export async function decrypt<Value>(
  secret: string,
  sealed: Sealed,
  aad: string,
): Promise<Value | undefined> {
  const cipher = { name: "AES-GCM", iv: bytes(sealed.nonce, "base64url"), additionalData: bytes(aad) };
  return crypto.subtle
    .decrypt(cipher, await aesKey(secret), bytes(sealed.ciphertext, "base64url"))
    .then((plaintext) => parse<Value>(new Uint8Array(plaintext)))
    .catch(() => undefined);
}
