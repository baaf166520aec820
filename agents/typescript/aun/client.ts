// A small AUN client that meets every read-state requirement. It is readproof's sample, not an upstream SDK.
// It has no end-to-end encryption, volatile messages, revocation checks or storage: use it for tests only.
import { Account } from "./account.ts";
import { AunError, Connection } from "./connection.ts";
import { Dispatcher, type Handler } from "./events.ts";
import { Facade, GroupFacade } from "./facades.ts";
import type { Fields } from "./json.ts";
import type { Identity } from "./login.ts";
import { answerMs, keepAlive, type Options, openSession } from "./session.ts";
import { Trust } from "./trust.ts";

const CONNECT_MS = 30_000;
const FIRST_RETRY_MS = 20;
const STABLE_MS = 1000;

export class Client {
  readonly message = new Facade(() => this.#online(), "message");
  readonly group = new GroupFacade(() => this.#online(), "group");
  readonly #events = new Dispatcher();
  readonly #options: Options;
  readonly #trust: Trust;
  #account: Account;
  /** The latest connection, from the moment that it is dialled. */
  #dialled: Connection | undefined;
  #connection: Connection | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(identity: Identity, options: Options) {
    // A short connection is for calls alone. Messages are left to the device's long one.
    this.#options = { ...options, backgroundSync: options.backgroundSync && !options.shortLived };
    this.#trust = new Trust(options.gateway, options.rootCaPem);
    this.#account = new Account(identity, this.#events, this.#trust);
  }

  get identity(): Identity {
    return this.#account.identity;
  }

  /** Returns the function that unsubscribes. */
  on(event: string, handler: Handler): () => void {
    return this.#events.subscribe(event, handler);
  }

  /** Resolves once authenticated. `read_state_sync` says when the catch-up is done. */
  connect(): Promise<void> {
    this.disconnect();
    return this.#connect(CONNECT_MS, FIRST_RETRY_MS);
  }

  disconnect(): void {
    clearTimeout(this.#retry);
    this.#dialled?.close();
    this.#connection = this.#dialled = this.#retry = undefined;
  }

  /** Events that are still queued are dropped. Their messages stay on the server. */
  close(): void {
    this.#account.retire();
    this.disconnect();
  }

  /** Leaves the client disconnected. Subscriptions stay; all else is forgotten. */
  switchIdentity(identity: Identity): void {
    this.close();
    this.#account = new Account(identity, this.#events, this.#trust);
  }

  /** A connection that is lost soon after it opened counts as a failed attempt, and waits `retryMs`. */
  async #connect(ms: number, retryMs: number): Promise<void> {
    const account = this.#account;
    const dial = () => {
      const dialled = new Connection(this.#options.gateway);
      dialled.onEvent = (name, params) => this.#hear(account, dialled, name, params);
      this.#dialled = dialled;
      return dialled;
    };
    const connection = await openSession(dial, account.tokens, this.#options, ms);
    if (!connection.isOpen) throw new AunError("the connection was lost");
    this.#connection = connection;
    const openedAt = performance.now();
    connection.onLost = () =>
      this.#reconnect(performance.now() - openedAt > STABLE_MS ? FIRST_RETRY_MS : retryMs);
    void keepAlive(connection, account.tokens, this.#options);
    void account.catchUp(connection);
    if (!this.#options.backgroundSync) return;
    void account.delivery.fetchFromPeers(connection);
    void account.delivery.fetchFromGroups(connection);
  }

  #reconnect(delay: number): void {
    const longer = Math.min(delay * 2, this.#options.longestRetryMs);
    const retry = setTimeout(() => {
      this.#connect(answerMs(this.#options), longer).catch(() => {
        if (this.#retry === retry) this.#reconnect(longer);
      });
    }, delay);
    this.#retry = retry;
  }

  #hear(account: Account, connection: Connection, name: string, params: Fields): void {
    if (name === "message.read_changed") account.hear("message", params);
    if (name === "group.read_changed") account.hear("group", params);
    if (!this.#options.backgroundSync) return;
    if (name === "message.received" || name === "peer.v2.message_received") {
      account.delivery.onPeerNotice(connection, params);
    }
    if (["group.message_created", "group.v2.message_created", "group.message_recalled"].includes(name)) {
      account.delivery.fetchFromGroup(connection, params);
    }
  }

  #online(): { account: Account; connection: Connection } {
    if (!this.#connection) throw new AunError("not connected");
    return { account: this.#account, connection: this.#connection };
  }
}
