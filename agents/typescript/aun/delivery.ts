// Fetching and acknowledging messages. Read state never touches these cursors.
// A notice is only a reason to pull, so a lost, repeated or early one cannot reorder or repeat a message.
import type { AunError, Connection } from "./connection.ts";
import { asInteger, type Fields, type Int64 } from "./json.ts";
import type { Service } from "./read_state.ts";

const INTERNAL_ERROR = -32603;
const RETRY_MS = [20, 100, 500, 2000, 10_000];

export interface Page {
  messages: (Fields & { seq?: Int64; legacy_v1?: Fields })[];
  next_after_seq?: Int64;
  has_more?: boolean;
  cursor?: { current_seq?: Int64 };
}

interface Peer {
  sender_aid: string;
  server_ack_seq: Int64;
  initial_after_seq?: Int64;
}

/** How far one peer's or one group's messages have come. */
interface Cursor {
  service: Service;
  source: Fields;
  /** Absent until the server has said how far this device acknowledged earlier. */
  fetched?: bigint;
  acknowledged: bigint;
  /** Each source waits only for its own pulls, so that a stuck one holds up no other. */
  fetching?: Promise<void>;
}

function senderOf(message: Fields): string {
  return String(message.from_aid ?? message.sender_aid ?? message.from ?? "");
}

/** An encrypted message, which this client cannot open, has a null payload. A volatile one has no seq. */
export function messagesIn(page: Page): (Fields & { seq: Int64 })[] {
  return page.messages.flatMap((row) => {
    const payload = (row.legacy_v1 ?? row).payload ?? null;
    return row.seq ? [{ message_id: row.message_id, seq: row.seq, from: senderOf(row), payload }] : [];
  });
}

/** Tries again while the server fails, or says that its list of peers is not ready. */
async function call<Result>(connection: Connection, method: string, params: Fields): Promise<Result> {
  for (const delay of RETRY_MS) {
    try {
      const result = await connection.call<Result & Fields>(method, params);
      if (result.catalog_ready !== false) return result;
    } catch (error) {
      if ((error as AunError).code !== INTERNAL_ERROR) throw error;
    }
    await connection.pause(delay);
  }
  return connection.call(method, params);
}

/** What fails here is taken up by the next notice or the next connection. */
export class Delivery {
  readonly #emit: (event: string, data: object) => void;
  readonly #drain: () => Promise<void>;
  readonly #peers = new Map<string, Cursor>();
  readonly #groups = new Map<string, Cursor>();
  readonly #recalled = new Set<string>();

  constructor(emit: (event: string, data: object) => void, drain: () => Promise<void>) {
    this.#emit = emit;
    this.#drain = drain;
  }

  /** An unread hint may name no sender, and a new sender has no cursor yet. */
  onPeerNotice(connection: Connection, notice: Fields): void {
    const cursor = this.#peers.get(senderOf(notice));
    if (cursor) this.#fetch(connection, cursor);
    else void this.fetchFromPeers(connection);
  }

  async fetchFromPeers(connection: Connection): Promise<void> {
    const listing = call<{ peers: Peer[] }>(connection, "message.peers", { filter: "pending" });
    for (const peer of (await listing.catch(() => null))?.peers ?? []) {
      const start = BigInt(peer.initial_after_seq ?? peer.server_ack_seq);
      const source = { cursor_scope: "peer", sender_aid: peer.sender_aid };
      const first: Cursor = { service: "message", source, fetched: start, acknowledged: start };
      const cursor = this.#peers.get(peer.sender_aid) ?? first;
      this.#peers.set(peer.sender_aid, cursor);
      this.#fetch(connection, cursor);
    }
  }

  async fetchFromGroups(connection: Connection): Promise<void> {
    const listing = call<{ items: Fields[] }>(connection, "group.list_my", { size: 200 });
    for (const group of (await listing.catch(() => null))?.items ?? [])
      this.fetchFromGroup(connection, group);
  }

  fetchFromGroup(connection: Connection, group: Fields): void {
    const group_id = String(group.group_aid || group.group_id);
    const cursor = this.#groups.get(group_id) ?? { service: "group", source: { group_id }, acknowledged: 0n };
    this.#groups.set(group_id, cursor);
    this.#fetch(connection, cursor);
  }

  #fetch(connection: Connection, cursor: Cursor): void {
    const fetchPages = async () => {
      while (await this.#fetchPage(connection, cursor));
    };
    cursor.fetching = Promise.resolve(cursor.fetching)
      .then(fetchPages)
      .catch(() => {});
  }

  /** A recall leaves two tombstones, of which the application hears once. */
  #announce({ service, source }: Cursor, message: Fields): void {
    const origin = service === "group" ? source : {};
    const payload = message.payload as Fields | null;
    if (payload?.type !== (service === "group" ? "group.message_recalled" : "message.recalled")) {
      this.#emit(service === "group" ? "group.message_created" : "message.received", {
        ...message,
        ...origin,
      });
      return;
    }
    const key = JSON.stringify([source, payload.message_ids]);
    if (!this.#recalled.has(key)) this.#emit(String(payload.type), { ...payload, ...origin });
    this.#recalled.add(key);
  }

  /** Returns whether another page may follow. */
  async #fetchPage(connection: Connection, cursor: Cursor): Promise<boolean> {
    const { service, source, fetched: after = 0n } = cursor;
    const page = await call<Page>(connection, `${service}.v2.pull`, {
      ...source,
      after_seq: asInteger(after),
    });
    if (cursor.fetched === undefined) {
      cursor.fetched = cursor.acknowledged = BigInt(page.cursor?.current_seq ?? 0);
    }
    for (const message of messagesIn(page)) {
      if (BigInt(message.seq) <= cursor.fetched) continue;
      cursor.fetched = BigInt(message.seq);
      this.#announce(cursor, message);
    }
    const scanned = BigInt(page.next_after_seq ?? 0);
    if (scanned > cursor.fetched) cursor.fetched = scanned;
    if (cursor.fetched > cursor.acknowledged) {
      await this.#drain(); // A message that no handler has seen must stay on the server.
      await call(connection, `${service}.v2.ack`, { ...source, up_to_seq: asInteger(cursor.fetched) });
      cursor.acknowledged = cursor.fetched;
    }
    // A group's page need not have `has_more`. Then only an empty one ends the backlog.
    return cursor.fetched > after && page.has_more !== false;
  }
}
