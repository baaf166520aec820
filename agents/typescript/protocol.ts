// What the harness asks of an adapter.

/** Each operation has only the fields that it needs. */
export interface Request {
  id: number;
  op: string;
  device: string;
  profile: string;
  folder: string;
  device_id: string;
  identity: Record<string, string>;
  endpoint: Record<string, string> & { gateways: Record<string, string> };
  options: Record<string, unknown>;
  /** Whether to turn on the SDK's debug log. */
  debug?: boolean;
  event: string;
  handler: string;
  behaviour: "report" | "throw" | "block";
  /** The handler whose next run performs this request. */
  inside?: string;
  method: string;
  function: string;
  params: Record<string, unknown>;
}

export interface Adapter {
  open(request: Request): Promise<{ device_id: string }>;
  switch(request: Request): Promise<{ device_id: string }>;
  connect(request: Request): Promise<void>;
  disconnect(request: Request): Promise<void>;
  close(request: Request): Promise<void>;
  call(request: Request): Promise<unknown>;
  /** Returns the function that unsubscribes. */
  subscribe(event: string, handler: (data: unknown) => Promise<void>): () => void;
}

export class Unimplemented extends Error {}

/**
 * A built-in error that the adapter's own code threw is its bug, and never the SDK's refusal.
 * To pass on a refusal that the SDK returns as a value, throw an error class of your own.
 */
export function kindOf(error: unknown): string {
  if (error instanceof Unimplemented) return "unimplemented";
  if (!(error instanceof Error) || !(error.constructor.name in globalThis)) return "sdk";
  const thrower = error.stack?.split("\n").find((line) => /^\s+at (?!.*node:).*:\d+/.test(line)) ?? "";
  const fileInThisFolder = thrower.split(new URL(".", import.meta.url).href)[1] ?? "";
  return /^(agent|arkret_functions|\w+_adapter)\.ts:/.test(fileInThisFolder) ? "adapter" : "sdk";
}
