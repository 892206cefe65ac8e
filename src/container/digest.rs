//! The checksums that rpm and images keep apart from the data.

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::source::Source;

pub fn check_sha256(source: &Source, expected_hex: &[u8]) -> Result<()> {
    let mut hasher = Sha256::new();
    source.scan(source.whole(), 0, |_, chunk| hasher.update(chunk))?;
    ensure!(
        hex::encode(hasher.finalize()).as_bytes().eq_ignore_ascii_case(expected_hex),
        "the SHA-256 checksum does not match"
    );
    Ok(())
}
