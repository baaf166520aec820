// The inbox entries that an account's devices share: what may be stored, and which of two stands.
import { canonical } from "./encoding.ts";
import { isHlc } from "./hlc.ts";

export interface Entry {
  notification_id: string;
  state: string;
  updated_hlc: string;
  origin_device_id: string;
}

export const ENTRY_PREFIX = "ak.notifications.inbox.";
/** `read` and `unread` come from the read cursor and are never stored. */
export const STATES = ["dismissed", "archived"];
const UUID7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";
const ID = new RegExp(`^(ak:notification:${UUID7}|ak:notification_projection:[A-Za-z0-9_-]{44})$`);
const DEVICE = new RegExp(`^ak:device:${UUID7}$`);

export const isKey = (key: string) => key.startsWith(ENTRY_PREFIX) && ID.test(key.slice(ENTRY_PREFIX.length));

export function isEntry(key: string, value: unknown): value is Entry {
  const { notification_id, state = "", updated_hlc, origin_device_id = "" } = (value ?? {}) as Partial<Entry>;
  return (
    isKey(key) &&
    notification_id === key.slice(ENTRY_PREFIX.length) &&
    STATES.includes(state) &&
    isHlc(updated_hlc) &&
    DEVICE.test(origin_device_id)
  );
}

/** The later HLC stands, then the greater device id. With no valid entry, the result is undefined. */
export function merge(key: string, ...values: unknown[]): Entry | undefined {
  // The text settles a full tie, so that the order of arrival never matters.
  const rank = (entry: Entry) => entry.updated_hlc + entry.origin_device_id + canonical(entry);
  const entries = values.filter((value) => isEntry(key, value));
  return entries.sort((one, other) => (rank(one) < rank(other) ? -1 : 1)).at(-1);
}
