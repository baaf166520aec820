// `client.message` and `client.group`. Params go out as given, nulls too: the server decides what is valid.
import type { Account } from "./account.ts";
import { AunError, type Connection } from "./connection.ts";
import { messagesIn, type Page } from "./delivery.ts";
import type { Fields } from "./json.ts";
import { signed } from "./login.ts";
import type { Service, State } from "./read_state.ts";

/** The account goes with the connection: a late result belongs to it, whoever is current by then. */
export type Online = () => { account: Account; connection: Connection };

export class Facade {
  protected readonly online: Online;
  readonly #service: Service;

  constructor(online: Online, service: Service) {
    this.online = online;
    this.#service = service;
  }

  async read(params: Fields): Promise<Fields> {
    const { account } = this.online();
    const result = await this.call<Fields>("read", params);
    account.memory.noteReport(this.#service, params);
    return result;
  }

  async readState(filters: Fields = {}): Promise<{ states: State[] }> {
    const { account } = this.online();
    const result = await this.call<{ states: State[] }>("read_state", filters);
    account.memory.noteQuery(this.#service, filters, result.states);
    return result;
  }

  async send({ encrypt, ...params }: Fields): Promise<Fields> {
    if (encrypt) throw new AunError("this client sends plaintext only");
    return this.call("send", params);
  }

  recall(params: Fields): Promise<Fields> {
    return this.call("recall", params);
  }

  async history(params: Fields): Promise<Fields> {
    const scope = "sender_aid" in params ? { cursor_scope: "peer" } : {};
    const page = await this.call<Page>("history", { ...scope, ...params });
    return { ...page, messages: messagesIn(page) };
  }

  protected async call<Result>(name: string, params: Fields): Promise<Result> {
    return this.online().connection.call(`${this.#service}.${name}`, params);
  }
}

export class GroupFacade extends Facade {
  create(params: Fields): Promise<Fields> {
    return this.call("create", params);
  }

  async addMember(params: Fields): Promise<Fields> {
    return this.call("add_member", signed(this.online().account.identity, "group.add_member", params));
  }
}
