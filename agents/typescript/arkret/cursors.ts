// The private read cursors: merging them, and writing this device's advances.
import { isDeepStrictEqual } from "node:util";
import { type ActorId, type Clock, canonical, type ReadScope, streamOf } from "./formats.ts";
import type { Keys } from "./keys.ts";
import { Outbox } from "./outbox.ts";
import { beats, type Position } from "./rules/cursor_merge.ts";
import { isHlc } from "./rules/hlc.ts";
import type { Station } from "./station.ts";
import { type Commit, lead, type Message, type Timeline } from "./timeline.ts";

export interface Place {
  realm_id: string;
  read_scope: ReadScope;
}

export interface Marker extends Place {
  device_id: string;
  position: { event_id: string; hlc: string };
}

export const keyOf = ({ realm_id, read_scope }: Place) => canonical([realm_id, read_scope]);

export class Cursors {
  readonly outbox: Outbox;
  readonly markers = new Map<string, Marker>();
  /** Unread counts start here, so that a cursor whose target is missing does not bring them back. */
  readonly #lastLocated = new Map<string, Commit>();
  readonly #station: Station;
  readonly #keys: Keys;
  readonly #timeline: Timeline;
  readonly #clock: Clock;

  constructor(station: Station, keys: Keys, timeline: Timeline, clock: Clock) {
    this.outbox = new Outbox(clock);
    this.#station = station;
    this.#keys = keys;
    this.#timeline = timeline;
    this.#clock = clock;
  }

  placeOf(message: Message): Place {
    return {
      realm_id: message.event.realm_id,
      read_scope: this.#timeline.readScope(message, "container_ref"),
    };
  }

  /** An update that is malformed, or another actor's, is passed over. */
  take(update?: Marker & { actor_id?: ActorId }): void {
    if (!update || !isHlc(update.position?.hlc) || !isDeepStrictEqual(update.actor_id, this.#keys.actor))
      return;
    const names = [update.device_id, update.realm_id, update.read_scope?.kind, update.position.event_id];
    if (names.every((name) => typeof name === "string")) this.merge(update);
  }

  merge(marker: Marker): void {
    const standing = this.markers.get(keyOf(marker));
    if (standing && !this.#beats(marker, standing)) return;
    this.markers.set(keyOf(marker), marker);
    const target = this.#locate(marker);
    if (target) this.#lastLocated.set(keyOf(marker), target);
  }

  isRead(message: Message): boolean {
    const key = keyOf(this.placeOf(message));
    const reached = this.#locate(this.markers.get(key)) ?? this.#lastLocated.get(key);
    return reached !== undefined && (lead(reached, message) ?? -1) >= 0;
  }

  target(marker: Marker): string {
    if (!this.#locate(marker)?.event) return "target_missing";
    return this.#timeline.isRedacted(marker.position.event_id) ? "redacted" : "visible";
  }

  /** The event is signed now, so that a retry sends the same bytes. */
  advance(message: Message): void {
    const { realm_id, event_id } = message.event;
    const payload = {
      schema: "ak.schema.read_cursor.v1",
      actor_id: this.#keys.actor,
      device_id: this.#keys.deviceId,
      ...this.placeOf(message),
      position: { event_id, hlc: this.#keys.nextHlc(this.#clock()) },
    };
    const event = this.#keys.signedEvent("ak.read_cursor.advance", realm_id, payload, this.#clock());
    this.merge(payload);
    this.outbox.put(keyOf(payload), async () => {
      this.merge(await this.#station.call("read_cursor.command.advance", { advance_event: { event } }));
    });
  }

  #locate(marker?: Marker): Commit | undefined {
    return marker && this.#timeline.commits.get(marker.position.event_id);
  }

  #beats(marker: Marker, standing: Marker): boolean {
    const [next, last] = [this.#locate(marker), this.#locate(standing)];
    if (last && !next) return true; // The Station had the coordinates that this device lacks.
    return beats(this.#position(marker), this.#position(standing));
  }

  #position(marker: Marker): Position {
    const target = this.#locate(marker);
    return {
      stream: target ? streamOf(target.stream_ref) : "",
      stream_position: BigInt(target?.stream_position ?? 0),
      hlc: marker.position.hlc,
      device_id: marker.device_id,
    };
  }
}
