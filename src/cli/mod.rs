//! The command line. Each command has a file with its arguments and a `run` function.

mod audit;
mod ci_log;
mod console;
mod deps;
mod diff;
mod format;
mod graph;
mod heap;
mod inputs;
mod known_answers;
mod lines;
mod link;
mod output;
mod parts;
mod refs;
mod relocs;
mod sbom;
mod size;
mod symbols;
mod version;
mod why;

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ColorChoice, Parser, Subcommand};

use crate::model::terminal_text;
use crate::scan::{Starter, start_threads};
use console::{Console, Status};

/// Inspects built binaries without running them.
#[derive(Parser)]
#[command(name = "binspect", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "Common options")]
    jobs: Option<NonZeroUsize>,

    /// When to colour the output
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value_t,
        ignore_case = true,
        help_heading = "Common options"
    )]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Version(version::Args),
    Relocs(relocs::Args),
    Symbols(symbols::Args),
    Deps(deps::Args),
    Refs(refs::Args),
    Why(why::Args),
    Size(size::Args),
    Link(link::Args),
    Audit(audit::Args),
    Diff(diff::Args),
    Sbom(sbom::Args),
}

/// The definition of the command line, from which man pages and shell completions are made.
pub fn command() -> clap::Command {
    <Cli as clap::CommandFactory>::command()
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    run_with(std::env::args_os().collect())
}

/// The same for any arguments, the first of which is the program's name.
pub(crate) fn run_with(args: Vec<OsString>) -> ExitCode {
    let cli = Cli::parse_from(version::respell_go_flags(args));
    let mut console = Console::new(cli.color);
    let outcome = dispatch(cli, &mut console);
    let finished = console.finish();
    match outcome.and(finished.map_err(Into::into)) {
        Err(error) if !is_closed_pipe(&error) => {
            // A path may hold anything, and only a policy's excerpt needs its lines.
            let message = format!("{error:#}");
            let lines: Vec<_> =
                message.lines().map(|line| terminal_text(line.as_bytes())).collect();
            console::print_error(&lines.join("\n"));
            ExitCode::from(Status::Trouble as u8)
        }
        _ => ExitCode::from(console.status as u8),
    }
}

fn dispatch(cli: Cli, console: &mut Console) -> Result<()> {
    let starter =
        if matches!(cli.command, Command::Relocs(_)) { Starter::Works } else { Starter::Waits };
    start_threads(cli.jobs, starter)?;
    if matches!(cli.command, Command::Relocs(_) | Command::Version(_)) {
        heap::prefer_huge_pages();
    }
    match cli.command {
        Command::Version(args) => version::run(args, console),
        Command::Relocs(args) => relocs::run(args, console),
        Command::Symbols(args) => symbols::run(args, console),
        Command::Deps(args) => deps::run(args, console),
        Command::Refs(args) => refs::run(args, console),
        Command::Why(args) => why::run(args, console),
        Command::Size(args) => size::run(args, console),
        Command::Link(args) => link::run(args, console),
        Command::Audit(args) => audit::run(args, console),
        Command::Diff(args) => diff::run(args, console),
        Command::Sbom(args) => sbom::run(args, console),
    }
}

/// A reader that has seen enough, such as `head`, is no fault.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_arguments_clash() {
        super::command().debug_assert();
    }
}
