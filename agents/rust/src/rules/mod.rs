//! readproof's sample rules, which stand in your SDK's place. They are not Arkret's SDK.

pub mod encoding;
pub mod merge;
pub mod policy;
pub mod proofs;
pub mod sequence;
pub mod signals;
pub mod sync;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
