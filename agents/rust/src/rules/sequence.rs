//! A Signal's `payload_sequence`, which rises for each actor, device and scope, and its nonce.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Numbers are reserved a block at a time, so that a restart skips the rest and never repeats one.
pub struct Allocator {
    first: u64,
    block_size: u64,
    /// What is left of each scope's block. Only its end outlives a restart.
    blocks: HashMap<String, Range<u64>>,
}

impl Allocator {
    pub fn new(first: u64, block_size: u64) -> Self {
        Self { first, block_size, blocks: HashMap::new() }
    }

    pub fn take(&mut self, scope: &str) -> u64 {
        let block = self.blocks.entry(scope.to_owned()).or_insert(self.first..self.first);
        if block.is_empty() {
            block.end += self.block_size;
        }
        block.start += 1;
        block.start - 1
    }

    pub fn restart(&mut self) {
        self.blocks.values_mut().for_each(|block| block.start = block.end);
    }
}

/// The highest number that was accepted from one sender. Gaps are fine.
#[derive(Default)]
pub struct HighWater {
    pub mark: Option<u64>,
    digests: HashSet<String>,
}

impl HighWater {
    pub fn receive(&mut self, sequence: u64, envelope_digest: &str) -> &'static str {
        if !self.digests.insert(envelope_digest.to_owned()) {
            return "signal_exact_envelope_replay";
        }
        if Some(sequence) <= self.mark {
            return "signal_payload_sequence_stale";
        }
        self.mark = Some(sequence);
        "accepted"
    }
}

/// The first ciphertext under a key and a counter binds them. Only that one may come again.
#[derive(Default)]
pub struct Nonce(Option<String>);

impl Nonce {
    pub fn receive(&mut self, ciphertext_digest: &str) -> &'static str {
        match &self.0 {
            Some(bound) if bound == ciphertext_digest => "fold",
            Some(_) => "reject",
            None => {
                self.0 = Some(ciphertext_digest.to_owned());
                "accept"
            }
        }
    }
}
