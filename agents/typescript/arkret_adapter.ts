// The Arkret adapter: it calls the SDK's public API and reports what came back.
import { Client } from "./arkret/client.ts";
import { notificationId } from "./arkret/inbox.ts";
import { type Credentials, Keys, type TrustedDevice } from "./arkret/keys.ts";
import { type Adapter, type Request, Unimplemented } from "./protocol.ts";

export default class ArkretAdapter implements Adapter {
  #client!: Client;
  #now = 0;

  async open({ device_id, folder, identity, endpoint, options }: Request) {
    this.#now = Number(options.now);
    const keys = new Keys(
      device_id,
      identity as unknown as Credentials,
      endpoint.devices as unknown as TrustedDevice[],
    );
    this.#client = new Client(endpoint.station, keys, () => this.#now, folder);
    return { device_id };
  }

  async switch(): Promise<never> {
    throw new Unimplemented("switch");
  }

  async connect() {
    await this.#client.connect();
  }

  async disconnect() {
    this.#client.disconnect();
  }

  async close() {
    this.#client?.disconnect();
  }

  async call({ method, params }: Request) {
    const client = this.#client;
    const calls: Record<string, ((params: never) => unknown) | undefined> = {
      "clock.set": ({ now }) => {
        this.#now = now;
        return client.tick();
      },
      "keys.install": (key) => client.keys.install(key),
      "strand.enter": ({ strand_id }) => client.enter(strand_id),
      "strand.leave": () => client.flush(),
      "app.background": () => client.flush(),
      "read.view": ({ event_id }) => client.view(event_id),
      "read.mark": ({ event_id }) => client.markRead(event_id),
      "read.state": (place) => client.readState(place),
      "receipts.list": (place) => ({ readers: client.indicators.readers(place) }),
      "policy.get": ({ strand_id }) => client.settings.policy(client.timeline.scopeOf(strand_id)),
      "preferences.get": ({ strand_id }) => client.settings.preferences(strand_id),
      "preferences.set": (change) => client.settings.change(change),
      "notifications.id": notificationId,
      "notifications.query": (query) => client.inbox.query(query),
      "notifications.dispose": ({ id, state }) => client.inbox.dispose(id, state),
    };
    const call = calls[method];
    if (!call) throw new Unimplemented(method);
    return call(params as never);
  }

  subscribe(_event: string, handler: (data: unknown) => Promise<void>) {
    this.#client.onHeartbeat.add(handler);
    return () => this.#client.onHeartbeat.delete(handler);
  }
}
