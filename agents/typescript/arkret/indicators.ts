// Showing how far others have read. The Station cannot see a receipt, so every check is made here.
import { openSignal } from "./ciphers.ts";
import type { Place } from "./cursors.ts";
import {
  type ActorId,
  canonical,
  isSame,
  type Proof,
  type ReadScope,
  retyped,
  type ScopeRef,
  type Sealed,
  streamOf,
  timestamp,
} from "./formats.ts";
import type { Context } from "./receipts.ts";
import { digest } from "./rules/encoding.ts";
import { isHlc } from "./rules/hlc.ts";
import { mayShow } from "./rules/policy.ts";
import { withdraw } from "./rules/scope_policy.ts";
import { HighWater } from "./rules/sequence.ts";
import { lead, type Message } from "./timeline.ts";

export interface Envelope {
  scope_ref: ScopeRef;
  sender_actor_id: ActorId;
  sender_device_id: string;
  authority_commit_id: string;
  parent_realm_authority_commit_id?: string;
  sent_at: string;
  expires_at: string;
  encrypted_payload: Sealed & { epoch: string; key_ref: { group_state_ref: string } };
  proof: Proof;
}

interface Receipt {
  kind: string;
  payload_sequence: string;
  actor_id: ActorId;
  read_scope: ReadScope;
  event_id: string;
  hlc?: string;
}

const ENVELOPE_FIELDS =
  "authority_commit_id encrypted_payload expires_at proof realm_id scope_ref sender_actor_id sender_device_id sent_at signal_class";
const RECEIPT_FIELDS = "actor_id event_id kind payload_sequence read_scope";

const fieldsOf = (value: object) => Object.keys(value).sort().join(" ");

const isText = (value: unknown, form: RegExp) => typeof value === "string" && form.test(value);

function isReceipt(value: object): value is Receipt {
  const { hlc, ...required } = value as Receipt;
  return (
    fieldsOf(required) === RECEIPT_FIELDS &&
    required.kind === "ak.receipt.read" &&
    isText(required.payload_sequence, /^(0|[1-9]\d{0,19})$/) &&
    BigInt(required.payload_sequence) < 2n ** 64n &&
    isText(required.event_id, /^ak:event:/) &&
    (hlc === undefined || isHlc(hlc))
  );
}

export class Indicators {
  /** By Realm, read scope and reader. */
  readonly #shown = new Map<string, { place: string; actor_id: ActorId; message: Message }>();
  readonly #sequences = new HighWater();
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  take(envelope: Envelope): void {
    const { keys, timeline } = this.#context;
    const receipt = this.#isSound(envelope) ? this.#open(envelope) : {};
    if (!isReceipt(receipt) || !isSame(receipt.actor_id, envelope.sender_actor_id)) return;
    const message = timeline.message(receipt.event_id);
    if (!message || isSame(receipt.actor_id, keys.actor)) return;
    const scope = this.#scopeToShow(receipt, message);
    if (!scope || !isSame(envelope.scope_ref, message.stream_ref) || !this.#isAllowed(message)) return;

    const sender = canonical([envelope.sender_actor_id, envelope.sender_device_id, envelope.scope_ref]);
    const envelopeDigest = digest(canonical({ ...envelope, proof: undefined }));
    if (this.#sequences.receive(sender, BigInt(receipt.payload_sequence), envelopeDigest) !== "accepted")
      return;

    const place = canonical([message.event.realm_id, scope]);
    const key = place + canonical(receipt.actor_id);
    const shown = this.#shown.get(key);
    if (shown && (lead(message, shown.message) ?? 0) <= 0) return;
    this.#shown.set(key, { place, actor_id: receipt.actor_id, message });
  }

  /** The policy, or what the user may read, may have changed. */
  withdraw(): void {
    const { commits } = this.#context.timeline;
    withdraw(
      this.#shown,
      ({ message }) => Boolean(commits.get(message.event_ref)?.event) && this.#isAllowed(message),
    );
  }

  readers({ realm_id, read_scope }: Place) {
    const isDisplayed = ({ event }: Message) =>
      this.#context.settings.preferences(event.payload.strand_id).display;
    return [...this.#shown.values()]
      .filter(({ place, message }) => place === canonical([realm_id, read_scope]) && isDisplayed(message))
      .map(({ actor_id, message }) => ({ actor_id, event_id: message.event.event_id }));
  }

  /** A Circle's Signal also names a commit of its Realm. */
  #isSound(envelope: Envelope): boolean {
    const { keys, timeline, clock } = this.#context;
    const { parent_realm_authority_commit_id: parent, ...required } = envelope;
    const { scope_ref } = envelope;
    const holds = (stream: string, id?: string) =>
      timeline.ofStream(stream).some((each) => each.commit_id === id);
    return (
      fieldsOf(required) === ENVELOPE_FIELDS &&
      keys.isSignalAuthentic(envelope) &&
      holds(streamOf(scope_ref), envelope.authority_commit_id) &&
      (scope_ref.circle_id ? holds(scope_ref.realm_id, parent) : !parent) &&
      typeof envelope.expires_at === "string" &&
      envelope.expires_at > timestamp(clock())
    );
  }

  #open(envelope: Envelope): object {
    const { epoch, key_ref } = envelope.encrypted_payload;
    const key = this.#context.keys.scopes.get(streamOf(envelope.scope_ref));
    const isCurrent = key?.epoch === epoch && key.group_state_ref === key_ref.group_state_ref;
    return isCurrent ? openSignal(key.secret, envelope) : {};
  }

  /** Undefined if the receipt's read scope does not hold the message. */
  #scopeToShow({ read_scope, event_id }: Receipt, message: Message): object | undefined {
    const own = this.#context.timeline.readScope(message, "object_ref");
    if (isSame(read_scope, { kind: "strand", object_ref: own.object_ref, track_scope: "all" })) return own;
    const itself = { kind: "message", object_ref: retyped(event_id, "message") };
    return [own, itself, { kind: "realm" }].find((scope) => isSame(scope, read_scope));
  }

  #isAllowed({ event }: Message): boolean {
    const { settings, keys } = this.#context;
    return mayShow(settings.policy(event.scope_ref), keys.actor, event.actor_id);
  }
}
