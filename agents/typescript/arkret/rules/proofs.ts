// Detached Ed25519 signatures, and the proof that an event's producer makes with one.
import { createPublicKey, type KeyObject, sign as signBytes, verify } from "node:crypto";
import { base64url, bytes, canonical, digest } from "./encoding.ts";
import { eventContent, eventId } from "./ids.ts";

export interface EventProof {
  kind: string;
  verification_method: string;
  event_digest: string;
  created_at: string;
  audience?: string | string[];
  domain?: string;
  signer_resolution_evidence_ref?: string;
  jws: string;
}

interface Unsigned {
  actor_id: object;
  created_at: string;
}

const HEADER = base64url(bytes('{"alg":"Ed25519"}'));

const signingInput = (binding: object) => bytes(`${HEADER}.${base64url(bytes(canonical(binding)))}`);

export const sign = (key: KeyObject, binding: object) =>
  `${HEADER}..${base64url(signBytes(null, signingInput(binding), key))}`;

/** `publicKey` is the key's 32 bytes in base64url. */
export function isSigned(publicKey: string, binding: object, jws: string): boolean {
  const [header, signature = ""] = jws.split("..");
  const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: publicKey }, format: "jwk" });
  return header === HEADER && verify(null, signingInput(binding), key, bytes(signature, "base64url"));
}

const eventBinding = (event: Unsigned, proof: Omit<EventProof, "jws">) => ({
  context: "ak.event_proof.v1",
  actor_id: event.actor_id,
  created_at: proof.created_at,
  event_digest: proof.event_digest,
  verification_method: proof.verification_method,
  audience: proof.audience,
  domain: proof.domain,
  signer_resolution_evidence_ref: proof.signer_resolution_evidence_ref,
});

/** Returns the event with its id and its proof. */
export function signEvent<Event extends Unsigned>(event: Event, key: KeyObject, verification_method: string) {
  const proof = {
    kind: "detached_jws",
    verification_method,
    event_digest: digest(eventContent(event)),
    created_at: event.created_at,
  };
  const jws = sign(key, eventBinding(event, proof));
  return { ...event, event_id: eventId(event), producer_proof: { ...proof, jws } };
}

/** The caller has resolved the proof's verification method to `publicKey`. */
export function verifyEvent(
  event: Unsigned & { event_id: string; producer_proof: EventProof },
  publicKey: string,
): boolean {
  const proof = event.producer_proof;
  return (
    event.event_id === eventId(event) &&
    proof.event_digest === digest(eventContent(event)) &&
    isSigned(publicKey, eventBinding(event, proof), proof.jws)
  );
}
