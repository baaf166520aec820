// The client's two streams, which are opened again whenever either ends.
import { setTimeout as sleep } from "node:timers/promises";
import { ArkretError, type Station } from "./station.ts";

const FIRST_DELAY_MS = 10;
const LONGEST_DELAY_MS = 500;

export interface Listener<Frame> {
  takeCatchUp(frames: Frame[]): Promise<void>;
  take(frame: Frame): Promise<void>;
}

export class Connection<Frame extends { kind: string; baseline?: { completed_channels: string[] } }> {
  readonly #station: Station;
  readonly #listener: Listener<Frame>;
  #closed = new AbortController();

  constructor(station: Station, listener: Listener<Frame>) {
    this.#station = station;
    this.#listener = listener;
  }

  /** Resolves once it has caught up, or rejects if this first attempt fails. */
  open(): Promise<void> {
    this.#closed = new AbortController();
    const { signal } = this.#closed;
    return new Promise((opened, failed) => {
      this.#session(signal, opened).then(() => this.#stayOpen(signal), failed);
    });
  }

  close(): void {
    this.#closed.abort();
  }

  async #stayOpen(closed: AbortSignal): Promise<void> {
    for (let delay = FIRST_DELAY_MS; !closed.aborted; ) {
      await sleep(delay);
      delay = Math.min(delay * 2, LONGEST_DELAY_MS);
      const opened = () => {
        delay = FIRST_DELAY_MS;
      };
      await this.#session(closed, opened).catch(
        (error) => error instanceof ArkretError || console.warn(error),
      );
    }
  }

  async #session(closed: AbortSignal, opened: () => void): Promise<void> {
    const ended = new AbortController();
    const signal = AbortSignal.any([closed, ended.signal]);
    try {
      await this.#station.confirm(signal);
      const account = await this.#station.subscribe<Frame>(
        "account.stream.subscribe",
        { catchup: "true" },
        signal,
      );
      await this.#catchUp(account);
      const signals = await this.#station.subscribe<Frame>("signal.stream.subscribe", {}, signal);
      opened();
      await Promise.race([this.#listen(account), this.#listen(signals)]).catch(console.warn);
    } finally {
      ended.abort();
    }
  }

  /** Nothing of a catch-up is used until all of it has come. A long baseline outlasts its round. */
  async #catchUp(account: AsyncGenerator<Frame>): Promise<void> {
    const frames: Frame[] = [];
    const awaited = new Set(["catchup_complete", "account_data_events", "notifications"]);
    for (let next = await account.next(); !next.done; next = await account.next()) {
      const { kind, baseline } = next.value;
      if (kind === "delta") frames.push(next.value);
      for (const name of [kind, ...(baseline?.completed_channels ?? [])]) awaited.delete(name);
      if (!awaited.size) return this.#listener.takeCatchUp(frames);
    }
    throw new ArkretError("temporarily_unavailable", "the catch-up was cut short");
  }

  async #listen(stream: AsyncGenerator<Frame>): Promise<void> {
    for await (const frame of stream) await this.#listener.take(frame);
  }
}
