// What one identity remembers: the furthest shared position of each key, and the queries to rerun.
import { type Fields, type Int64, isInt64 } from "./json.ts";

export type Service = "message" | "group";

export interface State {
  group_id?: string;
  topic_key: string;
  last_read_message_id: string;
  last_read_order: Int64;
}

const SCOPES = { message: "p2p", group: "group" };

function filtersOf(service: Service, { group_id, topic_key }: Partial<State>): Fields {
  return service === "group" ? { group_id, topic_key } : { topic_key };
}

function keyOf(service: Service, state: State): string {
  return JSON.stringify(filtersOf(service, state));
}

/** Negative if `state` is behind `known`. `<` on strings would compare UTF-16 units, not code points. */
function compare(state: State, known: State): number {
  const lead = BigInt(state.last_read_order) - BigInt(known.last_read_order);
  if (lead !== 0n) return Number(lead);
  const [id, knownId] = [state, known].map((each) => new TextEncoder().encode(each.last_read_message_id));
  const byId = Buffer.compare(id, knownId);
  const isUnknown = state.last_read_order === 0;
  return isUnknown && byId !== 0 ? -1 : byId;
}

export class ReadState {
  readonly states = new Map<string, State>();
  readonly queries = new Map<string, { service: Service; filters: Fields }>();
  readonly #owner: string;

  constructor(owner: string) {
    this.#owner = owner;
  }

  /** A receipt describes this device, not the shared position, so only the input matters. */
  noteReport(service: Service, params: Fields): void {
    for (const item of (params.states ?? [params]) as State[])
      this.#register(service, filtersOf(service, item));
  }

  /** Returns the keys of the result. */
  noteQuery(service: Service, filters: Fields, states: State[]): string[] {
    this.#register(service, filters);
    return states.map((state) => {
      const key = keyOf(service, state);
      const known = this.states.get(key);
      if (!known || compare(state, known) >= 0) this.states.set(key, { ...state });
      return key;
    });
  }

  /** Returns whether the application should hear of the event. */
  noteEvent(service: Service, event: Fields): boolean {
    if (!this.#isValid(service, event)) return false;
    this.#register(service, filtersOf(service, event));
    const known = this.states.get(keyOf(service, event));
    if (known && compare(event, known) <= 0) return false;
    this.states.set(keyOf(service, event), event);
    return true;
  }

  #isValid(service: Service, event: Fields): event is Fields & State {
    const names = [...Object.values(filtersOf(service, event)), event.last_read_message_id];
    return (
      event.owner_aid === this.#owner &&
      event.scope === SCOPES[service] &&
      names.every((name) => typeof name === "string" && name !== "") &&
      isInt64(event.last_read_order)
    );
  }

  #register(service: Service, filters: Fields): void {
    this.queries.set(JSON.stringify([service, filters]), { service, filters: { ...filters } });
  }
}
