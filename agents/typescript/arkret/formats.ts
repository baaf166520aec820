// Arkret's objects, ids and canonical JSON.
import { createHash } from "node:crypto";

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

/** RFC 8785. JSON.stringify already writes strings and numbers as it asks; only the keys need sorting. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  fields.sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${fields.map(([name, item]) => `${JSON.stringify(name)}:${canonical(item)}`).join(",")}}`;
}

export const isSame = (one: unknown, other: unknown) => canonical(one) === canonical(other);

export const bytes = (text: string, encoding: BufferEncoding = "utf8") =>
  new Uint8Array(Buffer.from(text, encoding));

export const base64url = (data: Iterable<number>) => Buffer.from([...data]).toString("base64url");

export function digestId(kind: string, content: string): string {
  return `ak:${kind}:${base64url([1, ...createHash("sha256").update(content).digest()])}`;
}

export const streamOf = (scope: ScopeRef) => scope.circle_id ?? scope.realm_id;

export const timestamp = (ms: number) => new Date(ms).toISOString();
