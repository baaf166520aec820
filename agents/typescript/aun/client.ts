// A small AUN client that meets every read-state requirement. It is readproof's sample, not an upstream SDK.
// It has no end-to-end encryption and does not verify the gateway's certificate: use it for tests only.
import { Account } from "./account.ts";
import { AunError, Connection } from "./connection.ts";
import { Dispatcher, type Handler } from "./events.ts";
import { Facade, GroupFacade } from "./facades.ts";
import type { Fields } from "./json.ts";
import { type Identity, logIn } from "./login.ts";

export interface Options {
  slot: string;
  backgroundSync: boolean;
  shortLived: boolean;
}

const FIRST_RETRY_MS = 20;
const LONGEST_RETRY_MS = 2000;

export class Client {
  readonly message = new Facade(() => this.#online(), "message");
  readonly group = new GroupFacade(() => this.#online(), "group");
  readonly #events = new Dispatcher();
  readonly #gateway: string;
  readonly #options: Options;
  #account: Account;
  #connection: Connection | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(gateway: string, identity: Identity, options: Options) {
    this.#gateway = gateway;
    this.#options = options;
    this.#account = new Account(identity, this.#events);
  }

  get identity(): Identity {
    return this.#account.identity;
  }

  /** Returns the function that unsubscribes. */
  on(event: string, handler: Handler): () => void {
    return this.#events.subscribe(event, handler);
  }

  /** Resolves once authenticated. `read_state_sync` says when the catch-up is done. */
  async connect(): Promise<void> {
    const account = this.#account;
    const connection = new Connection(this.#gateway);
    this.#connection = connection;
    connection.onEvent = (name, params) => this.#hear(account, connection, name, params);
    try {
      await this.#authenticate(account, connection);
    } catch (error) {
      connection.close();
      throw error;
    }
    connection.onLost = () => this.#reconnect(FIRST_RETRY_MS);
    void account.catchUp(connection);
    if (this.#options.backgroundSync) void account.delivery.fetchBacklog(connection);
  }

  disconnect(): void {
    clearTimeout(this.#retry);
    this.#connection?.close();
    this.#connection = this.#retry = undefined;
  }

  /** Leaves the client disconnected. Subscriptions stay; all else is forgotten. */
  switchIdentity(identity: Identity): void {
    this.#account.retire();
    this.#account = new Account(identity, this.#events);
    this.disconnect();
  }

  async #authenticate(account: Account, connection: Connection): Promise<void> {
    const nonce = await connection.challenge;
    account.token ||= await logIn(connection, account.identity);
    await connection.call("auth.connect", {
      nonce,
      auth: { method: "kite_token", token: account.token },
      device: { id: account.identity.deviceId, type: "sdk" },
      client: { slot_id: this.#options.slot },
      options: this.#options.shortLived ? { kind: "short" } : undefined,
    });
  }

  #reconnect(delay: number): void {
    const retry = setTimeout(() => {
      this.connect().catch(() => {
        if (this.#retry === retry) this.#reconnect(Math.min(delay * 2, LONGEST_RETRY_MS));
      });
    }, delay);
    this.#retry = retry;
  }

  #hear(account: Account, connection: Connection, name: string, params: Fields): void {
    if (name === "message.read_changed") account.hear("message", params);
    if (name === "group.read_changed") account.hear("group", params);
    if (!this.#options.backgroundSync) return;
    if (name === "peer.v2.message_received")
      account.delivery.fetch(connection, "message", `${params.from_aid}`);
    if (name === "group.v2.message_created")
      account.delivery.fetch(connection, "group", `${params.group_id}`);
  }

  #online(): { account: Account; connection: Connection } {
    if (!this.#connection) throw new AunError("not connected");
    return { account: this.#account, connection: this.#connection };
  }
}
