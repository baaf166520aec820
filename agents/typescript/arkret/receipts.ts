// Telling others how far the user has read.
import { join } from "node:path";
import { SIGNAL_SUITE, sealSignal } from "./ciphers.ts";
import { type Clock, canonical, streamOf, timestamp } from "./formats.ts";
import type { Keys } from "./keys.ts";
import { Outbox } from "./outbox.ts";
import { Allocator } from "./rules/sequence.ts";
import { signalNonce } from "./rules/signals.ts";
import type { Settings } from "./settings.ts";
import type { Station } from "./station.ts";
import { StoredNumbers } from "./storage.ts";
import type { Message, Timeline } from "./timeline.ts";

/** What sending and showing receipts both work with. */
export interface Context {
  station: Station;
  keys: Keys;
  timeline: Timeline;
  settings: Settings;
  clock: Clock;
}

const LIFE_MS = 30_000;

export class Receipts {
  readonly outbox: Outbox;
  readonly #context: Context;
  readonly #sequence: Allocator;

  constructor(context: Context, folder: string) {
    this.outbox = new Outbox(context.clock);
    this.#context = context;
    this.#sequence = new Allocator(new StoredNumbers(join(folder, "sequences.json")));
  }

  queue(message: Message): void {
    const { timeline, settings } = this.#context;
    const maySend = () =>
      timeline.message(message.event.event_id) && settings.maySend(message.event.payload.strand_id);
    const key = canonical([message.event.realm_id, timeline.readScope(message, "object_ref")]);
    // Asked twice, since preferences and policy may change while the receipt waits.
    if (maySend()) this.outbox.put(key, async () => maySend() && this.#send(message));
  }

  async #send(message: Message): Promise<void> {
    const { station, keys, timeline, clock } = this.#context;
    const { realm_id, scope_ref, event_id } = message.event;
    const key = keys.scopes.get(streamOf(scope_ref));
    if (!key) return;
    const headOf = (stream: string) => timeline.ofStream(stream).at(-1)?.commit_id;
    const number = this.#sequence.take(streamOf(scope_ref));
    const now = clock();
    const header = {
      realm_id,
      scope_ref,
      sender_actor_id: keys.actor,
      sender_device_id: keys.deviceId,
      authority_commit_id: headOf(streamOf(scope_ref)),
      parent_realm_authority_commit_id: scope_ref.circle_id && headOf(realm_id),
      signal_class: "session",
      sent_at: timestamp(now),
      expires_at: timestamp(now + LIFE_MS),
      encrypted_payload: {
        scheme: "ak.signal_exporter_aead.v1",
        purpose: "ak.signal.v1",
        aead_profile: SIGNAL_SUITE,
        key_ref: { group_state_ref: key.group_state_ref },
        epoch: key.epoch,
        // The sequence number never repeats within a scope, so it serves as the nonce's counter too.
        nonce: signalNonce(number),
      },
    };
    const ciphertext = sealSignal(key.secret, header, {
      kind: "ak.receipt.read",
      payload_sequence: String(number),
      actor_id: keys.actor,
      read_scope: timeline.readScope(message, "object_ref"),
      event_id,
    });
    const envelope = { ...header, encrypted_payload: { ...header.encrypted_payload, ciphertext } };
    await station.call("signal.command.send", keys.signedSignal(envelope));
  }
}
