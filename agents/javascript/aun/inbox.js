// Fetching and acknowledging messages. Read state never touches these cursors.

/** An encrypted message, which this client cannot open, has a null payload. */
export const toMessage = (row) => ({
  message_id: row.message_id,
  seq: row.seq,
  from: row.from_aid,
  payload: row.legacy_v1?.payload ?? null,
});

export class Inbox {
  #emit;
  #cursors = new Map();
  #turn = Promise.resolve();

  constructor(emit) {
    this.#emit = emit;
  }

  async fetchBacklog(call) {
    const pending = await call("message.peers", { filter: "pending" }).catch(() => null);
    for (const { sender_aid } of pending?.peers ?? []) this.fetchFromPeer(call, sender_aid);
  }

  fetchFromPeer(call, sender_aid) {
    const source = { cursor_scope: "peer", sender_aid };
    this.#inTurn(call, "message", source, (message) => this.#emit("message.received", message));
  }

  fetchFromGroup(call, group_id) {
    this.#inTurn(call, "group", { group_id }, (message) => {
      this.#emit("group.message_created", { ...message, group_id });
    });
  }

  /** What a lost connection cuts short, the next one takes up. */
  #inTurn(call, service, source, deliver) {
    const name = JSON.stringify(source);
    const cursor = () => JSON.rawJSON(`${this.#cursors.get(name) ?? 0}`);
    const fetchPages = async () => {
      const page = await call(`${service}.v2.pull`, { ...source, after_seq: cursor() });
      this.#cursors.set(name, page.next_after_seq);
      for (const row of page.messages) deliver(toMessage(row));
      if (page.messages.length) await call(`${service}.v2.ack`, { ...source, up_to_seq: cursor() });
      if (page.has_more) await fetchPages();
    };
    this.#turn = this.#turn.then(fetchPages).catch(() => {});
  }
}
