// Fetching and acknowledging messages. Read state never touches these cursors.
// A notice is only a reason to pull, so a lost, repeated or early one cannot reorder or repeat a message.

const INTERNAL_ERROR = -32603;
const RETRY_MS = [20, 100, 500, 2000, 10_000];

const senderOf = (message) => message.from_aid ?? message.sender_aid ?? message.from;

/** An encrypted message, which this client cannot open, has a null payload. A volatile one has no seq. */
export const messagesIn = (page) =>
  page.messages
    .filter((row) => row.seq)
    .map((row) => ({
      message_id: row.message_id,
      seq: row.seq,
      from: senderOf(row),
      payload: (row.legacy_v1 ?? row).payload ?? null,
    }));

/** Tries again while the server fails, or says that its list of peers is not ready. */
async function call(connection, method, params) {
  for (const delay of RETRY_MS) {
    try {
      const result = await connection.call(method, params);
      if (result.catalog_ready !== false) return result;
    } catch (error) {
      if (error.code !== INTERNAL_ERROR) throw error;
    }
    await connection.pause(delay);
  }
  return connection.call(method, params);
}

/** What fails here is taken up by the next notice or the next connection. */
export class Inbox {
  #emit;
  #drain;
  /** A cursor has no `fetched` until the server has said how far this device acknowledged earlier. */
  #peers = new Map();
  #groups = new Map();
  #recalled = new Set();

  constructor(emit, drain) {
    this.#emit = emit;
    this.#drain = drain;
  }

  /** An unread hint may name no sender, and a new sender has no cursor yet. */
  onPeerNotice(connection, notice) {
    const cursor = this.#peers.get(senderOf(notice));
    if (cursor) this.#fetch(connection, cursor);
    else this.fetchFromPeers(connection);
  }

  async fetchFromPeers(connection) {
    const pending = await call(connection, "message.peers", { filter: "pending" }).catch(() => null);
    for (const { sender_aid, initial_after_seq, server_ack_seq } of pending?.peers ?? []) {
      if (!this.#peers.has(sender_aid)) {
        const start = BigInt(initial_after_seq ?? server_ack_seq);
        const source = { cursor_scope: "peer", sender_aid };
        this.#peers.set(sender_aid, { service: "message", source, fetched: start, acknowledged: start });
      }
      this.#fetch(connection, this.#peers.get(sender_aid));
    }
  }

  async fetchFromGroups(connection) {
    const mine = await call(connection, "group.list_my", { size: 200 }).catch(() => null);
    for (const group of mine?.items ?? []) this.fetchFromGroup(connection, group);
  }

  fetchFromGroup(connection, group) {
    const group_id = group.group_aid || group.group_id;
    if (!this.#groups.has(group_id)) this.#groups.set(group_id, { service: "group", source: { group_id } });
    this.#fetch(connection, this.#groups.get(group_id));
  }

  /** Each source waits only for its own pulls, so that a stuck one holds up no other. */
  #fetch(connection, cursor) {
    const fetchPages = async () => {
      while (await this.#fetchPage(connection, cursor));
    };
    cursor.turn = Promise.resolve(cursor.turn)
      .then(fetchPages)
      .catch(() => {});
  }

  /** A recall leaves two tombstones, of which the application hears once. */
  #announce({ service, source }, message) {
    const origin = service === "group" ? source : {};
    const payload = message.payload;
    if (payload?.type !== (service === "group" ? "group.message_recalled" : "message.recalled")) {
      this.#emit(service === "group" ? "group.message_created" : "message.received", {
        ...message,
        ...origin,
      });
      return;
    }
    const key = JSON.stringify([source, payload.message_ids]);
    if (!this.#recalled.has(key)) this.#emit(payload.type, { ...payload, ...origin });
    this.#recalled.add(key);
  }

  /** Returns whether another page may follow. */
  async #fetchPage(connection, cursor) {
    const { service, source, fetched: after = 0n } = cursor;
    const page = await call(connection, `${service}.v2.pull`, { ...source, after_seq: JSON.rawJSON(after) });
    cursor.acknowledged ??= BigInt(page.cursor?.current_seq ?? 0);
    cursor.fetched ??= cursor.acknowledged;
    for (const message of messagesIn(page)) {
      if (BigInt(message.seq) <= cursor.fetched) continue;
      cursor.fetched = BigInt(message.seq);
      this.#announce(cursor, message);
    }
    const scanned = BigInt(page.next_after_seq ?? 0);
    if (scanned > cursor.fetched) cursor.fetched = scanned;
    if (cursor.fetched > cursor.acknowledged) {
      await this.#drain(); // A message that no handler has seen must stay on the server.
      await call(connection, `${service}.v2.ack`, { ...source, up_to_seq: JSON.rawJSON(cursor.fetched) });
      cursor.acknowledged = cursor.fetched;
    }
    // A group's page need not have `has_more`. Then only an empty one ends the backlog.
    return cursor.fetched > after && page.has_more !== false;
  }
}
