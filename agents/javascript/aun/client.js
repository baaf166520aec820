// A small AUN client for browsers that meets every read-state requirement. It is readproof's sample, not an
// upstream SDK. It has no end-to-end encryption and does not verify the gateway's certificate: for tests only.
import { logIn } from "./identity.js";
import { Inbox, toMessage } from "./inbox.js";
import { catchUp, Positions } from "./positions.js";
import { dial } from "./rpc.js";

export class Client {
  message = this.#facade("message");
  group = {
    ...this.#facade("group"),
    create: (params) => this.#call("group.create", params),
    addMember: (params) => this.#call("group.add_member", params),
  };

  #options;
  #listeners = [];
  #dispatched = Promise.resolve();
  /** All that belongs to one identity. Late work holds on to the old one, and so cannot reach the next. */
  #account;
  #session;
  #connection;

  constructor({ identity, ...options }) {
    this.#options = options;
    this.switchIdentity(identity);
  }

  /** Leaves the client disconnected. Subscriptions stay; all else is forgotten. */
  switchIdentity(identity) {
    const inbox = new Inbox((event, data) => this.#emit(account, event, data));
    const account = { identity, inbox, positions: new Positions(identity.aid) };
    this.#account = account;
    this.disconnect();
  }

  /** Returns the function that unsubscribes. */
  on(event, handler) {
    const listener = { event, handler };
    this.#listeners.push(listener);
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener);
    };
  }

  /** Resolves once authenticated. `read_state_sync` says when the catch-up is done. */
  connect() {
    this.#session = new AbortController();
    return this.#open(this.#account, this.#session.signal);
  }

  disconnect() {
    this.#session?.abort();
  }

  async #open(account, signal) {
    const { gateway, slot, backgroundSync, shortLived } = this.#options;
    const onEvent = (name, params) => this.#hear(account, call, name, params);
    const connection = await dial(gateway, { signal, onEvent });
    const { nonce, call, closed } = connection;
    try {
      account.token ??= await logIn(call, account.identity);
      const auth = { method: "kite_token", token: account.token };
      const device = { id: account.identity.deviceId, type: "browser" };
      const options = shortLived ? { kind: "short" } : undefined;
      await call("auth.connect", { nonce, auth, device, client: { slot_id: slot }, options });
    } catch (error) {
      connection.close();
      throw error;
    }
    this.#connection = connection;
    closed.addEventListener("abort", () => this.#reopen(account, signal));
    catchUp(account.positions, call).then((round) => {
      if (!closed.aborted)
        this.#emit(account, "read_state_sync", { owner_aid: account.identity.aid, ...round });
    });
    if (backgroundSync) account.inbox.fetchBacklog(call);
  }

  #reopen(account, signal, delay = 20) {
    const tryAgain = () => this.#reopen(account, signal, Math.min(2 * delay, 2000));
    setTimeout(() => signal.aborted || this.#open(account, signal).catch(tryAgain), delay);
  }

  #hear(account, call, name, params) {
    const service = /^(message|group)\.read_changed$/.exec(name)?.[1];
    if (service && account.positions.heard(service, params)) this.#emit(account, name, params);
    if (!this.#options.backgroundSync) return;
    if (name === "peer.v2.message_received") account.inbox.fetchFromPeer(call, params.from_aid);
    if (name === "group.v2.message_created") account.inbox.fetchFromGroup(call, params.group_id);
  }

  /** One event at a time, in order. The identity may change while any handler runs. */
  #emit(account, name, data) {
    this.#dispatched = this.#dispatched.then(async () => {
      for (const { handler } of this.#listeners.filter(({ event }) => event === name)) {
        if (account !== this.#account) return;
        await (async () => handler(structuredClone(data)))().catch(console.warn);
      }
    });
  }

  async #call(method, params) {
    if (!this.#connection) throw new Error("not connected");
    return this.#connection.call(method, params);
  }

  /** Params go out as given, explicit nulls too: the server decides what is valid. */
  #facade(service) {
    const callAndNote = async (name, params, note) => {
      const { positions } = this.#account;
      const result = await this.#call(`${service}.${name}`, params);
      positions[note](service, params, result);
      return result;
    };
    return {
      read: (params) => callAndNote("read", params, "reported"),
      readState: (filters = {}) => callAndNote("read_state", filters, "queried"),
      send: async ({ encrypt, ...params }) => {
        if (encrypt) throw new Error("this client sends plaintext only");
        return this.#call(`${service}.send`, params);
      },
      history: async (params) => {
        const page = await this.#call(`${service}.history`, params);
        return { ...page, messages: page.messages.map(toMessage) };
      },
    };
  }
}
