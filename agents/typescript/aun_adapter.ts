// The AUN adapter: it calls the SDK's public API and reports what came back. To test your SDK, edit this.
import { Client } from "./aun/client.ts";
import { type Identity, register } from "./aun/login.ts";
import { type Adapter, type Request, Unimplemented } from "./protocol.ts";

export default class AunAdapter implements Adapter {
  #client!: Client;
  #gateway = "";

  async open(request: Request) {
    const { endpoint, options } = request;
    this.#gateway = endpoint.gateway;
    this.#client = new Client(await this.#identity(request), {
      gateway: this.#gateway,
      rootCaPem: endpoint.root_ca_pem,
      slot: String(options.slot),
      backgroundSync: options.background_sync === true,
      shortLived: options.connection === "short",
      heartbeatMs: Number(options.heartbeat_ms ?? 30_000),
      longestRetryMs: Number(options.max_retry_ms ?? 1000),
    });
    return { device_id: this.#client.identity.deviceId };
  }

  async #identity({ identity, device_id }: Request): Promise<Identity> {
    const { aid, private_key_pem, cert_pem } = identity;
    if (!private_key_pem) return register(this.#gateway, aid, device_id);
    return { aid, deviceId: device_id, privateKeyPem: private_key_pem, certPem: cert_pem };
  }

  async switch(request: Request) {
    this.#client.switchIdentity(await this.#identity(request));
    return { device_id: this.#client.identity.deviceId };
  }

  async connect() {
    await this.#client.connect();
  }

  async disconnect() {
    this.#client.disconnect();
  }

  async close() {
    this.#client?.close();
  }

  async call({ method, params }: Request) {
    const { message, group } = this.#client;
    const calls: Record<string, (() => Promise<unknown>) | undefined> = {
      "message.read": () => message.read(params),
      "message.read_state": () => message.readState(params),
      "message.send": () => message.send(params),
      "message.recall": () => message.recall(params),
      "message.history": () => message.history(params),
      "group.read": () => group.read(params),
      "group.read_state": () => group.readState(params),
      "group.send": () => group.send(params),
      "group.recall": () => group.recall(params),
      "group.history": () => group.history(params),
      "group.create": () => group.create(params),
      "group.add_member": () => group.addMember(params),
    };
    const call = calls[method];
    if (!call) throw new Unimplemented(method);
    return call();
  }

  subscribe(event: string, handler: (data: unknown) => Promise<void>) {
    return this.#client.on(event, handler);
  }
}
