//! Rewrites the generated docs. The tests that compare them with the source do the work.

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn run(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo test --workspace --locked generated")
        .env("SNAPSHOTS", "overwrite")
        .env("TRYCMD", "overwrite")
        .run()?)
}
