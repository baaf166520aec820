// What outlives the client.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export class StoredNumbers extends Map<string, bigint> {
  readonly #path: string;

  constructor(path: string) {
    super();
    this.#path = path;
    const stored: string[][] = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : [];
    for (const [name, number] of stored) super.set(name, BigInt(number));
  }

  override set(name: string, number: bigint): this {
    super.set(name, number);
    mkdirSync(dirname(this.#path), { recursive: true });
    writeFileSync(this.#path, JSON.stringify([...this].map((entry) => entry.map(String))));
    return this;
  }
}
