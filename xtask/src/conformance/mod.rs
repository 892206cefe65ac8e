//! Compares computed relocations with what real linkers write.

use anyhow::{Result, bail};
use xshell::Shell;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, _: &Shell) -> Result<()> {
    bail!("conformance is not implemented")
}
