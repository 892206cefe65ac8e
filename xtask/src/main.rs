//! Maintenance tasks: `cargo xtask --help`.

mod conformance;
mod fixtures;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    Conformance(conformance::Args),
    Fixtures(fixtures::Args),
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Conformance(args) => conformance::run(args, &shell),
        Task::Fixtures(args) => fixtures::run(args, &shell),
    }
}
