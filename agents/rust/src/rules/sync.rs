//! Following the account stream, and writing account data.

use serde_json::Value;

/// After these, the client drops its cursor and asks for a baseline. After any other outcome it resumes.
pub const LOST_CURSOR: [&str; 3] = ["cursor_expired", "cursor_integrity_invalid", "cursor_unrecognized"];

/// All that the actor-private submit takes. Read cursors and account data have operations of their own.
pub const PRIVATE_KINDS: [&str; 4] =
    ["ak.device.push_route", "ak.agent.action_request", "ak.agent.action_reject", "ak.agent.draft.propose"];

pub fn is_continuous(commits: &[&Value]) -> bool {
    commits.iter().zip(commits.iter().skip(1)).all(|(earlier, later)| {
        earlier["stream_position"].as_u64().is_some_and(|position| later["stream_position"] == position + 1)
            && later["previous_commit_ref"] == earlier["commit_id"]
    })
}

/// Every write is a compare-and-set, so it names the revision that it replaces.
pub fn is_account_data_write(payload: &Value) -> bool {
    payload["key"].is_string() && payload["expected_server_revision"].is_u64()
}
