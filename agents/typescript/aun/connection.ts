// JSON-RPC over one WebSocket.
import { decode, type Fields } from "./json.ts";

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

export class Connection {
  /** Resolves with the nonce, which the gateway sends first. */
  readonly challenge: Promise<string>;
  onEvent: (name: string, params: Fields) => void = () => {};
  onLost: () => void = () => {};
  isOpen = true;
  readonly #socket: WebSocket;
  readonly #challenge = Promise.withResolvers<string>();
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;

  constructor(url: string) {
    this.challenge = this.#challenge.promise;
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => this.#receive(decode(data) as Frame);
    this.#socket.onclose = this.#socket.onerror = () => {
      if (!this.isOpen) return;
      this.close();
      this.onLost();
    };
  }

  async call<Result>(method: string, params: object): Promise<Result> {
    if (!this.isOpen) throw new AunError("the connection was lost");
    const answer = Promise.withResolvers<unknown>();
    this.#waiting.set(++this.#lastId, answer);
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id: this.#lastId, method, params }));
    return (await answer.promise) as Result;
  }

  close(): void {
    this.isOpen = false;
    this.#socket.close();
    for (const { reject } of [this.#challenge, ...this.#waiting.values()]) {
      reject(new AunError("the connection was lost"));
    }
  }

  #receive({ id = 0, method, params = {}, result, error }: Frame): void {
    if (method === "challenge") this.#challenge.resolve(String(params.nonce));
    else if (method) this.onEvent(method.replace(/^event\//, ""), params);
    else if (error) this.#waiting.get(id)?.reject(new AunError(error.message, error.code));
    else this.#waiting.get(id)?.resolve(result);
    this.#waiting.delete(id);
  }
}
