//! Canonical JSON and digests. Arkret's JSON is RFC 8785's, with safe integers as its only numbers.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac_sha256::Hash;
use serde_json::Value;

use super::Result;

pub fn canonical(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(canonical).collect::<Result<Vec<_>>>()?.join(","))
        }
        Value::Object(members) => {
            let mut sorted: Vec<_> = members.iter().collect();
            sorted.sort_by(|one, other| one.0.encode_utf16().cmp(other.0.encode_utf16()));
            let texts = sorted
                .iter()
                .map(|(name, item)| Ok(format!("{}:{}", Value::from(name.as_str()), canonical(item)?)));
            format!("{{{}}}", texts.collect::<Result<Vec<_>>>()?.join(","))
        }
        Value::Number(number) if number.as_i64().is_none_or(|whole| whole.unsigned_abs() >= 1 << 53) => {
            return Err(format!("{number} is not a safe integer").into());
        }
        _ => value.to_string(),
    })
}

/// Takes only canonical bytes, which rules out a key that comes twice.
pub fn parse(data: &[u8]) -> Result<Value> {
    let value = serde_json::from_slice(data)?;
    if canonical(&value)?.as_bytes() == data { Ok(value) } else { Err("the JSON is not canonical".into()) }
}

pub fn without(value: &Value, names: &[&str]) -> Value {
    members(value).filter(|(name, _)| !names.contains(&name.as_str())).collect()
}

pub fn only(value: &Value, names: &[&str]) -> Value {
    members(value).filter(|(name, _)| names.contains(&name.as_str())).collect()
}

pub fn joined(objects: &[Value]) -> Value {
    objects.iter().flat_map(members).collect()
}

fn members(value: &Value) -> impl Iterator<Item = (String, Value)> + use<> {
    value.as_object().cloned().into_iter().flatten()
}

/// Empty if the value is not a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn base64url(data: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(data)
}

pub fn from_base64url(text: &str) -> Result<Vec<u8>> {
    Ok(BASE64_URL_SAFE_NO_PAD.decode(text)?)
}

pub fn digest(content: &str) -> String {
    format!("sha256:{}", hex::encode(Hash::hash(content.as_bytes())))
}

pub fn digest_id(kind: &str, content: &str) -> String {
    format!("ak:{kind}:{}", base64url([&[1][..], &Hash::hash(content.as_bytes())].concat()))
}

pub fn is_digest_id(kind: &str, id: &str) -> bool {
    id.strip_prefix(&format!("ak:{kind}:"))
        .is_some_and(|token| from_base64url(token).is_ok_and(|data| data.len() == 33))
}
