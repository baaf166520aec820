// Telling others how far the user has read.
import { createHash } from "node:crypto";
import { type Clock, canonical, streamOf, timestamp } from "./formats.ts";
import { encrypt, type Keys } from "./keys.ts";
import { Outbox } from "./outbox.ts";
import { Allocator } from "./rules/sequence.ts";
import type { Settings } from "./settings.ts";
import type { Station } from "./station.ts";
import { lead, type Message, type Timeline } from "./timeline.ts";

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

  constructor(context: Context) {
    this.outbox = new Outbox(context.clock);
    this.#context = context;
    // The sample stores nothing, so it starts from the time to keep the sequence rising across restarts.
    this.#sequence = new Allocator(new Map(), BigInt(context.clock()));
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
    const header = {
      realm_id,
      scope_ref,
      sender_actor_id: keys.actor,
      sender_device_id: keys.deviceId,
      commit_ref: [...timeline.commits.values()].findLast((commit) => lead(commit, message) !== undefined)
        ?.commit_id,
      signal_class: "session",
      sent_at: timestamp(clock()),
      expires_at: timestamp(clock() + LIFE_MS),
      encrypted_payload: {
        scheme: "ak.signal_exporter_aead.v1",
        purpose: "ak.signal.v1",
        aead_profile: "A256GCM",
        key_ref: { group_state_ref: streamOf(scope_ref) },
        epoch: key.epoch,
      },
    };
    const read_scope = timeline.readScope(message, "object_ref");
    const receipt = {
      kind: "ak.receipt.read",
      payload_sequence: Number(this.#sequence.take(streamOf(scope_ref))),
      actor_id: keys.actor,
      read_scope,
      event_id,
    };
    const sealed = await encrypt(key.secret, receipt, canonical(header));
    const envelope = { ...header, encrypted_payload: { ...header.encrypted_payload, ...sealed } };
    const content = canonical(envelope);
    const envelope_digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
    await station.call("signal.command.send", {
      ...envelope,
      proof: { ...keys.prove(content), envelope_digest },
    });
  }
}
