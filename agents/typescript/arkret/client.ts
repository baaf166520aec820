// A small Arkret client for cursors, receipts and notifications. It is readproof's sample, for tests only.
import { AccountData, type Write } from "./account_data.ts";
import { Connection } from "./connection.ts";
import { Cursors, keyOf, type Marker, type Place } from "./cursors.ts";
import type { Clock } from "./formats.ts";
import { Inbox } from "./inbox.ts";
import { type Envelope, Indicators } from "./indicators.ts";
import type { Keys } from "./keys.ts";
import { Receipts } from "./receipts.ts";
import { Settings } from "./settings.ts";
import { Station } from "./station.ts";
import { type RealmEntry, Timeline } from "./timeline.ts";

interface Frame {
  kind: string;
  baseline?: { completed_channels: string[] };
  envelope?: Envelope;
  realms?: Record<string, RealmEntry>;
  realm_list_changes?: { removals: { realm_id: string }[] };
  to_device?: {
    deliveries: { device_message?: { kind: string; content: Marker } }[];
    acknowledgement_token?: string;
  };
  account_data?: { events: Write[] };
  notifications?: { items: { id: string; action: string; data: { source_event_id: string } }[] };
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
  readonly #connection: Connection<Frame>;

  /** `clock` gives Unix milliseconds. Nothing is sent by a timer: call `tick` as time passes. */
  constructor(url: string, keys: Keys, clock: Clock, folder: string) {
    this.keys = keys;
    this.timeline = new Timeline(keys);
    this.#station = new Station(url, keys.credentials.access_token);
    this.#data = new AccountData(this.#station, keys, clock);
    this.#connection = new Connection(this.#station, {
      takeCatchUp: (frames) => this.#takeCatchUp(frames),
      take: (frame) => this.#take(frame),
    });
    this.settings = new Settings(this.timeline, this.#data);
    this.#cursors = new Cursors(this.#station, keys, this.timeline, clock);
    const context = { station: this.#station, keys, timeline: this.timeline, settings: this.settings, clock };
    this.#receipts = new Receipts(context, folder);
    this.indicators = new Indicators(context);
    this.inbox = new Inbox(context, this.#cursors, this.#data);
  }

  connect(): Promise<void> {
    return this.#connection.open();
  }

  disconnect(): void {
    this.#connection.close();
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

  /** A catch-up is the whole state, so what it lacks is gone. */
  #takeCatchUp(frames: Frame[]): Promise<void> {
    this.timeline.commits.clear();
    this.timeline.policyRows.clear();
    this.inbox.rows.clear();
    return this.#takeDeltas(frames);
  }

  async #take(frame: Frame): Promise<void> {
    if (frame.kind === "heartbeat") for (const handler of this.onHeartbeat) await handler(frame);
    if (frame.kind === "delta") await this.#takeDeltas([frame]);
    try {
      if (frame.envelope) this.indicators.take(frame.envelope);
    } catch {
      // The Signal is malformed.
    }
  }

  /** Commits come first, since a cursor may name one that is on a later page. */
  async #takeDeltas(deltas: Frame[]): Promise<void> {
    for (const [realmId, entry] of deltas.flatMap(({ realms = {} }) => Object.entries(realms))) {
      this.timeline.take(realmId, entry);
    }
    for (const delta of deltas) this.#takeDelta(delta);
    this.indicators.withdraw();
    for (const acknowledgement_token of deltas.flatMap(
      ({ to_device }) => to_device?.acknowledgement_token ?? [],
    )) {
      // If this fails, the Station sends the messages again, which does no harm.
      await this.#station.call("device_messages.command.ack", { acknowledgement_token }).catch(() => {});
    }
  }

  /** The Station's unread counts are passed over: it cannot apply the user's rules. */
  #takeDelta(delta: Frame): void {
    for (const { realm_id } of delta.realm_list_changes?.removals ?? []) this.timeline.forget(realm_id);
    for (const { device_message } of delta.to_device?.deliveries ?? []) {
      if (device_message?.kind === "ak.read_cursor.update") this.#cursors.take(device_message.content);
    }
    for (const event of delta.account_data?.events ?? []) this.#data.take(event);
    for (const { id, action, data } of delta.notifications?.items ?? []) {
      if (action === "upsert") this.inbox.rows.set(id, data.source_event_id);
      else this.inbox.rows.delete(id);
    }
  }
}
