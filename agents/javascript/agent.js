// The control protocol, inside the page. The launcher provides `send` and `ready`, and calls `receive`.
// The console goes to the agent's stderr, so an SDK may log as it likes.
import { Adapter, hello } from "./adapter.js";

/** Marks an event that the harness sends for its own use. */
const MARKER = "readproof:marker:";
const devices = new Map();

// The debug log is off unless an `open` asks for it.
const debug = console.debug;
console.debug = () => {};

const write = (message) => globalThis.send(JSON.stringify(message));

function subscribe({ adapter, handlers, inside }, { device, event, handler, behaviour }) {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const unsubscribe = adapter.subscribe(event, async (data) => {
    write({ device, handler, data });
    const waiting = inside.get(handler);
    if (waiting && !JSON.stringify(data).includes(MARKER) && inside.delete(handler)) await answer(waiting);
    if (behaviour === "throw") throw new Error("this handler fails on purpose");
    if (behaviour === "block") await released;
  });
  handlers.set(handler, { unsubscribe, release });
}

function perform(request) {
  const { op } = request;
  if (op === "hello" || op === "ping") return hello;
  if (request.debug) console.debug = debug;
  if (op === "open")
    devices.set(request.device, { adapter: new Adapter(), handlers: new Map(), inside: new Map() });
  const device = devices.get(request.device);
  if (op === "close") devices.delete(request.device);
  if (op === "subscribe") return subscribe(device, request);
  if (op === "unsubscribe" || op === "release") return void device.handlers.get(request.handler)[op]();
  return device.adapter[op](request);
}

/**
 * A built-in error that the adapter's own code threw is its bug, and never the SDK's refusal.
 * To pass on a refusal that the SDK returns as a value, throw an error class of your own.
 */
function kindOf(error) {
  if (error?.name === "NotSupportedError") return "unimplemented";
  if (!(error instanceof Error) || !(error.constructor.name in globalThis)) return "sdk";
  const thrower = error.stack?.split("\n").find((line) => /^\s+at .*:\d+/.test(line)) ?? "";
  const isOwn = ["agent.js", "adapter.js"].some((file) =>
    thrower.includes(new URL(file, import.meta.url).href),
  );
  return isOwn ? "adapter" : "sdk";
}

async function answer({ inside, ...request }) {
  // `inside` names the handler whose next run performs the request.
  if (inside) return void devices.get(request.device).inside.set(inside, request);
  try {
    write({ id: request.id, result: (await perform(request)) ?? null });
  } catch (error) {
    write({ id: request.id, error: { kind: kindOf(error), message: String(error), code: error?.code } });
  }
}

globalThis.receive = (line) => answer(JSON.parse(line));
globalThis.ready("");
