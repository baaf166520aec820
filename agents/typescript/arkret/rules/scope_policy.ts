// The later revision of the receipt policy: each scope has its own, and an unverified one fails closed.
import { isSame } from "./encoding.ts";
import { DEFAULTS, isPayload, maySend, mayShow, type Policy } from "./policy.ts";

/** The current value of one scope's policy, and the commit that wrote it. */
export interface Row {
  selector: { kind: string; scope_ref: object };
  source_stream_ref: object;
  revision: { commit_id: string; stream_position: number | string };
  value: Partial<Policy>;
}

/** What the caller has verified. */
export type Facts = Record<`${"" | "signal_" | "target_" | "basis_"}scope_ref`, object> &
  Record<"viewer" | "target_author", object> &
  Record<"basis_verified" | "complete" | "scope_authorized" | "target_verified", boolean> &
  Record<"viewer_member" | "viewer_observer" | "sender_preference" | "display_preference", boolean> & {
    current_status: string;
    policies: Row[];
  };

export const SELECTOR_KIND = "scope_read_receipt_policy";
/** What holds while the policy is unknown: nothing is sent or shown. */
export const CLOSED: Policy = { disclosure: "disabled", visibility: "private" };

const hasOnly = (value: unknown, ...names: string[]): value is Record<string, unknown> =>
  isSame(Object.keys(value ?? {}).sort(), names.sort());

const isId = (kind: string, value: unknown) => new RegExp(`^ak:${kind}:[\\w-]{44}$`).test(String(value));

export const isScopeRef = (value: unknown) =>
  [["realm"], ["realm", "circle"]].some(
    (kinds) =>
      hasOnly(value, "kind", ...kinds.map((kind) => `${kind}_id`)) &&
      value.kind === kinds.at(-1) &&
      kinds.every((kind) => isId(kind, value[`${kind}_id`])),
  );

export const isSelector = (value: unknown) =>
  hasOnly(value, "kind", "scope_ref") && value.kind === SELECTOR_KIND && isScopeRef(value.scope_ref);

export const isRow = (value: unknown) =>
  hasOnly(value, "selector", "source_stream_ref", "revision", "value") &&
  isSelector(value.selector) &&
  isScopeRef(value.source_stream_ref) &&
  hasOnly(value.revision, "commit_id", "stream_position") &&
  isId("realm_commit", value.revision.commit_id) &&
  isPayload(value.value);

/** The rows after a write, which replaces its scope's whole value. An invalid write changes nothing. */
export function written(rows: Row[], scope_ref: object, revision: Row["revision"], value: Row["value"]) {
  const row = { selector: { kind: SELECTOR_KIND, scope_ref }, source_stream_ref: scope_ref, revision, value };
  return isRow(row) ? [...rows.filter(({ selector }) => !isSame(selector, row.selector)), row] : rows;
}

/** `status` is `present` or `never_written` if a verified view of the scope proves it. */
export function current(rows: Row[], scope_ref: object, status: string): Policy {
  const [row, second] = rows.filter(({ selector }) => isSame(selector, { kind: SELECTOR_KIND, scope_ref }));
  if (status === "never_written" && !row && isScopeRef(scope_ref)) return DEFAULTS;
  const isSound = !second && isRow(row) && isSame(row.source_stream_ref, scope_ref);
  return status === "present" && isSound ? { ...DEFAULTS, ...row.value } : CLOSED;
}

/** Whether a receipt is sent and whether it is displayed. */
export function decide(facts: Facts) {
  const scopes = [facts.signal_scope_ref, facts.target_scope_ref, facts.basis_scope_ref];
  const isVerified =
    [facts.basis_verified, facts.complete, facts.scope_authorized, facts.target_verified].every(Boolean) &&
    scopes.every((scope) => isSame(scope, facts.scope_ref));
  const policy = current(facts.policies, facts.scope_ref, isVerified ? facts.current_status : "unavailable");
  const isAllowed = mayShow(policy, facts.viewer, facts.target_author, facts.viewer_member);
  return {
    send: maySend(policy, facts.sender_preference),
    display: isAllowed && facts.viewer_observer && facts.display_preference,
  };
}

/** Forget the receipts that a change forbids, so that a later change cannot bring them back. */
export function withdraw<Receipt>(shown: Map<string, Receipt>, isAllowed: (receipt: Receipt) => boolean) {
  for (const [name, receipt] of shown) if (!isAllowed(receipt)) shown.delete(name);
}
