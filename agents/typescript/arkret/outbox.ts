// Debouncing: the newest task of each key waits for its window, or for a flush, and then for any back-off.
import type { Clock } from "./formats.ts";
import { ArkretError } from "./station.ts";

const WINDOW_MS = 1000;
const WORTH_RETRYING = ["rate_limited", "temporarily_unavailable"];

export class Outbox {
  readonly #pending = new Map<string, { due: number; send: () => Promise<unknown> }>();
  readonly #clock: Clock;
  #pausedUntil = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  put(key: string, send: () => Promise<unknown>): void {
    this.#pending.set(key, { due: this.#pending.get(key)?.due ?? this.#clock() + WINDOW_MS, send });
  }

  async flush(): Promise<void> {
    for (const task of this.#pending.values()) task.due = 0;
    await this.tick();
  }

  async tick(): Promise<void> {
    for (const [key, task] of [...this.#pending]) {
      if (Math.max(task.due, this.#pausedUntil) > this.#clock() || this.#pending.get(key) !== task) continue;
      this.#pending.delete(key);
      await task.send().catch((error) => {
        if (!(error instanceof ArkretError)) throw error;
        if (!WORTH_RETRYING.includes(error.code)) return;
        this.#pausedUntil = this.#clock() + error.retryAfterMs;
        if (!this.#pending.has(key)) this.#pending.set(key, task);
      });
    }
  }
}
