//! Hashes and random tokens, in hexadecimal.

use aws_lc_rs::digest::{SHA256, digest};

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A secret that needs no escaping anywhere.
pub fn random_token() -> anyhow::Result<String> {
    let mut bytes = [0; 20];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| anyhow::anyhow!("the system gives no random numbers"))?;
    Ok(hex(&bytes))
}

/// A short hash of a text, to tell later whether it has changed. Hashes are stored, so this must not change.
pub fn fingerprint(text: &str) -> String {
    hex(&digest(&SHA256, text.as_bytes()).as_ref()[..8])
}
