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
  event: string;
  handler: string;
  behaviour: "report" | "throw" | "block";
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
