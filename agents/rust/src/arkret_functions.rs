//! The functions that `readproof vectors` calls. Each maps plain JSON onto the SDK's own rules.

use std::fmt::Display;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::rules::{encoding, merge, policy, proofs, sequence, signals, sync};

pub struct Failure {
    pub kind: &'static str,
    pub message: String,
}

/// `?` reports an error as the SDK's refusal.
impl<E: Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Failure { kind: "sdk", message: error.to_string() }
    }
}

pub fn compute(function: &str, params: &Value) -> Result<Value, Failure> {
    let param = |name: &str| Param(&params[name]);
    Ok(match function {
        "json.canonical" => json!(encoding::canonical(&params["value"])?),
        "json.digest" => {
            json!(encoding::digest(
                &(param("prefix").text()?.to_owned() + &encoding::canonical(&params["value"])?)
            ))
        }
        "json.accepts" => json!(encoding::parse(&param("hex").hex()?).is_ok()),
        "hlc.sort" => {
            let mut values = param("values").each(Param::text)?;
            values.sort();
            json!(values)
        }
        "hlc.next" => json!(merge::next_hlc(param("last").text()?, param("now").number()?)),
        "event.id" => json!(proofs::event_id(&params["event"])?),
        "event.verify" => {
            json!(proofs::verify_event(&params["event"], &param("public_key").bytes()?).is_ok())
        }
        "notification.id" => json!(proofs::notification_id(params)?),
        "cursor.merge" => {
            let arrivals = param("arrivals").each(|each| {
                let position = Param(&each.0["stream_position"]).number()?;
                Ok(merge::Cursor { cursor: &each.0["cursor"], stream: &each.0["stream_ref"], position })
            })?;
            json!(arrivals.into_iter().reduce(merge::Cursor::merge).map(|standing| standing.cursor))
        }
        "policy.valid" => json!(match param("shape").text()? {
            "payload" => policy::is_payload(&params["value"]),
            "scope_ref" => policy::is_scope_ref(&params["value"]),
            "selector" => policy::is_selector(&params["value"]),
            _ => policy::is_row(&params["value"]),
        }),
        "policy.decide" => {
            let (send, display) = policy::decide(params);
            json!({"send": send, "display": display})
        }
        "policy.update" => {
            let mut indicator = policy::Indicator::new(params["viewer"] == params["target_author"]);
            json!(param("writes").each(|write| {
                indicator.write(&write.0["payload"]);
                if write.0["new_receipt"] == true {
                    indicator.receive();
                }
                Ok(indicator.is_shown)
            })?)
        }
        "sequence.allocate" => {
            let mut allocator =
                sequence::Allocator::new(param("first").number()?, param("block_size").number()?);
            let mut numbers = Vec::new();
            for step in param("steps").each(Ok)? {
                match step.0["scope"].as_str() {
                    Some(scope) => numbers.push(allocator.take(scope).to_string()),
                    None => allocator.restart(),
                }
            }
            json!(numbers)
        }
        "sequence.receive" => {
            let mut seen = sequence::HighWater::default();
            let outcomes = param("arrivals").each(|each| {
                Ok(seen.receive(
                    Param(&each.0["payload_sequence"]).number()?,
                    Param(&each.0["envelope_digest"]).text()?,
                ))
            })?;
            json!({"outcomes": outcomes, "high_water": seen.mark.map(|mark| mark.to_string())})
        }
        "inbox.key" => json!(merge::inbox_id(param("key").text()?).is_some()),
        "inbox.valid" => json!(merge::is_inbox_entry(param("key").text()?, &params["value"])),
        "inbox.merge" => {
            json!(merge::inbox(param("key").text()?, param("arrivals").each(|each| Ok(each.0))?))
        }
        "receipt.plaintext" => json!(signals::receipt_plaintext(&params["receipt"])?),
        "signal.aad" => json!(signals::aad(&params["header"])?),
        "signal.key" => json!(hex::encode(sender_key(params)?)),
        "signal.nonce" => json!(signals::nonce(param("counter").number()?)),
        "signal.seal" => {
            json!(signals::seal(sender_key(params)?, &params["header"], param("plaintext").text()?)?)
        }
        "signal.proof" => signals::proof(
            &params["envelope"],
            &param("signing_key").bytes()?,
            param("verification_method").text()?,
        )?,
        "signal.open" => {
            json!(signals::open(sender_key(params)?, &params["envelope"], &param("public_key").bytes()?).ok())
        }
        "nonce.receive" => {
            let mut nonce = sequence::Nonce::default();
            json!(param("ciphertext_digests").each(|digest| Ok(nonce.receive(digest.text()?)))?)
        }
        "sync.continuous" => json!(sync::is_continuous(&param("commits").each(|each| Ok(each.0))?)),
        "sync.resumes" => json!(!sync::LOST_CURSOR.contains(&param("server_outcome").text()?)),
        "sync.merge" => {
            json!(param("arrivals").each(|each| Param(&each.0["stream_position"]).number())?.iter().max())
        }
        "private.takes" => json!(sync::PRIVATE_KINDS.contains(&param("event_kind").text()?)),
        "account_data.valid" => json!(sync::is_account_data_write(&params["payload"])),
        _ => return Err(Failure { kind: "unimplemented", message: function.to_owned() }),
    })
}

fn sender_key(params: &Value) -> Result<[u8; 16], Failure> {
    Ok(signals::sender_key(&Param(&params["root"]).bytes()?, Param(&params["sender_domain"]).text()?))
}

/// A part of the params. Failing to read it is the adapter's own error, and never the SDK's.
#[derive(Clone, Copy)]
struct Param<'a>(&'a Value);

impl<'a> Param<'a> {
    fn read<T>(self, wanted: &str, found: Option<T>) -> Result<T, Failure> {
        found.ok_or_else(|| Failure { kind: "adapter", message: format!("{} is not {wanted}", self.0) })
    }

    fn text(self) -> Result<&'a str, Failure> {
        self.read("text", self.0.as_str())
    }

    /// An integer, or a decimal string.
    fn number(self) -> Result<u64, Failure> {
        self.read("a u64", self.0.as_u64().or_else(|| self.0.as_str()?.parse().ok()))
    }

    fn bytes(self) -> Result<Vec<u8>, Failure> {
        self.read("base64url", BASE64_URL_SAFE_NO_PAD.decode(self.text()?).ok())
    }

    fn hex(self) -> Result<Vec<u8>, Failure> {
        self.read("hex", hex::decode(self.text()?).ok())
    }

    fn each<T>(self, read: impl FnMut(Self) -> Result<T, Failure>) -> Result<Vec<T>, Failure> {
        self.read("a list", self.0.as_array())?.iter().map(Param).map(read).collect()
    }
}
