// readproof's adapter for AUN's SDK for browsers, @agentunion/fastaun-browser.
import { __version__, AID, AIDStore, AUNClient, IndexedDBTokenStore } from "./bundle.js";

export const hello = {
  protocol: 1,
  sdk: { name: "@agentunion/fastaun-browser", version: __version__ },
  profiles: ["aun"],
  integers: "safe-number",
  ordered_events: true,
  features: ["auto_reconnect", "handler_calls", "encryption", "registration", "short_connections"],
};

const READ_STATE_EVENTS = ["message.read_changed", "group.read_changed", "read_state_sync"];

const unimplemented = (message) => new DOMException(message, "NotSupportedError");

/** A failure that the SDK returned as a value. The agent takes a built-in error from here for our own. */
class Refusal extends Error {}

function unwrap(result) {
  if (!result.ok) throw new Refusal(`${result.error.code}: ${result.error.message}`);
  return result.data;
}

export class Adapter {
  #client = new AUNClient();
  #opening;
  #stores = [];

  open(request) {
    this.#opening = request;
    return this.#load(request);
  }

  async switch(request) {
    await this.#client.close();
    return this.#load(request);
  }

  async #load({ folder, device_id, identity: { aid, ...keys } }) {
    const { endpoint, options } = this.#opening;
    await this.#prepare(endpoint.gateways);
    // The SDK keeps one device id per origin, so nothing may be awaited until the store has read it.
    localStorage.setItem("aun_device_id", device_id);
    const store = new AIDStore({
      aunPath: folder,
      encryptionSeed: "readproof",
      slotId: options.slot,
      rootCaPem: endpoint.root_ca_pem,
    });
    this.#stores.push(store);
    unwrap(await (keys.private_key_pem ? store.importGroupIdentity(aid, keys) : store.register(aid)));
    const identity = unwrap(await store.load(aid)).aid;
    this.#client.loadIdentity(await this.#completed(identity));
    return { device_id: identity.deviceId };
  }

  /** The SDK has no option for a gateway, and reads it from its database. */
  async #prepare(gateways) {
    try {
      const metadata = new IndexedDBTokenStore();
      for (const [aid, url] of Object.entries(gateways)) await metadata.setMetadata(aid, "gateway_url", url);
    } catch (error) {
      throw new Error(`the SDK's database could not be prepared: ${error}`);
    }
  }

  /** The store has no option for the debug log. In 0.5.4 its root never reaches the client: see docs/findings.md. */
  #completed(identity) {
    const { debug, endpoint } = this.#opening;
    if (__version__ !== "0.5.4" && !debug) return identity;
    return AID.create({
      ...identity,
      certValid: identity.isCertValid(),
      privateKeyValid: identity.isPrivateKeyValid(),
      rootCaPath: endpoint.root_ca_pem,
      debug,
    });
  }

  async connect() {
    const { background_sync, connection } = this.#opening.options;
    await this.#client.connect({
      background_sync,
      connection_kind: connection,
      retry_max_delay: 1,
    });
  }

  async disconnect() {
    await this.#client.disconnect();
  }

  async close() {
    await this.#client.close();
    for (const store of this.#stores) store.close();
  }

  /** Facades are looked up by name, because older releases lack some. */
  call({ method, params }) {
    const [service, name] = method.replace(/_(.)/g, (_, letter) => letter.toUpperCase()).split(".");
    const facade = this.#client[service];
    if (!facade?.[name]) throw unimplemented(`the SDK has no ${service}.${name}()`);
    return facade[name](params);
  }

  /** Returns the function that unsubscribes. */
  subscribe(event, handler) {
    // The SDK accepts any event's name, so only its facades show whether it has read state.
    if (READ_STATE_EVENTS.includes(event) && !this.#client.message.readState) {
      throw unimplemented(`the SDK has no read state, and so no ${event}`);
    }
    const subscription = this.#client.on(event, handler);
    return () => subscription.unsubscribe();
  }
}
