// A Signal's `payload_sequence`, a u64 that rises for each actor, device and scope.

/** Numbers are reserved a block at a time, so that a restart skips the rest and never repeats one. */
export class Allocator {
  readonly #unreserved: Map<string, bigint>;
  readonly #first: bigint;
  readonly #blockSize: bigint;
  readonly #next = new Map<string, bigint>();

  /** `unreserved` is what outlives a restart: the first free number of each scope. */
  constructor(unreserved: Map<string, bigint>, first = 1n, blockSize = 256n) {
    this.#unreserved = unreserved;
    this.#first = first;
    this.#blockSize = blockSize;
  }

  take(scope: string): bigint {
    const free = this.#unreserved.get(scope) ?? this.#first;
    const number = this.#next.get(scope) ?? free;
    if (number >= free) this.#unreserved.set(scope, number + this.#blockSize);
    this.#next.set(scope, number + 1n);
    return number;
  }
}

/** The highest number that was accepted from each sender. Gaps are fine. */
export class HighWater {
  readonly marks = new Map<string, bigint>();
  readonly #digests = new Map<string, string>();

  receive(sender: string, sequence: bigint, envelopeDigest: string) {
    if (this.#digests.get(sender) === envelopeDigest) return "signal_exact_envelope_replay";
    if (sequence <= (this.marks.get(sender) ?? -1n)) return "signal_payload_sequence_stale";
    this.marks.set(sender, sequence);
    this.#digests.set(sender, envelopeDigest);
    return "accepted";
  }
}

/** The first ciphertext under a key and a counter binds them. Only that one may come again. */
export class Nonces {
  readonly #digests = new Map<string, string>();

  receive(keyAndCounter: string, ciphertextDigest: string) {
    const bound = this.#digests.get(keyAndCounter);
    if (bound) return bound === ciphertextDigest ? "fold" : "reject";
    this.#digests.set(keyAndCounter, ciphertextDigest);
    return "accept";
  }
}
