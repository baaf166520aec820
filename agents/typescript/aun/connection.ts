// JSON-RPC over one WebSocket.
import { setTimeout as sleep } from "node:timers/promises";
import { decode, type Fields } from "./json.ts";

export const TOKEN_EXPIRED = -32005;

/** `code` is the server's, and undefined if the server did not refuse. */
export class AunError extends Error {
  readonly code: number | undefined;

  constructor(message: string, code?: number) {
    super(message);
    this.code = code;
  }
}

interface Frame {
  id?: number;
  method?: string;
  params?: Fields;
  result?: unknown;
  error?: { code: number; message: string };
}

/** A frame that cannot be read counts as an empty one, which is ignored. */
function frameIn(text: string): Frame {
  try {
    return decode(text) ?? {};
  } catch {
    return {};
  }
}

export class Connection {
  /** Resolves with the nonce, which the gateway sends first. */
  readonly challenge: Promise<string>;
  onEvent: (name: string, params: Fields) => void = () => {};
  onLost: () => void = () => {};
  readonly #closing = new AbortController();
  readonly #socket: WebSocket;
  readonly #challenge = Promise.withResolvers<string>();
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;

  constructor(url: string) {
    this.challenge = this.#challenge.promise;
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => this.#receive(frameIn(data));
    this.#socket.onclose = this.#socket.onerror = () => this.#lose();
  }

  get isOpen(): boolean {
    return !this.#closing.signal.aborted;
  }

  async call<Result>(method: string, params: object): Promise<Result> {
    if (!this.isOpen) throw new AunError("the connection was lost");
    console.debug(`[DEBUG] calling ${method}`);
    const answer = Promise.withResolvers<unknown>();
    this.#waiting.set(++this.#lastId, answer);
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id: this.#lastId, method, params }));
    try {
      return (await answer.promise) as Result;
    } catch (error) {
      // Only a new session can present a new token.
      if ((error as AunError).code === TOKEN_EXPIRED && !method.startsWith("auth.")) this.#lose();
      throw error;
    }
  }

  /** The connection counts as lost unless `work` ends in time. */
  within(ms: number, work: Promise<unknown>): Promise<unknown> {
    const deadline = setTimeout(() => this.#lose(), ms);
    return work.finally(() => clearTimeout(deadline));
  }

  /** Resolves with false as soon as the connection is closed. */
  pause(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.#closing.signal }).catch(() => false);
  }

  close(): void {
    this.#closing.abort();
    this.#socket.close();
    for (const { reject } of [this.#challenge, ...this.#waiting.values()]) {
      reject(new AunError("the connection was lost"));
    }
  }

  #lose(): void {
    if (!this.isOpen) return;
    this.close();
    this.onLost();
  }

  #receive({ id = 0, method, params, result, error }: Frame): void {
    if (!this.isOpen) return;
    if (method === "challenge") this.#challenge.resolve(String(params?.nonce));
    else if (method) this.onEvent(String(method).replace(/^event\//, ""), params ?? {});
    else {
      if (error) this.#waiting.get(id)?.reject(new AunError(error.message, error.code));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    }
  }
}
