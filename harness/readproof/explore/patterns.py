"""The model's values as the params and patterns of a case."""

from readproof.explore.model import UNKNOWN, Filter, Identity, Key, Message
from readproof.values import Json, JsonObject


def service_of(group: object) -> str:
    return "group" if group else "message"


def change_event(key: Key) -> str:
    return f"{service_of(key.group)}.read_changed"


def group_field(group: str) -> JsonObject:
    return {"group_id": f"${group}.id"} if group else {}


def item(key: Key, message: Message) -> JsonObject:
    return {**group_field(key.group), "topic_key": key.topic, "last_read_message_id": message.id}


def query_call(wanted: Filter) -> JsonObject:
    params = group_field(wanted.group) | ({"topic_key": wanted.topic} if wanted.topic else {})
    return {"call": f"{service_of(wanted.is_group)}.read_state", **({"params": params} if params else {})}


def order_field(message: Message, sets_orders: bool) -> JsonObject:
    return {"last_read_order": message.order if sets_orders or message is UNKNOWN else {"$not": 0}}


def states(positions: dict[Key, Message], asker: Identity, sets_orders: bool) -> Json:
    listed = [
        item(key, at) | order_field(at, sets_orders) | _mapping(key, at, asker)
        for key, at in positions.items()
    ]
    return {"$any_order": listed} if len(listed) > 1 else listed


def _mapping(key: Key, message: Message, asker: Identity) -> JsonObject:
    if message is UNKNOWN:
        return {"mapping_status": "unresolved", "current_device_seq": None}
    if key.group:  # It depends on when the SDK pulls.
        return {}
    if asker in message.recipients:
        return {"mapping_status": "resolved"}
    return {"mapping_status": "not_received", "current_device_seq": None}
