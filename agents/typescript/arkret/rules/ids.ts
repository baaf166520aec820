// The ids that are derived from content.
import { canonical, digestId } from "./encoding.ts";

/** The text that an event's id and digest cover. */
export const eventContent = (event: object) =>
  canonical({ ...event, event_id: undefined, producer_proof: undefined, unsigned: undefined });

export const eventId = (event: object) => digestId("event", eventContent(event));

export function notificationId(preimage: {
  recipient_account_id: { principal_id: string; station_id: string };
  realm_id: string;
  source_event_id: string;
  notification_kind: string;
}): string {
  return digestId("notification_projection", `ak.notification-projection.v1\n${canonical(preimage)}`);
}
