// A small Arkret client for cursors, receipts and notifications. It is readproof's sample, for tests only.
import { AccountData, type Entry } from "./account_data.ts";
import { Cursors, keyOf, type Marker, type Place } from "./cursors.ts";
import type { Clock } from "./formats.ts";
import { Inbox, type Rules } from "./inbox.ts";
import { type Envelope, Indicators } from "./indicators.ts";
import type { Keys } from "./keys.ts";
import { Receipts } from "./receipts.ts";
import { Settings } from "./settings.ts";
import { Station } from "./station.ts";
import { type Commit, Timeline } from "./timeline.ts";

interface Frame {
  kind: string;
  envelope?: Envelope;
  realms?: Record<string, { commits?: Commit[]; left?: boolean }>;
  to_device?: { messages: { kind: string; content: Marker }[] };
  account_data?: { events: Entry[] };
  notifications?: { items: { id: string; action: string; data: { source_event_id: string } }[] };
  notification_rules?: Rules;
}

export class Client {
  readonly keys: Keys;
  readonly timeline: Timeline;
  readonly settings: Settings;
  readonly indicators: Indicators;
  readonly inbox: Inbox;
  readonly onHeartbeat = new Set<(frame: object) => Promise<void>>();
  readonly #station: Station;
  readonly #data: AccountData;
  readonly #cursors: Cursors;
  readonly #receipts: Receipts;
  #session = new AbortController();

  /** `clock` gives Unix milliseconds. The client keeps no timer: call `tick` as time passes. */
  constructor(url: string, keys: Keys, clock: Clock) {
    this.keys = keys;
    this.timeline = new Timeline(keys);
    this.#station = new Station(url, keys.credentials.access_token);
    this.#data = new AccountData(this.#station, keys.credentials.account_data_secret);
    this.settings = new Settings(this.timeline, this.#data);
    this.#cursors = new Cursors(this.#station, keys, this.timeline, clock);
    const context = { station: this.#station, keys, timeline: this.timeline, settings: this.settings, clock };
    this.#receipts = new Receipts(context);
    this.indicators = new Indicators(context);
    this.inbox = new Inbox(context, this.#cursors, this.#data);
  }

  /** Resolves once it has caught up. A catch-up is the whole state, so what it lacks is gone. */
  async connect(): Promise<void> {
    this.#session = new AbortController();
    this.timeline.commits.clear();
    this.inbox.rows.clear();
    const caughtUp = Promise.withResolvers<void>();
    const take = async (frame: Frame) =>
      frame.kind === "catchup_complete" ? caughtUp.resolve() : this.#take(frame);
    const { ended } = await this.#station.subscribe("account.stream.subscribe", this.#session.signal, take);
    await Promise.race([caughtUp.promise, ended]);
    await this.#station.subscribe("signal.stream.subscribe", this.#session.signal, take);
  }

  disconnect(): void {
    this.#session.abort();
  }

  /** Returns the policy, for the application to show. */
  enter(strandId: string) {
    const policy = this.settings.policy(this.timeline.scopeOf(strandId));
    const head = this.timeline.messages.findLast(
      (each) => this.timeline.readScope(each, "object_ref").object_ref === strandId,
    );
    if (head && policy.disclosure === "required") this.#receipts.queue(head);
    return policy;
  }

  /** The user has scrolled to a message. */
  view(eventId: string): void {
    const message = this.timeline.message(eventId);
    if (!message) throw new Error(`no such message: ${eventId}`);
    if (this.#cursors.isRead(message)) return;
    this.#cursors.advance(message);
    this.#receipts.queue(message);
  }

  async markRead(eventId: string): Promise<void> {
    this.view(eventId);
    await this.flush();
  }

  async flush(): Promise<void> {
    await Promise.all([this.#cursors.outbox.flush(), this.#receipts.outbox.flush()]);
  }

  async tick(): Promise<void> {
    await Promise.all([this.#cursors.outbox.tick(), this.#receipts.outbox.tick()]);
  }

  readState(place: Place) {
    const marker = this.#cursors.markers.get(keyOf(place));
    const target = marker ? this.#cursors.target(marker) : null;
    return { event_id: marker?.position.event_id ?? null, target, unread: this.inbox.unreadCount(place) };
  }

  /** The Station's unread counts are passed over: they may lag, and the client can derive its own. */
  async #take(frame: Frame): Promise<void> {
    if (frame.kind === "heartbeat") for (const handler of this.onHeartbeat) await handler(frame);
    if (frame.envelope) await this.indicators.take(frame.envelope);
    for (const [realmId, { commits = [], left }] of Object.entries(frame.realms ?? {})) {
      for (const commit of commits) this.timeline.take(commit);
      if (left) this.timeline.forget(realmId);
    }
    for (const { kind, content } of frame.to_device?.messages ?? []) {
      if (kind === "ak.read_cursor.update") this.#cursors.merge(content);
    }
    for (const entry of frame.account_data?.events ?? []) await this.#data.take(entry);
    for (const { id, action, data } of frame.notifications?.items ?? []) {
      if (action === "upsert") this.inbox.rows.set(id, data.source_event_id);
      else this.inbox.rows.delete(id);
    }
    this.inbox.rules = frame.notification_rules ?? this.inbox.rules;
  }
}
