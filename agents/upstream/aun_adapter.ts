// readproof's adapter for AUN's SDK for Node, @agentunion/fastaun.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AIDStore, AUNClient, LocalTokenStore, type Result, VERSION } from "@agentunion/fastaun";
import { type Adapter, type Request, Unimplemented } from "./protocol.ts";

// The SDK registers only through discovery, which works where the harness answers by name.
const registration = process.env.READPROOF_CA_FILE ? ["registration"] : [];

export const traits = {
  sdk: { name: "@agentunion/fastaun", version: VERSION },
  integers: "safe-number",
  ordered_events: true,
  features: ["auto_reconnect", "handler_calls", "encryption", "short_connections", ...registration],
};

const READ_STATE_EVENTS = ["message.read_changed", "group.read_changed", "read_state_sync"];

/** A failure that the SDK returned as a value. The agent takes a built-in error from here for our own. */
class Refusal extends Error {}

function unwrap<Data>(result: Result<Data>): Data {
  if (!result.ok) throw new Refusal(`${result.error.code}: ${result.error.message}`);
  return result.data;
}

export default class AunAdapter implements Adapter {
  #client!: AUNClient;
  #opening!: Request;
  readonly #stores: AIDStore[] = [];

  async open(request: Request) {
    this.#opening = request;
    const identity = await this.#load(request);
    this.#client = new AUNClient(identity);
    return { device_id: identity.deviceId };
  }

  async switch(request: Request) {
    await this.#client.close();
    const identity = await this.#load(request);
    this.#client.loadIdentity(identity);
    return { device_id: identity.deviceId };
  }

  async #load({ folder, device_id, identity }: Request) {
    const store = new AIDStore({
      aunPath: folder,
      encryptionSeed: "readproof",
      slotId: String(this.#opening.options.slot),
      rootCaPath: this.#prepare(folder, device_id),
      verifySsl: true,
      debug: this.#opening.debug,
    });
    this.#stores.push(store);
    const { aid, private_key_pem, public_key_der_b64, cert_pem } = identity;
    if (private_key_pem) {
      unwrap(store.importGroupIdentity(aid, { private_key_pem, public_key_der_b64, cert_pem }));
    } else {
      unwrap(await store.register(aid));
    }
    return unwrap(store.load(aid)).aid;
  }

  /** The SDK has no option for a device id or a gateway, and reads both from its folder. Returns the root's path. */
  #prepare(folder: string, deviceId: string): string {
    const { root_ca_pem, gateways } = this.#opening.endpoint;
    const root = join(folder, "root.pem");
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(root, root_ca_pem);
      writeFileSync(join(folder, ".device_id"), deviceId);
      const metadata = new LocalTokenStore(folder);
      for (const [aid, url] of Object.entries(gateways)) metadata.saveMetadata(aid, { gateway_url: url });
      metadata.close();
    } catch (error) {
      throw new Error(`the SDK's folder could not be prepared: ${error}`);
    }
    return root;
  }

  async connect() {
    const { background_sync, connection } = this.#opening.options;
    await this.#client.connect({
      background_sync: background_sync === true,
      connection_kind: String(connection),
      retry_max_delay: 1,
    });
  }

  async disconnect() {
    await this.#client.disconnect();
  }

  async close() {
    await this.#client?.close();
    for (const store of this.#stores) store.close();
  }

  /** Facades are looked up by name, because older releases lack some. */
  async call({ method, params }: Request) {
    const [service, name] = method.replace(/_(.)/g, (_, letter) => letter.toUpperCase()).split(".");
    const facade = Reflect.get(this.#client, service);
    if (!facade?.[name]) throw new Unimplemented(`the SDK has no ${service}.${name}()`);
    return facade[name](params);
  }

  subscribe(event: string, handler: (data: unknown) => Promise<void>) {
    // The SDK accepts any event's name, so only its facades show whether it has read state.
    if (READ_STATE_EVENTS.includes(event) && !("readState" in this.#client.message)) {
      throw new Unimplemented(`the SDK has no read state, and so no ${event}`);
    }
    const subscription = this.#client.on(event, handler);
    return () => subscription.unsubscribe();
  }
}
