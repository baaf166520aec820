"""The ids that are derived from content."""

from arkret_client.rules.encoding import Json, canonical, digest_id


def event_content(event: Json) -> bytes:
    """The bytes that an event's id and digest cover."""
    return canonical(event, "event_id", "producer_proof", "unsigned")


def event_id(event: Json) -> str:
    return digest_id("event", event_content(event))


def notification_id(
    recipient_account_id: Json, realm_id: str, source_event_id: str, notification_kind: str
) -> str:
    preimage = {
        "recipient_account_id": recipient_account_id,
        "realm_id": realm_id,
        "source_event_id": source_event_id,
        "notification_kind": notification_kind,
    }
    return digest_id("notification_projection", b"ak.notification-projection.v1\n" + canonical(preimage))
