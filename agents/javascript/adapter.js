// The AUN adapter: it calls the SDK's public API and reports what came back. To test your SDK, edit this.
import { Client } from "./aun/client.js";
import { importIdentity, register } from "./aun/identity.js";

export const hello = {
  protocol: 1,
  sdk: { name: "readproof-sample-javascript", version: "1" },
  profiles: ["aun"],
  integers: "safe-number",
  ordered_events: true,
  features: [
    "auto_reconnect",
    "handler_calls",
    "heartbeat",
    "registration",
    "retry_delay",
    "short_connections",
  ],
};

export class Adapter {
  #client;
  #gateway;

  async open({ endpoint, options, ...request }) {
    this.#gateway = endpoint.gateway;
    this.#client = new Client({
      gateway: this.#gateway,
      rootCaPem: endpoint.root_ca_pem,
      identity: await this.#identity(request),
      slot: options.slot,
      backgroundSync: options.background_sync,
      shortLived: options.connection === "short",
      heartbeatMs: options.heartbeat_ms ?? 30_000,
      longestRetryMs: options.max_retry_ms ?? 1000,
    });
    return { device_id: request.device_id };
  }

  #identity({ identity: { aid, private_key_pem, cert_pem }, device_id }) {
    if (!private_key_pem) return register(this.#gateway, aid, device_id);
    return importIdentity(aid, device_id, private_key_pem, cert_pem);
  }

  async switch(request) {
    // A key that is given needs no wait, so the switch begins before any later request or event.
    const identity = this.#identity(request);
    this.#client.switchIdentity(identity instanceof Promise ? await identity : identity);
    return { device_id: request.device_id };
  }

  connect() {
    return this.#client.connect();
  }

  disconnect() {
    this.#client.disconnect();
  }

  close() {
    this.#client?.close();
  }

  call({ method, params }) {
    const [facade, name] = method.replace(/_(.)/g, (_, letter) => letter.toUpperCase()).split(".");
    if (!this.#client[facade]?.[name]) throw new DOMException(method, "NotSupportedError");
    return this.#client[facade][name](params);
  }

  /** Returns the function that unsubscribes. */
  subscribe(event, handler) {
    return this.#client.on(event, handler);
  }
}
