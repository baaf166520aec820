// Showing how far others have read. The Station cannot see a receipt, so every check is made here.
import {
  type ActorId,
  canonical,
  isSame,
  type Proof,
  type ReadScope,
  type ScopeRef,
  type Sealed,
  streamOf,
  timestamp,
} from "./formats.ts";
import { decrypt } from "./keys.ts";
import type { Context } from "./receipts.ts";
import { digest } from "./rules/encoding.ts";
import { mayShow } from "./rules/policy.ts";
import { HighWater } from "./rules/sequence.ts";
import { lead, type Message } from "./timeline.ts";

export interface Envelope {
  scope_ref: ScopeRef;
  sender_actor_id: ActorId;
  sender_device_id: string;
  commit_ref: string;
  expires_at: string;
  encrypted_payload: Sealed & { epoch: number };
  proof: Proof;
}

interface Receipt {
  kind: string;
  payload_sequence: number;
  actor_id: ActorId;
  read_scope: ReadScope;
  event_id: string;
  hlc?: string;
}

const ENVELOPE_FIELDS =
  "commit_ref encrypted_payload expires_at proof realm_id scope_ref sender_actor_id sender_device_id sent_at signal_class";
const RECEIPT_FIELDS = "actor_id event_id kind payload_sequence read_scope";

const fieldsOf = (value: object) => Object.keys(value).sort().join(" ");

export class Indicators {
  /** By read scope and reader. */
  readonly #shown = new Map<string, { scope: string; actor_id: ActorId; message: Message }>();
  readonly #sequences = new HighWater();
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  async take(envelope: Envelope): Promise<void> {
    const { keys, timeline } = this.#context;
    const receipt = this.#isSound(envelope) && (await this.#open(envelope));
    if (
      !receipt ||
      !isSame(receipt.actor_id, envelope.sender_actor_id) ||
      isSame(receipt.actor_id, keys.actor)
    )
      return;
    const message = timeline.message(receipt.event_id);
    if (!message || !isSame(envelope.scope_ref, message.event.scope_ref) || !this.#isAllowed(message)) return;

    const scope = timeline.readScope(message, "object_ref");
    const everyTrack = { kind: "strand", object_ref: scope.object_ref, track_scope: "all" };
    if (!isSame(receipt.read_scope, scope) && !isSame(receipt.read_scope, everyTrack)) return;

    const sender = canonical([envelope.sender_actor_id, envelope.sender_device_id, envelope.scope_ref]);
    const envelopeDigest = digest(canonical({ ...envelope, proof: undefined }));
    if (this.#sequences.receive(sender, BigInt(receipt.payload_sequence), envelopeDigest) !== "accepted")
      return;

    const key = canonical([scope, receipt.actor_id]);
    const shown = this.#shown.get(key);
    if (shown && (lead(message, shown.message) ?? 0) <= 0) return;
    this.#shown.set(key, { scope: canonical(scope), actor_id: receipt.actor_id, message });
  }

  readers(readScope: ReadScope) {
    const isDisplayed = ({ event }: Message) =>
      this.#context.settings.preferences(event.payload.strand_id).display;
    return [...this.#shown.values()]
      .filter(({ scope, message }) => scope === canonical(readScope) && isDisplayed(message))
      .map(({ actor_id, message }) => ({ actor_id, event_id: message.event.event_id }));
  }

  #isSound(envelope: Envelope): boolean {
    const { keys, timeline, clock } = this.#context;
    const { proof, ...signed } = envelope;
    const basis = [...timeline.commits.values()].find(({ commit_id }) => commit_id === envelope.commit_ref);
    return (
      fieldsOf(envelope) === ENVELOPE_FIELDS &&
      proof.verification_method === envelope.sender_device_id &&
      keys.isProved(canonical(signed), proof, envelope.sender_actor_id) &&
      isSame(basis?.event.scope_ref, envelope.scope_ref) &&
      envelope.expires_at > timestamp(clock())
    );
  }

  async #open(envelope: Envelope): Promise<Receipt | undefined> {
    const { nonce, ciphertext, ...described } = envelope.encrypted_payload;
    const key = this.#context.keys.scopes.get(streamOf(envelope.scope_ref));
    if (!key || key.epoch !== described.epoch) return undefined;
    const header = canonical({ ...envelope, proof: undefined, encrypted_payload: described });
    const { hlc: _, ...receipt } =
      (await decrypt<Receipt>(key.secret, { nonce, ciphertext }, header)) ?? ({} as Receipt);
    return fieldsOf(receipt) === RECEIPT_FIELDS && receipt.kind === "ak.receipt.read" ? receipt : undefined;
  }

  #isAllowed({ event }: Message): boolean {
    const { settings, keys } = this.#context;
    return mayShow(settings.policy(event.scope_ref), keys.actor, event.actor_id);
  }
}
