// The user's push rules and blocklist. The Station cannot read them, so the client applies them.
import type { AccountData } from "./account_data.ts";
import { type ActorId, isSame } from "./formats.ts";

const PUSH_RULES = "ak.push_rules";
const BLOCKLIST = "ak.account.blocklist";

interface Blocklist {
  entries: { target: { actor_id?: ActorId }; applies_to: string[] }[];
}

interface PushRules {
  rules: { enabled: boolean; conditions: object[]; actions: string[] }[];
}

export const filtersRevision = (data: AccountData) => data.revision(PUSH_RULES) + data.revision(BLOCKLIST);

export function isBlocked(data: AccountData, actor: ActorId): boolean {
  const { entries = [] } = data.get<Blocklist>(BLOCKLIST);
  return entries.some(
    ({ target, applies_to }) => isSame(target.actor_id, actor) && applies_to.includes("notifications"),
  );
}

/** The sample knows one kind of rule, which silences a Strand. */
export function isMuted(data: AccountData, strandId: string): boolean {
  const { rules = [] } = data.get<PushRules>(PUSH_RULES);
  const condition = { kind: "field_match", field: "strand_id", pattern: strandId };
  return rules.some(
    ({ enabled, conditions, actions }) =>
      enabled && isSame(conditions, [condition]) && actions.includes("dont_notify"),
  );
}
