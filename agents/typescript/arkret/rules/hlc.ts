// Hybrid logical clocks. Their fields have fixed widths, so they sort as text.
import { createHash } from "node:crypto";

/** The counter is used up for this millisecond. The write can be retried once the clock has moved. */
export class HlcOverflowError extends Error {
  readonly code = "hlc_logical_overflow";
}

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");

export const isHlc = (value: unknown) =>
  typeof value === "string" && /^[0-9a-f]{12}-[0-9a-f]{4}-[0-9a-f]{8}$/.test(value);

/** The node field comes from a secret, because a hash of the device id could be used to track it. */
export const firstHlc = (nodeSecret: string) =>
  `${hex(0, 12)}-0000-${createHash("sha256").update(`hlc-node${nodeSecret}`).digest("hex").slice(0, 8)}`;

export function nextHlc(last: string, now: number): string {
  const [ms, counter, node] = last.split("-");
  if (now > Number.parseInt(ms, 16)) return `${hex(now, 12)}-0000-${node}`;
  if (counter === "ffff") throw new HlcOverflowError(`no HLC follows ${last} until the clock moves on`);
  return `${ms}-${hex(Number.parseInt(counter, 16) + 1, 4)}-${node}`;
}
