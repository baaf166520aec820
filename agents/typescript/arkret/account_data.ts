// Values that an account's devices share, encrypted, through compare-and-set.
import type { Sealed } from "./formats.ts";
import { decrypt, encrypt } from "./keys.ts";
import { ArkretError, type Station } from "./station.ts";

export interface Entry {
  key: string;
  revision: number;
  content: Sealed;
}

export class AccountData {
  readonly #entries = new Map<string, { revision: number; value?: object }>();
  readonly #station: Station;
  readonly #secret: string;

  constructor(station: Station, secret: string) {
    this.#station = station;
    this.#secret = secret;
  }

  get<Value>(key: string): Partial<Value> {
    return structuredClone(this.#entries.get(key)?.value ?? {});
  }

  async take({ key, revision, content }: Entry): Promise<void> {
    const value = await decrypt<object>(this.#secret, content, key);
    if (revision > (this.#entries.get(key)?.revision ?? 0)) this.#entries.set(key, { revision, value });
  }

  /** If another device wrote first, read what it wrote and merge again. */
  async update<Value>(key: string, merge: (stored: Partial<Value>) => object): Promise<void> {
    const expected_revision = this.#entries.get(key)?.revision ?? 0;
    const content = await encrypt(this.#secret, merge(this.get(key)), key);
    try {
      const stored = await this.#station.call<Entry>("account_data.command.put", {
        key,
        expected_revision,
        content,
      });
      await this.take({ ...stored, content });
    } catch (error) {
      if (!(error instanceof ArkretError && error.code === "revision_conflict")) throw error;
      await this.take(await this.#station.call("account_data.read.get", { key }));
      await this.update(key, merge);
    }
  }
}
