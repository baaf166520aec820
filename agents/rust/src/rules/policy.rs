//! The receipt policy (section 2.5): each scope has its own, and an unverified one fails closed.

use serde_json::{Value, json};

use super::encoding::{is_digest_id, text};

const SELECTOR_KIND: &str = "scope_read_receipt_policy";

/// A payload is closed and not empty.
pub fn is_payload(value: &Value) -> bool {
    let is_field = |(name, value): (&String, &Value)| {
        matches!(
            (name.as_str(), text(value)),
            ("disclosure", "required" | "optional" | "disabled")
                | ("visibility", "public" | "members" | "private")
        )
    };
    value.as_object().is_some_and(|fields| !fields.is_empty() && fields.iter().all(is_field))
}

pub fn is_scope_ref(value: &Value) -> bool {
    let is_id = |kind: &str| is_digest_id(kind, text(&value[format!("{kind}_id")]));
    match text(&value["kind"]) {
        "realm" => has_only(value, &["kind", "realm_id"]) && is_id("realm"),
        "circle" => has_only(value, &["kind", "realm_id", "circle_id"]) && is_id("realm") && is_id("circle"),
        _ => false,
    }
}

pub fn is_selector(value: &Value) -> bool {
    has_only(value, &["kind", "scope_ref"])
        && value["kind"] == SELECTOR_KIND
        && is_scope_ref(&value["scope_ref"])
}

/// A row is the current value of one scope's policy, and the commit that wrote it.
pub fn is_row(value: &Value) -> bool {
    has_only(value, &["selector", "source_stream_ref", "revision", "value"])
        && is_selector(&value["selector"])
        && is_scope_ref(&value["source_stream_ref"])
        && has_only(&value["revision"], &["commit_id", "stream_position"])
        && is_digest_id("realm_commit", text(&value["revision"]["commit_id"]))
        && is_payload(&value["value"])
}

fn has_only(value: &Value, names: &[&str]) -> bool {
    value.as_object().is_some_and(|fields| {
        fields.len() == names.len() && names.iter().all(|name| fields.contains_key(*name))
    })
}

/// Whether a receipt is sent and whether it is displayed, from what the caller has verified.
pub fn decide(facts: &Value) -> (bool, bool) {
    let holds = |name: &str| facts[name] == true;
    let scope = &facts["scope_ref"];
    let is_verified =
        ["basis_verified", "complete", "scope_authorized", "target_verified"].into_iter().all(holds)
            && ["signal_scope_ref", "target_scope_ref", "basis_scope_ref"]
                .iter()
                .all(|name| facts[name] == *scope);
    let selector = json!({"kind": SELECTOR_KIND, "scope_ref": scope});
    let rows: Vec<_> = facts["policies"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|row| row["selector"] == selector)
        .collect();
    let policy = match (is_verified, text(&facts["current_status"]), &rows[..]) {
        (true, "never_written", []) if is_scope_ref(scope) => &Value::Null,
        (true, "present", [row]) if is_row(row) && row["source_stream_ref"] == *scope => &row["value"],
        _ => return (false, false),
    };
    let send = match text(&policy["disclosure"]) {
        "required" => true,
        "disabled" => false,
        _ => holds("sender_preference"),
    };
    let is_allowed = may_show(policy, facts["viewer"] == facts["target_author"], holds("viewer_member"));
    (send, is_allowed && holds("viewer_observer") && holds("display_preference"))
}

fn may_show(policy: &Value, is_author: bool, is_member: bool) -> bool {
    policy["disclosure"] != "disabled"
        && match text(&policy["visibility"]) {
            "public" => true,
            "private" => is_author,
            _ => is_member,
        }
}

/// Whether a member is shown one reader's receipt. One that a write forbids never comes back.
pub struct Indicator {
    is_author: bool,
    is_allowed: bool,
    pub is_shown: bool,
}

impl Indicator {
    pub fn new(is_author: bool) -> Self {
        Self { is_author, is_allowed: false, is_shown: false }
    }

    /// A write replaces the whole policy. An invalid one changes nothing.
    pub fn write(&mut self, payload: &Value) {
        if is_payload(payload) {
            self.is_allowed = may_show(payload, self.is_author, true);
            self.is_shown &= self.is_allowed;
        }
    }

    pub fn receive(&mut self) {
        self.is_shown = self.is_allowed;
    }
}
