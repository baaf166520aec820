//! Sealing and signing a Signal (sync/signal.md 1).

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes128Gcm, KeyInit};
use hmac_sha256::HKDF;
use serde_json::{Value, json};

use super::encoding::{base64url, canonical, digest, from_base64url, joined, only, text, without};
use super::{Result, proofs};

pub fn receipt_plaintext(receipt: &Value) -> Result<String> {
    canonical(&joined(&[json!({"kind": "ak.receipt.read"}), receipt.clone()]))
}

/// Each field enters as it is on the wire, so `epoch` stays a decimal string.
pub fn aad(envelope: &Value) -> Result<String> {
    let header = joined(&[envelope.clone(), envelope["encrypted_payload"].clone()]);
    canonical(&without(&header, &["encrypted_payload", "ciphertext", "proof"]))
}

/// MLS's ExpandWithLabel, for AES-128-GCM.
pub fn sender_key(root: &[u8], sender_domain: &str) -> [u8; 16] {
    let mut key = [0; 16];
    HKDF::expand(
        &mut key,
        root,
        [vec![0, 16], with_length("MLS 1.0 ak.signal-v1"), with_length(sender_domain)].concat(),
    );
    key
}

/// MLS writes a length from 64 in two bytes.
fn with_length(data: &str) -> Vec<u8> {
    let [high, low] = (data.len() as u16).to_be_bytes();
    let length = if data.len() < 64 { vec![low] } else { vec![0x40 | high, low] };
    [&length, data.as_bytes()].concat()
}

pub fn nonce(counter: u64) -> String {
    base64url(&u128::from(counter).to_be_bytes()[4..])
}

fn nonce_of(envelope: &Value) -> Result<[u8; 12]> {
    Ok(from_base64url(text(&envelope["encrypted_payload"]["nonce"]))?[..].try_into()?)
}

pub fn seal(key: [u8; 16], header: &Value, plaintext: &str) -> Result<String> {
    let aad = aad(header)?;
    let payload = Payload { msg: plaintext.as_bytes(), aad: aad.as_bytes() };
    let sealed = Aes128Gcm::new(&key.into()).encrypt(&nonce_of(header)?.into(), payload);
    Ok(base64url(sealed.or(Err("the plaintext is too long"))?))
}

/// The caller has resolved the proof's verification method to `public_key`.
pub fn open(key: [u8; 16], envelope: &Value, public_key: &[u8]) -> Result<String> {
    proofs::verify(public_key, &binding(envelope, &envelope["proof"])?, text(&envelope["proof"]["jws"]))?;
    let (aad, sealed) = (aad(envelope)?, from_base64url(text(&envelope["encrypted_payload"]["ciphertext"]))?);
    let payload = Payload { msg: &sealed, aad: aad.as_bytes() };
    let opened = Aes128Gcm::new(&key.into()).decrypt(&nonce_of(envelope)?.into(), payload);
    Ok(String::from_utf8(opened.or(Err("the ciphertext does not open"))?)?)
}

pub fn proof(envelope: &Value, seed: &[u8], verification_method: &str) -> Result<Value> {
    let binding = binding(envelope, &json!({"verification_method": verification_method}))?;
    let signed = json!({"kind": "detached_jws", "jws": proofs::sign(seed, &binding)?});
    Ok(joined(&[signed, only(&binding, &["verification_method", "envelope_digest"])]))
}

fn binding(envelope: &Value, proof: &Value) -> Result<Value> {
    let digest = digest(&canonical(&without(envelope, &["proof"]))?);
    Ok(joined(&[
        json!({"context": "ak.signal_proof.v1", "created_at": envelope["sent_at"], "envelope_digest": digest}),
        only(envelope, &["sender_actor_id", "sender_device_id"]),
        only(proof, &["verification_method", "audience", "domain"]),
    ]))
}
