// What one identity remembers: the furthest shared position of each key, and the queries to rerun.

const KEY_FIELDS = { message: ["topic_key"], group: ["group_id", "topic_key"] };

const pickKey = (service, state) =>
  Object.fromEntries(KEY_FIELDS[service].map((name) => [name, state[name]]));

const isText = (value) => typeof value === "string" && value !== "";

/** Only an order beyond 2^53-1 arrives as text. */
const isOrder = (value) => (isText(value) ? /^\d{16,19}$/.test(value) : Number.isSafeInteger(value));

/** By code point: `>` compares UTF-16 units, which puts U+10000 before U+E000. */
function isGreaterId(id, other) {
  const [points, otherPoints] = [id, other].map((text) =>
    Array.from(text, (letter) => letter.codePointAt(0)),
  );
  const at = points.findIndex((point, index) => point !== otherPoints[index]);
  return at >= 0 && points[at] > (otherPoints[at] ?? -1);
}

function isAhead(state, known) {
  const [order, knownOrder] = [BigInt(state.last_read_order), BigInt(known.last_read_order)];
  if (order !== knownOrder) return order > knownOrder;
  return order !== 0n && isGreaterId(state.last_read_message_id, known.last_read_message_id);
}

const isLevel = (state, known) =>
  state.last_read_order === known.last_read_order &&
  state.last_read_message_id === known.last_read_message_id;

export class Positions {
  #owner;
  #states = new Map();
  #queries = new Set();

  constructor(owner) {
    this.#owner = owner;
  }

  /** Each as [service, filters]. */
  get queries() {
    return Array.from(this.#queries, (query) => JSON.parse(query));
  }

  /** The furthest state known for the key of `state`. */
  furthest(service, state) {
    return this.#states.get(JSON.stringify(pickKey(service, state)));
  }

  /** A receipt describes this device, not the shared position, so only the input matters. */
  reported(service, { states, ...item }) {
    for (const each of states ?? [item]) this.#queries.add(JSON.stringify([service, pickKey(service, each)]));
  }

  queried(service, filters, { states }) {
    this.#queries.add(JSON.stringify([service, filters]));
    for (const state of states) {
      const known = this.furthest(service, state);
      if (!known || isLevel(state, known) || isAhead(state, known)) this.#remember(service, state);
    }
  }

  /** Returns whether the application should hear of the event. */
  heard(service, event) {
    const isValid =
      event.owner_aid === this.#owner &&
      event.scope === (service === "group" ? "group" : "p2p") &&
      [...KEY_FIELDS[service], "last_read_message_id"].every((name) => isText(event[name])) &&
      isOrder(event.last_read_order);
    if (!isValid) return false;
    this.reported(service, pickKey(service, event));
    const known = this.furthest(service, event);
    const isNews = !known || isAhead(event, known);
    if (isNews) this.#remember(service, event);
    return isNews;
  }

  #remember(service, state) {
    this.#states.set(JSON.stringify(pickKey(service, state)), structuredClone(state));
  }
}

/** Reruns the queries, and returns what `read_state_sync` says of them. */
export async function catchUp(positions, call) {
  const errors = [];
  const answers = await Promise.all(
    positions.queries.map(async ([service, params]) => {
      const method = `${service}.read_state`;
      try {
        const result = await call(method, params);
        positions.queried(service, params, result);
        return result.states.map((state) => [service, state]);
      } catch (error) {
        errors.push({ method, params, error: error.message });
        return [];
      }
    }),
  );
  // The states are read last, because an event may have overtaken an answer during the round.
  const states = new Set(answers.flat().map(([service, state]) => positions.furthest(service, state)));
  return { states: [...states], errors };
}
