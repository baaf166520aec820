// All that belongs to one identity. A change of identity retires it, so nothing of it reaches the next.
import type { Connection } from "./connection.ts";
import { Delivery } from "./delivery.ts";
import type { Dispatcher } from "./events.ts";
import type { Fields } from "./json.ts";
import { type Identity, Tokens } from "./login.ts";
import { ReadState, type Service, type State } from "./read_state.ts";
import type { Trust } from "./trust.ts";

export class Account {
  readonly identity: Identity;
  readonly memory: ReadState;
  readonly delivery = new Delivery(
    (event, data) => this.#emit(event, data),
    () => this.#events.drain(),
  );
  readonly tokens: Tokens;
  readonly #events: Dispatcher;
  readonly #retirement = new AbortController();

  constructor(identity: Identity, events: Dispatcher, trust: Trust) {
    this.tokens = new Tokens(identity, trust);
    this.identity = identity;
    this.memory = new ReadState(identity.aid);
    this.#events = events;
  }

  retire(): void {
    this.#retirement.abort();
  }

  hear(service: Service, event: Fields): void {
    if (this.memory.noteEvent(service, event)) this.#emit(`${service}.read_changed`, event);
  }

  /** Reruns the registered queries. A round that loses its connection is left to the next one. */
  async catchUp(connection: Connection): Promise<void> {
    const keys = new Set<string>();
    const errors = [];
    for (const { service, filters } of [...this.memory.queries.values()]) {
      const method = `${service}.read_state`;
      try {
        const { states } = await connection.call<{ states: State[] }>(method, filters);
        for (const key of this.memory.noteQuery(service, filters, states)) keys.add(key);
      } catch (error) {
        if (!connection.isOpen) return;
        errors.push({ method, params: filters, error: String(error) });
      }
    }
    // The states are read last, because an event may have overtaken an answer during the round.
    const states = [...keys].map((key) => this.memory.states.get(key));
    this.#emit("read_state_sync", { owner_aid: this.identity.aid, states, errors });
  }

  #emit(event: string, data: object): void {
    this.#events.emit(event, data, this.#retirement.signal);
  }
}
