// The local inbox. A row from the Station is only a hint: each notification is derived from its source.
import type { AccountData } from "./account_data.ts";
import { type Cursors, keyOf, type Place } from "./cursors.ts";
import { filtersRevision, isBlocked, isMuted } from "./filters.ts";
import { canonical, digestId, isSame } from "./formats.ts";
import type { Context } from "./receipts.ts";
import { notificationId } from "./rules/ids.ts";
import { ENTRY_PREFIX, isEntry, merge } from "./rules/inbox.ts";
import { ArkretError } from "./station.ts";
import type { Message } from "./timeline.ts";

export { notificationId };

const LARGEST_PAGE = 100;

export class Inbox {
  /** The source event of each row, by the id that the Station gave it. */
  readonly rows = new Map<string, string>();
  readonly #context: Context;
  readonly #cursors: Cursors;
  readonly #data: AccountData;

  constructor(context: Context, cursors: Cursors, data: AccountData) {
    this.#context = context;
    this.#cursors = cursors;
    this.#data = data;
  }

  unreadCount(place: Place): number {
    const here = this.#context.timeline.messages.filter(
      (each) => keyOf(this.#cursors.placeOf(each)) === keyOf(place),
    );
    return here.filter((message) => this.#isWorthy(message) && !this.#cursors.isRead(message)).length;
  }

  query({ state = "", cursor = "0", limit: asked = LARGEST_PAGE }) {
    const everything = [...this.rows].flatMap(([id, source]) => this.#derive(id, source) ?? []);
    const matching = everything.filter((each) => !state || each.state === state);
    const limit = Math.min(asked, LARGEST_PAGE);
    const end = Number(cursor) + limit;
    return {
      notifications: matching.slice(Number(cursor), end),
      next_cursor: end < matching.length ? String(end) : null,
      limit,
      counts: { unread: everything.filter((each) => each.state === "unread").length },
      checkpoints: {
        read_cursor: digestId("cursor", canonical([...this.#cursors.markers.values()])),
        notification_rule: filtersRevision(this.#data),
        source_event: [...this.#context.timeline.commits.keys()].at(-1) ?? null,
      },
    };
  }

  async dispose(id: string, state: string): Promise<void> {
    const { keys, clock } = this.#context;
    const key = ENTRY_PREFIX + id;
    const mine = {
      notification_id: id,
      state,
      updated_hlc: keys.nextHlc(clock()),
      origin_device_id: keys.deviceId,
    };
    if (!isEntry(key, mine)) {
      throw new ArkretError("param_invalid", "only a notification can be archived or dismissed");
    }
    await this.#data.update(key, (stored) => merge(key, stored, mine) ?? mine);
  }

  #isWorthy({ event }: Message): boolean {
    return !(
      isSame(event.actor_id, this.#context.keys.actor) ||
      isBlocked(this.#data, event.actor_id) ||
      isMuted(this.#data, event.payload.strand_id) ||
      this.#context.timeline.isRedacted(event.event_id)
    );
  }

  #kind({ event }: Message): string {
    const { keys, timeline } = this.#context;
    const { mentions = [] } = event.payload.content;
    if (mentions.some((each) => isSame(each.subject_account_id, keys.actor.account_id))) return "mention";
    return isSame(timeline.message(event.payload.reply_to_id)?.event.actor_id, keys.actor)
      ? "reply"
      : "message";
  }

  #derive(id: string, source_event_id: string) {
    const { keys, timeline } = this.#context;
    const source = timeline.message(source_event_id);
    if (!source || !this.#isWorthy(source)) return undefined;
    const { realm_id, created_at, payload } = source.event;
    const identity = { realm_id, source_event_id, notification_kind: this.#kind(source) };
    if (id !== notificationId({ ...identity, recipient_account_id: keys.actor.account_id })) return undefined;
    const entry = merge(ENTRY_PREFIX + id, this.#data.get(ENTRY_PREFIX + id));
    return {
      id,
      schema: "ak.schema.notification.v1",
      actor_id: keys.actor,
      ...identity,
      strand_id: payload.strand_id,
      track_name: payload.track_name,
      priority: "normal",
      state: entry?.state ?? (this.#cursors.isRead(source) ? "read" : "unread"),
      created_at,
      preview: { text: payload.content.body },
    };
  }
}
