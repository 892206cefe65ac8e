//! Maintenance tasks: `cargo xtask --help`.

mod bench;
mod conformance;
mod fixtures;
mod rustc_commits;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    Bench(bench::Args),
    Conformance(conformance::Args),
    Fixtures(fixtures::Args),
    RustcCommits(rustc_commits::Args),
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Bench(args) => bench::run(args, &shell),
        Task::Conformance(args) => conformance::run(args, &shell),
        Task::Fixtures(args) => fixtures::run(args, &shell),
        Task::RustcCommits(args) => rustc_commits::run(args, &shell),
    }
}
