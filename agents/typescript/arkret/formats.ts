// Arkret's objects and times.
import type { EventProof } from "./rules/proofs.ts";

export { base64url, bytes, canonical, digestId, isSame } from "./rules/encoding.ts";

export interface ActorId {
  kind: "account";
  account_id: { principal_id: string; station_id: string };
}

export interface ScopeRef {
  kind: string;
  realm_id: string;
  circle_id?: string;
}

export type ReadScope = Record<string, string>;

export interface Proof {
  verification_method: string;
  audience?: string | string[];
  domain?: string;
  jws: string;
}

export interface Event<Payload = unknown> {
  event_id: string;
  kind: string;
  realm_id: string;
  scope_ref: ScopeRef;
  actor_id: ActorId;
  created_at: string;
  payload: Payload;
  producer_proof: EventProof;
}

export interface Sealed {
  nonce: string;
  ciphertext: string;
}

export type Clock = () => number;

/** A Strand and a message each reuse the token of the event that made them. */
export const retyped = (id: string, kind: string) => `ak:${kind}:${id.split(":").at(-1)}`;

export const streamOf = (scope: ScopeRef) => scope.circle_id ?? scope.realm_id;

export const timestamp = (ms: number) => new Date(ms).toISOString();
