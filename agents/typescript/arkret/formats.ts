// Arkret's objects and times.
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
  jws: string;
}

export interface Sealed {
  nonce: string;
  ciphertext: string;
}

export type Clock = () => number;

export const streamOf = (scope: ScopeRef) => scope.circle_id ?? scope.realm_id;

export const timestamp = (ms: number) => new Date(ms).toISOString();
