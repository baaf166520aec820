// What decides whether receipts are sent and shown: the scope's policy, then the user's preferences.
import type { AccountData } from "./account_data.ts";
import { type ScopeRef, streamOf } from "./formats.ts";
import { DEFAULTS, isPayload, maySend } from "./rules/policy.ts";
import { CLOSED } from "./rules/scope_policy.ts";
import { ArkretError } from "./station.ts";
import type { Timeline } from "./timeline.ts";

interface Flags {
  send?: boolean;
  display?: boolean;
}

interface Stored {
  default: Flags;
  realms: Record<string, Flags>;
  strands: Record<string, Flags>;
}

const KEY = "ak.read_receipt.preferences";

export class Settings {
  readonly #timeline: Timeline;
  readonly #data: AccountData;

  constructor(timeline: Timeline, data: AccountData) {
    this.#timeline = timeline;
    this.#data = data;
  }

  /** The later revision of section 2.5: each scope has its own policy, and an unverified one fails closed. */
  policy(scope: ScopeRef) {
    const stream = streamOf(scope);
    const rows = this.#timeline.policyRows;
    const payload = rows.get(stream)?.value ?? DEFAULTS;
    const isVerified = rows.has(stream) && this.#timeline.isWhole(stream) && isPayload(payload);
    const policy = isVerified ? { ...DEFAULTS, ...payload } : CLOSED;
    return { ...policy, locked: policy.disclosure !== "optional" };
  }

  /** Each flag resolves by itself. */
  preferences(strandId: string): Required<Flags> {
    const stored = this.#data.get<Stored>(KEY);
    const { realm_id } = this.#timeline.scopeOf(strandId);
    return {
      send: true,
      display: true,
      ...stored.default,
      ...stored.realms?.[realm_id],
      ...stored.strands?.[strandId],
    };
  }

  maySend(strandId: string): boolean {
    return maySend(this.policy(this.#timeline.scopeOf(strandId)), this.preferences(strandId).send);
  }

  async change({ strand_id, realm_id = "", ...flags }: Flags & { strand_id?: string; realm_id?: string }) {
    const scope = strand_id ? this.#timeline.scopeOf(strand_id) : { kind: "realm", realm_id };
    if (flags.send === false && this.policy(scope).disclosure === "required") {
      throw new ArkretError("policy_locked", "this scope requires receipts");
    }
    await this.#data.update<Stored>(KEY, (stored) => {
      const id = strand_id ?? realm_id;
      if (!id) return { ...stored, default: { ...stored.default, ...flags } };
      const section = strand_id ? "strands" : "realms";
      return { ...stored, [section]: { ...stored[section], [id]: { ...stored[section]?.[id], ...flags } } };
    });
  }
}
