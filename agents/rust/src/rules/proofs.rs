//! Ids that are derived from content, and detached Ed25519 signatures.

use ed25519_compact::{KeyPair, PublicKey, Seed, Signature};
use serde_json::{Value, json};

use super::Result;
use super::encoding::{base64url, canonical, digest, digest_id, from_base64url, joined, only, text, without};

/// `{"alg":"Ed25519"}` in base64url.
const HEADER: &str = "eyJhbGciOiJFZDI1NTE5In0";

pub fn sign(seed: &[u8], binding: &Value) -> Result<String> {
    let key = KeyPair::from_seed(Seed::new(seed.try_into()?)).sk;
    Ok(format!("{HEADER}..{}", base64url(key.sign(signing_input(binding)?, None))))
}

pub fn verify(public_key: &[u8], binding: &Value, jws: &str) -> Result<()> {
    let Some((HEADER, signature)) = jws.split_once("..") else {
        return Err("not a detached Ed25519 JWS".into());
    };
    let signature = Signature::new(from_base64url(signature)?[..].try_into()?);
    let key = PublicKey::new(public_key.try_into()?);
    Ok(key.verify(signing_input(binding)?, &signature).map_err(|error| error.to_string())?)
}

fn signing_input(binding: &Value) -> Result<String> {
    Ok(format!("{HEADER}.{}", base64url(canonical(binding)?)))
}

pub fn notification_id(preimage: &Value) -> Result<String> {
    let content = format!("ak.notification-projection.v1\n{}", canonical(preimage)?);
    Ok(digest_id("notification_projection", &content))
}

pub fn event_id(event: &Value) -> Result<String> {
    Ok(digest_id("event", &event_content(event)?))
}

fn event_content(event: &Value) -> Result<String> {
    canonical(&without(event, &["event_id", "producer_proof", "unsigned"]))
}

/// The caller has resolved the proof's verification method to `public_key`.
pub fn verify_event(event: &Value, public_key: &[u8]) -> Result<()> {
    let proof = &event["producer_proof"];
    if event["event_id"] != event_id(event)? || proof["event_digest"] != digest(&event_content(event)?) {
        return Err("the event's id or digest is not that of its content".into());
    }
    let binding = joined(&[
        json!({"context": "ak.event_proof.v1", "actor_id": event["actor_id"]}),
        only(proof, &["created_at", "event_digest", "verification_method"]),
        only(proof, &["audience", "domain", "signer_resolution_evidence_ref"]),
    ]);
    verify(public_key, &binding, text(&proof["jws"]))
}
