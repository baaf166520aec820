// The Station's HTTP operations.

const ROUTES = {
  "read_cursor.command.advance": ["POST", "read-cursors"],
  "signal.command.send": ["POST", "signal"],
  "account_data.read.get": ["GET", "account-data"],
  "account_data.command.put": ["PUT", "account-data"],
  "account.stream.subscribe": ["GET", "account/subscribe"],
  "signal.stream.subscribe": ["GET", "signal/subscribe"],
};

type Operation = keyof typeof ROUTES;

export class ArkretError extends Error {
  readonly code: string;
  readonly retryAfterMs: number;

  constructor(code: string, detail = code, retryAfterMs = 1000) {
    super(detail);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}

export class Station {
  readonly #url: string;
  readonly #token: string;

  constructor(url: string, accessToken: string) {
    this.#url = url;
    this.#token = accessToken;
  }

  async call<Result>(operation: Operation, params: object): Promise<Result> {
    return (await this.#request(operation, params)).json();
  }

  /** Resolves once the stream is open, and hands over its frames one at a time until it ends. */
  async subscribe<Frame>(operation: Operation, signal: AbortSignal, take: (frame: Frame) => Promise<void>) {
    const { body } = await this.#request(operation, { catchup: "true" }, signal);
    let unfinished = "";
    const write = async (text: string) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) await take(JSON.parse(line));
    };
    const ended = body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
    return { ended: Promise.resolve(ended).catch((error) => signal.aborted || console.warn(error)) };
  }

  async #request(operation: Operation, params: object, signal?: AbortSignal): Promise<Response> {
    const [method, path] = ROUTES[operation];
    const query = method === "GET" ? `?${new URLSearchParams({ ...params })}` : "";
    const response = await fetch(`${this.#url}/_arkret/self/${path}${query}`, {
      method,
      signal,
      headers: { "Arkret-Operation": `ak.self.${operation}.v1`, Authorization: `DPoP ${this.#token}` },
      body: query ? undefined : JSON.stringify(params),
    }).catch(() => undefined);
    if (response?.ok) return response;
    const problem = await response?.json().catch(() => undefined);
    if (!problem) throw new ArkretError("temporarily_unavailable", "the Station cannot be reached");
    throw new ArkretError(problem.type.split("/").at(-1), problem.detail, problem.retry_after_ms);
  }
}
