// The Station's HTTP operations.

const ROUTES = {
  "server.read.describe": ["GET", "describe"],
  "read_cursor.command.advance": ["POST", "read-cursors"],
  "signal.command.send": ["POST", "signal"],
  "account_data.resource.replace": ["PUT", "account_data/"],
  "device_messages.command.ack": ["POST", "device_messages/ack"],
  "account.stream.subscribe": ["GET", "account/subscribe"],
  "signal.stream.subscribe": ["GET", "signal/subscribe"],
};

type Operation = keyof typeof ROUTES;

export class ArkretError extends Error {
  readonly code: string;
  readonly retryAfterMs: number;
  readonly details: object;

  constructor(code: string, detail = code, retryAfterMs = 1000, details = {}) {
    super(detail);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
    this.details = details;
  }
}

/** The frames end when the stream does, for whatever reason. */
async function* framesOf<Frame>({ body }: Response): AsyncGenerator<Frame> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const read = async () => (await reader?.read().catch(() => undefined))?.value;
  let unfinished = "";
  for (let text = await read(); text !== undefined; text = await read()) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

export class Station {
  readonly #url: string;
  readonly #token: string;
  #isConfirmed = false;

  constructor(url: string, accessToken: string) {
    this.#url = url;
    this.#token = accessToken;
  }

  /** Check once that a Station answers at the URL, before the token is sent there. */
  async confirm(signal: AbortSignal): Promise<void> {
    if (this.#isConfirmed) return;
    const response = await this.#request("server.read.describe", { service_kind: "station" }, "", signal);
    const described: { service_kind: string; transport_bindings: { base_url: string }[] } =
      await response.json();
    const isHere = described.transport_bindings.some(({ base_url }) => base_url === `${this.#url}/`);
    if (described.service_kind !== "station" || !isHere) {
      throw new ArkretError("param_invalid", "the description does not confirm the Station's URL");
    }
    this.#isConfirmed = true;
  }

  async call<Result>(operation: Operation, params: object, key = ""): Promise<Result> {
    return (await this.#request(operation, params, key)).json();
  }

  /** Resolves once the stream is open. */
  async subscribe<Frame>(operation: Operation, params: object, signal: AbortSignal) {
    return framesOf<Frame>(await this.#request(operation, params, "", signal));
  }

  async #request(operation: Operation, params: object, key: string, signal?: AbortSignal): Promise<Response> {
    console.debug(`[DEBUG] calling ${operation}`);
    const [method, path] = ROUTES[operation];
    const query = method === "GET" ? `?${new URLSearchParams({ ...params })}` : "";
    const isPublic = operation.startsWith("server.");
    const url = `${this.#url}/_arkret/${isPublic ? "" : "self/"}${path}${encodeURIComponent(key)}${query}`;
    const response = await fetch(url, {
      method,
      signal,
      headers: isPublic
        ? { "Arkret-Operation": `ak.${operation}.v1` }
        : { "Arkret-Operation": `ak.self.${operation}.v1`, Authorization: `DPoP ${this.#token}` },
      body: query ? undefined : JSON.stringify(params),
    }).catch(() => undefined);
    if (response?.ok) return response;
    const problem = await response?.json().catch(() => undefined);
    if (!problem) throw new ArkretError("temporarily_unavailable", "the Station cannot be reached");
    throw new ArkretError(
      problem.type.split("/").at(-1),
      problem.detail,
      problem.retry_after_ms,
      problem.details,
    );
  }
}
