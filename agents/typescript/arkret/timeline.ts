// The shared events that this device holds, and where each is committed.
import {
  type ActorId,
  canonical,
  digestId,
  type Proof,
  type ReadScope,
  type ScopeRef,
  streamOf,
} from "./formats.ts";
import type { Keys } from "./keys.ts";

export interface Commit<Payload = unknown> {
  commit_id: string;
  stream_position: number;
  event: {
    event_id: string;
    kind: string;
    realm_id: string;
    scope_ref: ScopeRef;
    actor_id: ActorId;
    created_at: string;
    payload: Payload;
    producer_proof: Proof;
  };
}

export type Message = Commit<{
  strand_id: string;
  track_name: string;
  text: string;
  mentions: string[];
  replies_to?: string;
}>;

/** How far `one` is ahead of `other`; undefined across streams, which have no order between them. */
export function lead(one: Commit, other: Commit): number | undefined {
  const isComparable = streamOf(one.event.scope_ref) === streamOf(other.event.scope_ref);
  return isComparable ? one.stream_position - other.stream_position : undefined;
}

export class Timeline {
  /** By event id, in order of arrival. */
  readonly commits = new Map<string, Commit>();
  readonly #keys: Keys;

  constructor(keys: Keys) {
    this.#keys = keys;
  }

  take(commit: Commit): void {
    const { event_id, producer_proof, ...signed } = commit.event;
    const content = canonical(signed);
    if (
      event_id === digestId("event", content) &&
      this.#keys.isProved(content, producer_proof, signed.actor_id)
    ) {
      this.commits.set(event_id, commit);
    }
  }

  forget(realmId: string): void {
    for (const [id, { event }] of this.commits) if (event.realm_id === realmId) this.commits.delete(id);
  }

  ofKind<Payload>(kind: string): Commit<Payload>[] {
    return [...this.commits.values()].filter(({ event }) => event.kind === kind) as Commit<Payload>[];
  }

  get messages(): Message[] {
    return this.ofKind("ak.message.create");
  }

  /** By its event id or its message id, which share a token. */
  message(id = ""): Message | undefined {
    const commit = this.commits.get(id.replace(":message:", ":event:"));
    return commit?.event.kind === "ak.message.create" ? (commit as Message) : undefined;
  }

  isRedacted(eventId: string): boolean {
    return this.ofKind<{ event_id: string }>("ak.message.redact").some(
      ({ event }) => event.payload.event_id === eventId,
    );
  }

  /** A Strand's effective scope: its Circle, or else its Realm. */
  scopeOf(strandId: string): ScopeRef {
    const strands = this.ofKind<{ strand_id: string }>("ak.strand.create");
    const strand = strands.find(({ event }) => event.payload.strand_id === strandId);
    if (!strand) throw new Error(`no such Strand: ${strandId}`);
    return strand.event.scope_ref;
  }

  /** The thread or the track that a message is on. */
  readScope(message: Message, ref: "container_ref" | "object_ref"): ReadScope {
    const { strand_id, track_name, replies_to } = message.event.payload;
    if (!replies_to) return { kind: "strand", [ref]: strand_id, track_name };
    const parent = this.message(replies_to);
    return parent?.event.payload.replies_to
      ? this.readScope(parent, ref)
      : { kind: "thread", [ref]: replies_to };
  }
}
