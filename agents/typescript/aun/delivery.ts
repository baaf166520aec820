// Fetching and acknowledging messages. Read state never touches these cursors.
import type { Connection } from "./connection.ts";
import { asInteger, type Int64 } from "./json.ts";
import type { Service } from "./read_state.ts";

export interface Page {
  messages: { message_id: string; seq: Int64; from_aid: string; legacy_v1?: { payload: unknown } }[];
  next_after_seq: Int64;
  has_more: boolean;
}

/** An encrypted message, which this client cannot open, has a null payload. */
export function messagesIn(page: Page): object[] {
  return page.messages.map(({ message_id, seq, from_aid, legacy_v1 }) => {
    return { message_id, seq, from: from_aid, payload: legacy_v1?.payload ?? null };
  });
}

export class Delivery {
  readonly #emit: (event: string, data: object) => void;
  readonly #cursors = new Map<string, Int64>();
  #fetching = Promise.resolve();

  constructor(emit: (event: string, data: object) => void) {
    this.#emit = emit;
  }

  async fetchBacklog(connection: Connection): Promise<void> {
    const pending = connection.call<{ peers: { sender_aid: string }[] }>("message.peers", {
      filter: "pending",
    });
    const { peers } = await pending.catch(() => ({ peers: [] }));
    for (const peer of peers) this.fetch(connection, "message", peer.sender_aid);
  }

  /** One at a time. What a lost connection cuts short, the next one takes up. */
  fetch(connection: Connection, service: Service, name: string): void {
    this.#fetching = this.#fetching.then(() => this.#fetch(connection, service, name)).catch(() => {});
  }

  async #fetch(connection: Connection, service: Service, name: string): Promise<void> {
    const source = service === "group" ? { group_id: name } : { cursor_scope: "peer", sender_aid: name };
    let page: Page;
    do {
      const after_seq = asInteger(this.#cursors.get(name) ?? 0);
      page = await connection.call<Page>(`${service}.v2.pull`, { ...source, after_seq });
      this.#cursors.set(name, page.next_after_seq);
      for (const message of messagesIn(page)) {
        if (service === "group") this.#emit("group.message_created", { ...message, ...source });
        else this.#emit("message.received", message);
      }
      if (page.messages.length > 0) {
        await connection.call(`${service}.v2.ack`, { ...source, up_to_seq: asInteger(page.next_after_seq) });
      }
    } while (page.has_more);
  }
}
