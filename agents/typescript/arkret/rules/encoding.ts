// Canonical JSON and digests. Arkret's JSON is RFC 8785's, with safe integers as its only numbers.
import { createHash } from "node:crypto";

/** The value has no canonical form. */
export class EncodingError extends Error {}

/** JSON.stringify already writes strings and integers as RFC 8785 asks; only the keys need sorting. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    throw new EncodingError(`${value} is not a safe integer`);
  }
  if (typeof value === "string" && /\p{Surrogate}/u.test(value)) {
    throw new EncodingError("a string has a lone surrogate");
  }
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  fields.sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${fields.map(([name, item]) => `${canonical(name)}:${canonical(item)}`).join(",")}}`;
}

/** A string with the colon that makes it a key, a number, or a bracket. */
const TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|(-?\d[\d.eE+-]*)|[{}[\]]/g;
const MAX_DEPTH = 64;

const isNormal = (text: string) => text === text.normalize() && !text.includes("\ufeff");

/** Read JSON from outside, and refuse whatever two readers might read differently. */
export function parse<Value>(data: Uint8Array): Value {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(data);
    const value = JSON.parse(text);
    // JSON.parse hides repeated keys and the spelling of numbers, so the text is scanned for them.
    const keys: Set<string>[] = [];
    for (const [token, string, colon, number] of text.matchAll(TOKEN)) {
      if ("{[".includes(token)) keys.unshift(new Set());
      if ("}]".includes(token)) keys.shift();
      if (keys.length > MAX_DEPTH) throw new Error("the JSON is nested too deeply");
      if (string && !isNormal(JSON.parse(string))) throw new Error("a string is not in NFC, or holds U+FEFF");
      if (number && !/^(0|-?[1-9]\d*)$/.test(number)) throw new Error(`${number} is not a plain integer`);
      if (colon && keys[0].has(JSON.parse(string))) throw new Error("an object has the same key twice");
      if (colon) keys[0].add(JSON.parse(string));
    }
    canonical(value); // This refuses unsafe integers and lone surrogates.
    return value;
  } catch (error) {
    throw new EncodingError((error as Error).message);
  }
}

export const isSame = (one: unknown, other: unknown) => canonical(one) === canonical(other);

export const bytes = (text: string, encoding: BufferEncoding = "utf8") =>
  new Uint8Array(Buffer.from(text, encoding));

export const base64url = (data: Iterable<number>) => Buffer.from([...data]).toString("base64url");

export const digest = (content: string) => `sha256:${createHash("sha256").update(content).digest("hex")}`;

export function digestId(kind: string, content: string): string {
  return `ak:${kind}:${base64url([1, ...createHash("sha256").update(content).digest()])}`;
}
