//! `binspect refs`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::console::Console;
use super::inputs::OpenArgs;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    open: OpenArgs,
}

pub fn run(_: Args, _: &mut Console) -> Result<()> {
    bail!("refs is not implemented")
}
