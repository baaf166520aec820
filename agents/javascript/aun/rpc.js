// JSON-RPC over one WebSocket. An integer beyond 2^53-1 arrives as a decimal string, so no digit is lost.

const keepDigits = (_key, value, { source }) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;

/**
 * Resolves once the gateway has sent its challenge. Aborting `signal` closes the socket;
 * `closed` is aborted when it has closed, for whatever reason.
 */
export function dial(url, { signal, onEvent = () => {} }) {
  const socket = new WebSocket(url);
  const lost = new AbortController();
  const closed = AbortSignal.any([signal, lost.signal]);
  const opening = Promise.withResolvers();
  const calls = new Map();
  let nextId = 1;

  async function call(method, params) {
    if (closed.aborted) throw new Error("the connection was lost");
    const id = nextId++;
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    calls.set(id, Promise.withResolvers());
    return calls.get(id).promise.finally(() => calls.delete(id));
  }

  socket.addEventListener("close", () => lost.abort());
  socket.addEventListener("message", (message) => {
    const { id, method, params, result, error } = JSON.parse(message.data, keepDigits);
    if (method === "challenge")
      opening.resolve({ nonce: params.nonce, call, closed, close: () => lost.abort() });
    else if (method) onEvent(method.replace("event/", ""), params ?? {});
    else if (error) calls.get(id)?.reject(Object.assign(new Error(error.message), { code: error.code }));
    else calls.get(id)?.resolve(result);
  });
  closed.addEventListener("abort", () => {
    socket.close();
    for (const waiting of [opening, ...calls.values()]) waiting.reject(new Error("the connection was lost"));
  });
  return opening.promise;
}
