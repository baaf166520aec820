// The shared events that this device holds, and where each is committed.
import { type ActorId, type Event, type ReadScope, retyped, type ScopeRef, streamOf } from "./formats.ts";
import type { Keys } from "./keys.ts";
import { isSame } from "./rules/encoding.ts";
import { SELECTOR_KIND } from "./rules/scope_policy.ts";

export interface Commit {
  commit_id: string;
  stream_ref: ScopeRef;
  stream_position: number;
  event_ref: string;
  /** The Station may withhold it. */
  event?: Event;
}

export type Committed<Payload> = Commit & { event: Event<Payload> };

export type Message = Committed<{
  strand_id: string;
  track_name: string;
  content: { body: string; mentions?: { subject_account_id?: ActorId["account_id"] }[] };
  reply_to_id?: string;
}>;

interface CurrentRow {
  selector: object;
  source_stream_ref: ScopeRef;
  revision: { stream_position: number };
  value: unknown;
}

export interface RealmEntry {
  baseline?: { complete: boolean; coverage: { stream_heads: { stream_ref: ScopeRef }[] } };
  current?: { entries: CurrentRow[] };
  committed_events?: { commit: Commit; event?: Event }[];
  streams?: { stream_ref: ScopeRef; next_position: number }[];
  streams_limited?: boolean;
}

/** How far `one` is ahead of `other`; undefined across streams, which have no order between them. */
export function lead(one: Commit, other: Commit): number | undefined {
  const isComparable = streamOf(one.stream_ref) === streamOf(other.stream_ref);
  return isComparable ? one.stream_position - other.stream_position : undefined;
}

export class Timeline {
  /** By event id, in order of arrival. One whose event does not verify is left out. */
  readonly commits = new Map<string, Commit>();
  /** The `current` row of each stream that a complete baseline has covered, if it has one. */
  readonly policyRows = new Map<string, CurrentRow | undefined>();
  /** How many commits each stream is known to have. */
  readonly #lengths = new Map<string, number>();
  readonly #redacted = new Set<string>();
  readonly #keys: Keys;

  constructor(keys: Keys) {
    this.#keys = keys;
  }

  take(realmId: string, { committed_events = [], streams, streams_limited, ...state }: RealmEntry): void {
    this.#takeCurrent(state);
    for (const { commit, event } of committed_events) {
      this.#extend(commit.stream_ref, commit.stream_position + 1);
      if (event && (event.event_id !== commit.event_ref || !this.#keys.isEventAuthentic(event))) continue;
      this.commits.set(commit.event_ref, { ...commit, event });
      if (event?.kind === "ak.message.redact") {
        this.#redacted.add(retyped((event.payload as { message_id: string }).message_id, "event"));
      }
    }
    for (const { stream_ref, next_position } of streams ?? []) this.#extend(stream_ref, next_position);
    if (streams && !streams_limited)
      this.forget(
        realmId,
        streams.map(({ stream_ref }) => streamOf(stream_ref)),
      );
  }

  forget(realmId: string, keptStreams: string[] = []): void {
    for (const [id, { stream_ref }] of this.commits) {
      if (stream_ref.realm_id === realmId && !keptStreams.includes(streamOf(stream_ref)))
        this.commits.delete(id);
    }
  }

  ofStream(stream: string): Commit[] {
    return [...this.commits.values()].filter(({ stream_ref }) => streamOf(stream_ref) === stream);
  }

  /** Whether the device has verified every commit up to the stream's head. */
  isWhole(stream: string): boolean {
    return (
      new Set(this.ofStream(stream).map((each) => each.stream_position)).size === this.#lengths.get(stream)
    );
  }

  get messages(): Message[] {
    return [...this.commits.keys()].flatMap((id) => this.message(id) ?? []);
  }

  /** By its event id or its message id, which share a token. */
  message(id = ""): Message | undefined {
    const commit = this.commits.get(retyped(id, "event"));
    return commit?.event?.kind === "ak.message.create" ? (commit as Message) : undefined;
  }

  isRedacted(eventId: string): boolean {
    return this.#redacted.has(eventId);
  }

  /** A Strand's effective scope: its Circle, or else its Realm. */
  scopeOf(strandId: string): ScopeRef {
    const created = this.commits.get(retyped(strandId, "event"));
    if (!created) throw new Error(`no such Strand: ${strandId}`);
    return created.stream_ref;
  }

  /** The thread or the track that a message is on. */
  readScope(message: Message, ref: "container_ref" | "object_ref"): ReadScope {
    const { strand_id, track_name, reply_to_id } = message.event.payload;
    if (!reply_to_id) return { kind: "strand", [ref]: strand_id, track_name };
    const parent = this.message(reply_to_id);
    return parent?.event.payload.reply_to_id
      ? this.readScope(parent, ref)
      : { kind: "thread", [ref]: reply_to_id };
  }

  #takeCurrent({ baseline, current }: RealmEntry): void {
    for (const { stream_ref } of baseline?.complete ? baseline.coverage.stream_heads : []) {
      this.policyRows.set(streamOf(stream_ref), this.policyRows.get(streamOf(stream_ref)));
    }
    for (const row of current?.entries ?? []) {
      const stream = streamOf(row.source_stream_ref);
      const isPolicy = isSame(row.selector, { kind: SELECTOR_KIND, scope_ref: row.source_stream_ref });
      const isNew =
        row.revision.stream_position >= (this.policyRows.get(stream)?.revision.stream_position ?? 0);
      if (isPolicy && isNew && this.policyRows.has(stream)) this.policyRows.set(stream, row);
    }
  }

  #extend(scope: ScopeRef, length: number): void {
    this.#lengths.set(streamOf(scope), Math.max(this.#lengths.get(streamOf(scope)) ?? 0, length));
  }
}
