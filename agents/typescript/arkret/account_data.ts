// Values that an account's devices share, encrypted, through compare-and-set.
import { ValueCipher } from "./ciphers.ts";
import { type Clock, type Event, isSame, type Sealed } from "./formats.ts";
import type { Keys } from "./keys.ts";
import { ArkretError, type Station } from "./station.ts";

export type Write = Event<{ key: string; expected_server_revision: number; encrypted_payload?: Sealed }>;

interface Conflict {
  current_revision: number;
  current_entry?: { content: Sealed };
}

export class AccountData {
  readonly #entries = new Map<string, { revision: number; value?: object }>();
  readonly #station: Station;
  readonly #keys: Keys;
  readonly #clock: Clock;

  constructor(station: Station, keys: Keys, clock: Clock) {
    this.#station = station;
    this.#keys = keys;
    this.#clock = clock;
  }

  get<Value>(key: string): Partial<Value> {
    return this.#entries.get(key)?.value ?? {};
  }

  revision(key: string): number {
    return this.#entries.get(key)?.revision ?? 0;
  }

  take(event: Write): void {
    if (!isSame(event.actor_id, this.#keys.actor) || !this.#keys.isEventAuthentic(event)) return;
    const { key, expected_server_revision, encrypted_payload } = event.payload;
    this.#keep(key, expected_server_revision + 1, encrypted_payload);
  }

  /** If another device wrote first, the refusal says what it wrote, and that is merged again. */
  async update<Value>(key: string, merge: (stored: Partial<Value>) => object): Promise<void> {
    const encrypted_payload = this.#cipher(key).seal(merge(this.get(key)));
    const payload = { key, expected_server_revision: this.revision(key), encrypted_payload };
    const { control_realm_id } = this.#keys.credentials;
    const event = this.#keys.signedEvent("ak.account_data.set", control_realm_id, payload, this.#clock());
    try {
      await this.#station.call("account_data.resource.replace", { set_event: { event } }, key);
      this.take(event);
    } catch (error) {
      if (!(error instanceof ArkretError && error.code === "cas_conflict")) throw error;
      const { current_revision, current_entry } = error.details as Conflict;
      this.#keep(key, current_revision, current_entry?.content);
      await this.update(key, merge);
    }
  }

  /** A deleted entry has no value, but keeps its revision. */
  #keep(key: string, revision: number, sealed?: Sealed): void {
    if (revision <= this.revision(key)) return;
    this.#entries.set(key, { revision, value: sealed && this.#cipher(key).open(sealed) });
  }

  #cipher(key: string): ValueCipher {
    return new ValueCipher(this.#keys.credentials.account_data_secret, this.#keys.actor, key);
  }
}
