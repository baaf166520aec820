// JSON in which an integer beyond 2^53-1 is a decimal string, so that no digit is lost.

export type Fields = Record<string, unknown>;

/** A number while that is exact, and a decimal string beyond. */
export type Int64 = number | string;

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

export function decode(text: string): unknown {
  return JSON.parse(text, (_key, value, context?: { source?: string }) => {
    const isRounded = typeof value === "number" && !Number.isSafeInteger(value);
    return isRounded && /^-?\d+$/.test(context?.source ?? "") ? context?.source : value;
  });
}

/** The value as a JSON integer, for sending. */
export function asInteger(value: bigint): unknown {
  return JSON.rawJSON(String(value));
}

export function isInt64(value: unknown): value is Int64 {
  return Number.isSafeInteger(value) || (typeof value === "string" && /^\d{16,19}$/.test(value));
}
