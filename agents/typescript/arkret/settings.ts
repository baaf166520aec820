// What decides whether receipts are sent and shown: the scope's policy, then the user's preferences.
import type { AccountData } from "./account_data.ts";
import type { ScopeRef } from "./formats.ts";
import { streamOf } from "./formats.ts";
import { ArkretError } from "./station.ts";
import type { Timeline } from "./timeline.ts";

interface Policy {
  disclosure: string;
  visibility: string;
  scope_overrides_allowed: boolean;
}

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
/** From the loosest to the strictest. */
const VISIBILITIES = ["public", "members", "private"];
const ALLOWED = new Map<string, unknown[]>([
  ["disclosure", ["required", "optional", "disabled"]],
  ["visibility", VISIBILITIES],
  ["scope_overrides_allowed", [true, false]],
]);

function isValid(payload: object): boolean {
  const fields = Object.entries(payload);
  return fields.length > 0 && fields.every(([name, value]) => ALLOWED.get(name)?.includes(value));
}

export class Settings {
  readonly #timeline: Timeline;
  readonly #data: AccountData;

  constructor(timeline: Timeline, data: AccountData) {
    this.#timeline = timeline;
    this.#data = data;
  }

  /** The chapter does not rank disclosures, so a Circle may only turn `optional` into `disabled`. */
  policy(scope: ScopeRef) {
    let {
      disclosure = "optional",
      visibility = "members",
      scope_overrides_allowed = true,
    } = this.#declared(scope.realm_id);
    const circle = scope.circle_id && scope_overrides_allowed ? this.#declared(scope.circle_id) : {};
    if (disclosure === "optional" && circle.disclosure === "disabled") disclosure = "disabled";
    visibility =
      VISIBILITIES.findLast((each) => each === visibility || each === circle.visibility) ?? visibility;
    return { disclosure, visibility, locked: disclosure !== "optional" };
  }

  #declared(stream: string): Partial<Policy> {
    const events = this.#timeline.ofKind<Policy>("ak.realm.read_receipt_policy").map(({ event }) => event);
    return (
      events.findLast(({ scope_ref, payload }) => streamOf(scope_ref) === stream && isValid(payload))
        ?.payload ?? {}
    );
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
    const { disclosure } = this.policy(this.#timeline.scopeOf(strandId));
    return disclosure === "required" || (disclosure === "optional" && this.preferences(strandId).send);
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
