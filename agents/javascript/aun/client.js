// A small AUN client for browsers that meets every read-state requirement. It is readproof's sample, not an
// upstream SDK. It has no end-to-end encryption, volatile messages, revocation checks or storage:
// use it for tests only.
import { signed, Tokens } from "./identity.js";
import { Inbox, messagesIn } from "./inbox.js";
import { catchUp, Positions } from "./positions.js";
import { answerMs, keepAlive, openSession } from "./session.js";
import { verifyServer } from "./trust.js";

const CONNECT_MS = 30_000;
const FIRST_RETRY_MS = 20;
const STABLE_MS = 1000;

export class Client {
  message = this.#facade("message");
  group = {
    ...this.#facade("group"),
    create: (params) => this.#call("group.create", params),
    addMember: async (params) =>
      this.#call("group.add_member", await signed(this.#account.identity, "group.add_member", params)),
  };

  #options;
  #listeners = [];
  #dispatched = Promise.resolve();
  /** All that belongs to one identity. Late work holds on to the old one, and so cannot reach the next. */
  #account;
  #session;
  #connection;

  constructor({ identity, ...options }) {
    // A short connection is for calls alone. Messages are left to the device's long one.
    this.#options = { ...options, backgroundSync: options.backgroundSync && !options.shortLived };
    this.switchIdentity(identity);
  }

  /** Leaves the client disconnected. Subscriptions stay; all else is forgotten. */
  switchIdentity(identity) {
    const inbox = new Inbox(
      (event, data) => this.#emit(account, event, data),
      () => this.#dispatched,
    );
    const tokens = new Tokens(identity, (...proof) => verifyServer(this.#options, ...proof));
    const account = { identity, inbox, tokens, positions: new Positions(identity.aid) };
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
    this.disconnect();
    this.#session = new AbortController();
    return this.#open(this.#account, this.#session.signal, CONNECT_MS, FIRST_RETRY_MS);
  }

  disconnect() {
    this.#session?.abort();
  }

  /** Events that are still queued are dropped. Their messages stay on the server. */
  close() {
    this.disconnect();
    this.#listeners = [];
  }

  /** A connection that is lost soon after it opened counts as a failed attempt, and waits `retryMs`. */
  async #open(account, signal, ms, retryMs) {
    const onEvent = (...event) => this.#hear(account, ...event);
    const connection = await openSession(account, this.#options, { signal, onEvent, ms });
    const { call, closed } = connection;
    closed.throwIfAborted();
    this.#connection = connection;
    const openedAt = performance.now();
    closed.addEventListener("abort", () => {
      const hasLasted = performance.now() - openedAt > STABLE_MS;
      this.#reopen(account, signal, hasLasted ? FIRST_RETRY_MS : retryMs);
    });
    catchUp(account.positions, call).then((round) => {
      if (!closed.aborted)
        this.#emit(account, "read_state_sync", { owner_aid: account.identity.aid, ...round });
    });
    keepAlive(connection, account.tokens, this.#options);
    if (!this.#options.backgroundSync) return;
    account.inbox.fetchFromPeers(connection);
    account.inbox.fetchFromGroups(connection);
  }

  #reopen(account, signal, delay) {
    const longer = Math.min(2 * delay, this.#options.longestRetryMs);
    const tryAgain = () => this.#reopen(account, signal, longer);
    const attempt = () => this.#open(account, signal, answerMs(this.#options), longer).catch(tryAgain);
    setTimeout(() => signal.aborted || attempt(), delay);
  }

  #hear(account, connection, name, params) {
    const service = /^(message|group)\.read_changed$/.exec(name)?.[1];
    if (service && account.positions.heard(service, params)) this.#emit(account, name, params);
    if (!this.#options.backgroundSync) return;
    if (/^(message\.received|peer\.v2\.message_received)$/.test(name))
      account.inbox.onPeerNotice(connection, params);
    if (/^group\.(v2\.)?message_(created|recalled)$/.test(name))
      account.inbox.fetchFromGroup(connection, params);
  }

  /** One event at a time, in order. The identity may change while any handler runs. */
  #emit(account, name, data) {
    console.debug(`[DEBUG] queueing ${name}`);
    this.#dispatched = this.#dispatched.then(async () => {
      for (const listener of this.#listeners.filter(({ event }) => event === name)) {
        if (account !== this.#account || !this.#listeners.includes(listener)) continue;
        await (async () => listener.handler(structuredClone(data)))().catch(console.warn);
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
      recall: (params) => this.#call(`${service}.recall`, params),
      history: async (params) => {
        const scope = "sender_aid" in params ? { cursor_scope: "peer" } : {};
        const page = await this.#call(`${service}.history`, { ...scope, ...params });
        return { ...page, messages: messagesIn(page) };
      },
    };
  }
}
