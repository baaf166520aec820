// Sealing and signing a Signal (sync/signal.md 1).
import { createHmac, type KeyObject } from "node:crypto";
import type { Aead } from "./aead.ts";
import { base64url, bytes, canonical, digest } from "./encoding.ts";
import { isSigned, sign } from "./proofs.ts";

export interface Header {
  sender_actor_id: object;
  sender_device_id?: string;
  sent_at: string;
  encrypted_payload: { nonce: string };
}

export interface SignalProof {
  verification_method: string;
  audience?: string | string[];
  domain?: string;
  jws: string;
}

export const signalAad = ({ encrypted_payload, ...outer }: Header) =>
  canonical({ ...outer, ...encrypted_payload, ciphertext: undefined, proof: undefined });

/** MLS writes a length from 64 in two bytes. */
function withLength(text: string): number[] {
  const { length } = bytes(text);
  return [...(length < 64 ? [length] : [0x40 | (length >> 8), length & 0xff]), ...bytes(text)];
}

/** MLS's ExpandWithLabel, for AES-128-GCM. */
export function senderKey(root: string, senderDomain: string): Uint8Array {
  const firstBlock = Uint8Array.of(0, 16, ...["MLS 1.0 ak.signal-v1", senderDomain].flatMap(withLength), 1);
  const block = createHmac("sha256", bytes(root, "base64url")).update(firstBlock).digest();
  return Uint8Array.from(block).slice(0, 16);
}

export const signalNonce = (counter: bigint) =>
  base64url(bytes(counter.toString(16).padStart(24, "0"), "hex"));

export const signalAead = (root: string, senderDomain: string, header: Header): Aead => ({
  name: "aes-128-gcm",
  key: senderKey(root, senderDomain),
  nonce: bytes(header.encrypted_payload.nonce, "base64url"),
  aad: signalAad(header),
});

const binding = (envelope: Header, proof: Omit<SignalProof, "jws">) => ({
  context: "ak.signal_proof.v1",
  created_at: envelope.sent_at,
  envelope_digest: digest(canonical({ ...envelope, proof: undefined })),
  sender_actor_id: envelope.sender_actor_id,
  sender_device_id: envelope.sender_device_id,
  verification_method: proof.verification_method,
  audience: proof.audience,
  domain: proof.domain,
});

export function signalProof(envelope: Header, key: KeyObject, verification_method: string) {
  const bound = binding(envelope, { verification_method });
  const { envelope_digest } = bound;
  return { kind: "detached_jws", verification_method, envelope_digest, jws: sign(key, bound) };
}

/** The caller has resolved the proof's verification method to `publicKey`. */
export const verifySignal = (envelope: Header & { proof: SignalProof }, publicKey: string) =>
  isSigned(publicKey, binding(envelope, envelope.proof), envelope.proof.jws);
