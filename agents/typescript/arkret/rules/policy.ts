// The receipt policy (section 2.5): what both of its revisions share, and the earlier, inherited one.
import { isSame } from "./encoding.ts";

export interface Policy {
  disclosure: string;
  visibility: string;
}

export type Payload = Partial<Policy> & { scope_overrides_allowed?: boolean };

export const DEFAULTS: Policy = { disclosure: "optional", visibility: "members" };
/** From the loosest to the strictest. */
const VISIBILITIES = ["public", "members", "private"];
const FIELDS = new Map([
  ["disclosure", ["required", "optional", "disabled"]],
  ["visibility", VISIBILITIES],
]);

/** A payload is closed and not empty. `flags` names the boolean fields that the revision adds. */
export function isPayload(payload: unknown, ...flags: string[]): boolean {
  const fields = Object.entries(payload ?? {});
  return (
    fields.length > 0 &&
    fields.every(([name, value]) =>
      flags.includes(name) ? typeof value === "boolean" : FIELDS.get(name)?.includes(value as string),
    )
  );
}

export const isInheritedPayload = (payload: unknown) => isPayload(payload, "scope_overrides_allowed");

/** The chapter does not rank disclosures, so a Circle may only turn `optional` into `disabled`. */
export function inherited(realm: Payload, circle: Payload): Policy {
  const { disclosure, visibility, scope_overrides_allowed = true } = { ...DEFAULTS, ...realm };
  if (!scope_overrides_allowed) return { disclosure, visibility };
  return {
    disclosure: disclosure === "optional" && circle.disclosure === "disabled" ? "disabled" : disclosure,
    visibility:
      VISIBILITIES.findLast((each) => each === visibility || each === circle.visibility) ?? visibility,
  };
}

export const maySend = ({ disclosure }: Policy, preference: boolean) =>
  disclosure === "required" || (disclosure === "optional" && preference);

/** `viewer` and `author` are whole ActorIds, and `author` wrote the message that was read. */
export function mayShow(policy: Policy, viewer: object, author: object, isMember = true): boolean {
  if (policy.disclosure === "disabled") return false;
  if (policy.visibility === "private") return isSame(viewer, author);
  return policy.visibility === "public" || isMember;
}
