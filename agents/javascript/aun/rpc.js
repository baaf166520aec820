// JSON-RPC over one WebSocket. An integer beyond 2^53-1 arrives as a decimal string, so no digit is lost.

export const TOKEN_EXPIRED = -32005;

const keepDigits = (_key, value, { source }) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;

/** A frame that cannot be read counts as an empty one, which is ignored. */
function frameIn(text) {
  try {
    return JSON.parse(text, keepDigits) ?? {};
  } catch {
    return {};
  }
}

/**
 * `challenge` resolves with the nonce, which the gateway sends first. Aborting `signal` closes the socket;
 * `closed` is aborted when it has closed, for whatever reason.
 */
export function dial(url, { signal, onEvent = () => {} }) {
  const socket = new WebSocket(url);
  const lost = new AbortController();
  const closed = AbortSignal.any([signal, lost.signal]);
  const close = () => lost.abort();
  const opening = Promise.withResolvers();
  const calls = new Map();
  let nextId = 1;

  async function call(method, params) {
    if (closed.aborted) throw new Error("the connection was lost");
    console.debug(`[DEBUG] calling ${method}`);
    const id = nextId++;
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    calls.set(id, Promise.withResolvers());
    try {
      return await calls.get(id).promise;
    } catch (error) {
      // Only a new session can present a new token.
      if (error.code === TOKEN_EXPIRED && !method.startsWith("auth.")) close();
      throw error;
    } finally {
      calls.delete(id);
    }
  }

  /** The connection is closed unless `work` ends in time. */
  function within(ms, work) {
    const deadline = setTimeout(close, ms);
    return work.finally(() => clearTimeout(deadline));
  }

  /** Resolves with false as soon as the connection is closed. */
  function pause(ms) {
    const ended = AbortSignal.any([closed, AbortSignal.timeout(ms)]);
    return new Promise((resolve) => {
      if (ended.aborted) resolve(false);
      ended.addEventListener("abort", () => resolve(!closed.aborted));
    });
  }

  const connection = { challenge: opening.promise, call, within, pause, close, closed };
  socket.addEventListener("close", close);
  socket.addEventListener("message", (message) => {
    const { id, method, params, result, error } = frameIn(message.data);
    if (method === "challenge") opening.resolve(params?.nonce);
    else if (method) onEvent(connection, String(method).replace(/^event\//, ""), params ?? {});
    else if (error) calls.get(id)?.reject(Object.assign(new Error(error.message), { code: error.code }));
    else calls.get(id)?.resolve(result);
  });
  closed.addEventListener("abort", () => {
    socket.close();
    for (const waiting of [opening, ...calls.values()]) waiting.reject(new Error("the connection was lost"));
  });
  return connection;
}
