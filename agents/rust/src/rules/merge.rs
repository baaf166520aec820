//! Hybrid logical clocks, and which of two read cursors or inbox entries stands.

use serde_json::Value;

use super::encoding::{is_digest_id, text};

/// None if the counter is used up for this millisecond.
pub fn next_hlc(last: &str, now: u64) -> Option<String> {
    let (ms, rest) = last.split_once('-')?;
    let (counter, node) = rest.split_once('-')?;
    if now > u64::from_str_radix(ms, 16).ok()? {
        return Some(format!("{now:012x}-0000-{node}"));
    }
    Some(format!("{ms}-{:04x}-{node}", u16::from_str_radix(counter, 16).ok()?.checked_add(1)?))
}

/// A cursor, with the coordinates at which its event is committed.
pub struct Cursor<'a> {
    pub cursor: &'a Value,
    pub stream: &'a Value,
    pub position: u64,
}

impl Cursor<'_> {
    /// Streams have no order between them, so there, and on one event, the HLC and the device decide.
    pub fn merge(self, other: Self) -> Self {
        let rank = |each: &Self| {
            let position = if self.stream == other.stream { each.position } else { 0 };
            (position, text(&each.cursor["position"]["hlc"]), text(&each.cursor["device_id"]))
        };
        if rank(&other) > rank(&self) { other } else { self }
    }
}

/// The notification that an inbox key names.
pub fn inbox_id(key: &str) -> Option<&str> {
    key.strip_prefix("ak.notifications.inbox.")
        .filter(|id| is_uuid7("ak:notification:", id) || is_digest_id("notification_projection", id))
}

/// `read` and `unread` come from the read cursor, and are never stored.
pub fn is_inbox_entry(key: &str, entry: &Value) -> bool {
    inbox_id(key).is_some_and(|id| entry["notification_id"] == id)
        && matches!(text(&entry["state"]), "dismissed" | "archived")
        && fits("xxxxxxxxxxxx-xxxx-xxxxxxxx", text(&entry["updated_hlc"]))
        && is_uuid7("ak:device:", text(&entry["origin_device_id"]))
}

pub fn inbox<'a>(key: &str, arrivals: Vec<&'a Value>) -> Option<&'a Value> {
    let entries = arrivals.into_iter().filter(|entry| is_inbox_entry(key, entry));
    entries.max_by_key(|entry| ["updated_hlc", "origin_device_id", "state"].map(|name| text(&entry[name])))
}

fn is_uuid7(prefix: &str, id: &str) -> bool {
    id.strip_prefix(prefix).is_some_and(|uuid| fits("xxxxxxxx-xxxx-7xxx-yxxx-xxxxxxxxxxxx", uuid))
}

/// In the form, `x` is a hex digit and `y` a UUID's variant.
fn fits(form: &str, value: &str) -> bool {
    form.len() == value.len()
        && form.chars().zip(value.chars()).all(|(wanted, found)| match wanted {
            'x' => matches!(found, '0'..='9' | 'a'..='f'),
            'y' => "89ab".contains(found),
            _ => wanted == found,
        })
}
