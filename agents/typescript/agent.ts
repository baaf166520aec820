// The control protocol: JSON lines on stdio. Each profile's adapter maps the operations onto its client.
import { existsSync, readdirSync } from "node:fs";
import module from "node:module";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Adapter, kindOf, type Request, Unimplemented } from "./protocol.ts";

// Take stdout before any SDK is imported; whatever the SDK prints then goes to stderr.
const control = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// The debug log is off unless an `open` asks for it.
const debug = console.debug;
console.debug = () => {};

// Each reply names the files loaded since the last one, so that `--resume` notices an edit to one.
const seen = new Set<string>();
const newlyLoaded: string[] = [];
type Resolve = (specifier: string, context: object) => { url: string };
// The types of Node before 22.15 lack `registerHooks`.
(module as unknown as { registerHooks(hooks: object): void }).registerHooks({
  resolve(specifier: string, context: object, next: Resolve) {
    const found = next(specifier, context);
    if (found.url.startsWith("file:") && !seen.has(found.url)) newlyLoaded.push(fileURLToPath(found.url));
    seen.add(found.url);
    return found;
  },
});

/** Marks an event that the harness sends for its own use. */
const MARKER = "readproof:marker:";
const functions = new URL("arkret_functions.ts", import.meta.url);
const adapters = new Map<string, new () => Adapter>();
// An adapter may export `traits`, which replace these fields of `hello`.
const traits = {
  sdk: { name: "readproof-sample-typescript", version: "1" },
  integers: "safe-number",
  ordered_events: true,
  features: [
    ...(existsSync(functions) ? ["vectors"] : []),
    "arkret_wire_2",
    "scope_policy",
    "auto_reconnect",
    "handler_calls",
    "heartbeat",
    "registration",
    "retry_delay",
    "short_connections",
  ],
};
for (const file of readdirSync(new URL(".", import.meta.url))) {
  if (file.endsWith("_adapter.ts")) {
    const loaded = await import(`./${file}`);
    adapters.set(file.replace("_adapter.ts", ""), loaded.default);
    Object.assign(traits, loaded.traits);
  }
}

const hello = { protocol: 1, profiles: [...adapters.keys()], ...traits };

function write(message: object): void {
  const loaded = "id" in message && newlyLoaded.length ? newlyLoaded.splice(0) : undefined;
  control(`${JSON.stringify({ ...message, loaded })}\n`);
}

/** The operations that are the same for every profile: subscriptions and their test behaviours. */
class Device {
  readonly inside = new Map<string, Request>();
  readonly #adapter: Adapter;
  readonly #handlers = new Map<string, { unsubscribe(): void; release(): void }>();

  constructor(profile: string) {
    const adapter = adapters.get(profile);
    if (!adapter) throw new Unimplemented(profile);
    this.#adapter = new adapter();
  }

  perform(request: Request): unknown {
    switch (request.op) {
      case "subscribe":
        return this.#subscribe(request);
      case "unsubscribe":
      case "release":
        return this.#handlers.get(request.handler)?.[request.op]();
      case "open":
      case "switch":
      case "connect":
      case "disconnect":
      case "call":
      case "close":
        return this.#adapter[request.op](request);
      default:
        throw new Unimplemented(request.op);
    }
  }

  #subscribe({ device, event, handler, behaviour }: Request): void {
    const released = Promise.withResolvers<void>();
    const unsubscribe = this.#adapter.subscribe(event, async (data) => {
      write({ device, handler, data });
      const waiting = this.inside.get(handler);
      if (waiting && !JSON.stringify(data).includes(MARKER) && this.inside.delete(handler))
        await answer(waiting);
      if (behaviour === "throw") throw new Error("this handler fails on purpose");
      if (behaviour === "block") await released.promise;
    });
    this.#handlers.set(handler, { unsubscribe, release: released.resolve });
  }
}

const devices = new Map<string, Device>();

function perform(request: Request): unknown {
  if (request.op === "hello") return hello;
  if (request.op === "ping") return null;
  if (request.op === "compute")
    return import(functions.href).then(({ compute }) => compute(request.function, request.params));
  if (request.debug) console.debug = debug;
  if (request.op === "open") devices.set(request.device, new Device(request.profile));
  const device = devices.get(request.device);
  if (request.op === "close") devices.delete(request.device);
  if (!device) throw new Error(`no device ${request.device} is open`);
  return device.perform(request);
}

async function answer({ inside, ...request }: Request): Promise<void> {
  if (inside) return void devices.get(request.device)?.inside.set(inside, request);
  try {
    write({ id: request.id, result: (await perform(request)) ?? null });
  } catch (error) {
    const code = (error as { code?: unknown } | null)?.code;
    write({ id: request.id, error: { kind: kindOf(error), message: String(error), code } });
  }
}

// Requests overlap, so none is awaited here.
for await (const line of createInterface({ input: process.stdin })) void answer(JSON.parse(line));
process.exit();
