//! `binspect version`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use super::console::{Console, Status};
use super::format::{FormatArgs, Formats};
use super::inputs::TreeArgs;
use super::known_answers::{KnownAnswers, SharedAnswer};
use crate::components::{self, Component};
use crate::container::ar;
use crate::debug::DebugFinder;
use crate::report::version::{census::Census, csv, go_json, json, text::VersionText};
use crate::scan::{self, Found, Mention, Origin};
use crate::toolchain::{self, DebugLookup, Description, Summary};

const UNKNOWN: &str = "unknown";

/// Name the toolchain that built each binary
///
/// Folders are walked, and files are recognised by their content. With no path, print binspect's own version.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  binspect version dist/
  binspect version --explain /usr/bin/ls
  binspect version --summary /usr
  binspect version --debug-dir /usr/lib/debug /usr/bin
  binspect version --components -z dist/
  binspect version --toolchain go -m ~/go/bin
  binspect version -m -json app    # Go's spelling of --format go-json
  find . -newer stamp -print0 | binspect version --json --files-from -")]
pub struct Args {
    /// Also print embedded modules and build settings
    #[arg(short, long)]
    modules: bool,

    /// Also name the files that were passed over, on standard error
    #[arg(short, long)]
    verbose: bool,

    /// Open the packages that a walk meets
    #[arg(short = 'z', long)]
    packages: bool,

    /// Pass over symbolic links
    #[arg(long)]
    no_links: bool,

    /// List every tool with the evidence for it
    #[arg(long)]
    explain: bool,

    /// Also list the C libraries and crates that are compiled in
    #[arg(long)]
    components: bool,

    /// Also read separate debug files, from this folder or package; may be repeated
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,

    /// Print counts by toolchain and version, and the oldest of each, in place of a line a file
    #[arg(long, conflicts_with_all = ["modules", "explain", "components"])]
    summary: bool,

    /// Report only binaries of which this compiler built a part; may be repeated
    #[arg(long, value_name = "NAME", ignore_case = true, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(toolchain::compiler_names().chain([UNKNOWN])))]
    toolchain: Vec<String>,

    #[command(flatten)]
    format: FormatArgs<VersionFormat>,

    #[command(flatten)]
    tree: TreeArgs,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum VersionFormat {
    #[default]
    Text,
    Json,
    GoJson,
    Csv,
}

impl Formats for VersionFormat {
    const JSON: Self = Self::Json;
}

/// Translates Go's `-json`, which would otherwise be read as `-j son`.
pub fn respell_go_flags(mut args: Vec<OsString>) -> Vec<OsString> {
    let flags = args.iter_mut().take_while(|arg| *arg != "--").skip_while(|arg| *arg != "version");
    flags.filter(|arg| *arg == "-json").for_each(|arg| *arg = "--format=go-json".into());
    args
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    let format = args.format.get();
    if args.tree.is_empty() {
        let has_flags = args.modules
            || args.verbose
            || args.packages
            || args.explain
            || args.components
            || args.summary
            || !args.debug_dir.is_empty()
            || !args.toolchain.is_empty();
        ensure!(
            !has_flags && format == VersionFormat::Text,
            "these options need a path to inspect"
        );
        return Ok(writeln!(console.out, "binspect {}", env!("CARGO_PKG_VERSION"))?);
    }
    ensure!(
        !args.components || format != VersionFormat::GoJson,
        "Go's JSON has no place for --components"
    );
    ensure!(
        !args.summary || matches!(format, VersionFormat::Text | VersionFormat::Json),
        "--summary is printed as text or JSON"
    );
    let options = scan::Options {
        open_packages: args.packages,
        report_skipped: args.verbose,
        no_links: args.no_links,
        finds_bitcode: true,
        ..args.tree.options()?
    };
    // Without the flag no other file is opened, so an answer does not depend on the host.
    let finder = if args.debug_dir.is_empty() {
        None
    } else {
        Some(DebugFinder::new(&args.debug_dir, args.tree.options()?)?)
    };
    if format == VersionFormat::Csv {
        csv::write_header(&mut console.out, if args.components { &["components"] } else { &[] })?;
    }
    let memo = KnownAnswers::new();
    let inspect = |found: Found| {
        let read = || FileAnswer::read(&found, &args, finder.as_ref());
        // A debug file and a thin archive's members are found by the path, which links do not share.
        let goes_by_path = finder.is_some() || ar::is_thin(&found.source);
        let answer =
            if goes_by_path { SharedAnswer::ready(read()) } else { memo.answer(&found, read) };
        (answer, found.origin, found.mention)
    };
    let mut census = Census::default();
    args.tree.scan(&options, inspect, |event| {
        let Some((answer, origin, mention)) = console.binary_of(event)? else { return Ok(()) };
        answer.with(|answer| match answer {
            None => console.damage(&origin, [scan::INTERNAL_ERROR]),
            Some(answer) if args.summary => count(&args, console, &origin, answer, &mut census),
            Some(answer) => report(&args, console, &origin, mention, answer),
        })
    })?;
    // The process is about to end, and freeing the answers one by one would keep it waiting.
    std::mem::forget(memo);
    if args.summary && format == VersionFormat::Json {
        census.write_json(&mut console.out)?;
    } else if args.summary {
        census.write_text(&mut console.out, &console.palette)?;
    }
    Ok(())
}

/// All that is said of one file.
struct FileAnswer {
    description: Description,
    /// By the positions of the description's summaries. Empty without `--components`.
    components: Vec<Vec<Component>>,
}

impl FileAnswer {
    fn read(found: &Found, args: &Args, finder: Option<&DebugFinder>) -> Self {
        let lookup = finder.map(|finder| DebugLookup { finder, origin: &found.origin });
        let describe = || toolchain::describe(&found.source, lookup);
        if !args.components {
            return Self { description: describe(), components: Vec::new() };
        }
        let (mut description, components) = components::describe(&found.source);
        if lookup.is_some() {
            let with_debug_file = describe();
            description.summaries = with_debug_file.summaries;
            let warnings = with_debug_file.warnings.into_iter();
            let further =
                Vec::from_iter(warnings.filter(|new| !description.warnings.contains(new)));
            description.warnings.extend(further);
        }
        Self { description, components }
    }
}

impl Args {
    /// Whether `--toolchain` and the format let this summary be shown.
    fn selects(&self, summary: &Summary) -> bool {
        if self.format.get() == VersionFormat::GoJson && summary.identity.go.is_none() {
            return false;
        }
        let is_named =
            |name: &str| self.toolchain.iter().any(|wanted| wanted.eq_ignore_ascii_case(name));
        self.toolchain.is_empty()
            || summary.toolchains.iter().any(|tool| is_named(&tool.name))
            || summary.toolchains.is_empty() && is_named(UNKNOWN)
    }
}

fn count(
    args: &Args,
    console: &mut Console,
    origin: &Origin,
    answer: &FileAnswer,
    census: &mut Census,
) -> io::Result<()> {
    let Description { summaries, warnings } = &answer.description;
    for summary in summaries.iter().filter(|summary| args.selects(summary)) {
        census.add(origin, summary);
    }
    console.damage(origin, warnings)
}

fn report(
    args: &Args,
    console: &mut Console,
    origin: &Origin,
    mention: Mention,
    answer: &FileAnswer,
) -> io::Result<()> {
    let summaries = &answer.description.summaries;
    let mut selected = Vec::new();
    for (position, summary) in summaries.iter().enumerate() {
        if args.selects(summary) {
            selected.push((summary, answer.components.get(position).map(Vec::as_slice)));
        }
    }
    let is_named = mention == Mention::Named && origin.member.is_none();
    if !selected.is_empty() {
        write_slices(args, console, origin, &selected)?;
    } else if !summaries.is_empty() && (is_named || args.verbose) {
        let compiler = summaries.iter().find_map(|summary| summary.toolchains.first());
        let name = compiler.map_or(UNKNOWN, |tool| &tool.name);
        let status = if is_named { Status::No } else { Status::AllWell };
        console.message(status, origin, format_args!("not selected: the toolchain is {name}"))?;
    }
    console.damage(origin, &answer.description.warnings)
}

fn write_slices(
    args: &Args,
    console: &mut Console,
    origin: &Origin,
    slices: &[(&Summary, Option<&[Component]>)],
) -> io::Result<()> {
    let out = &mut console.out;
    let summaries: Vec<&Summary> = slices.iter().map(|(summary, _)| *summary).collect();
    match args.format.get() {
        VersionFormat::Text => {
            let palette = console.palette;
            let text =
                VersionText { palette, with_modules: args.modules, with_evidence: args.explain };
            text.write(out, origin, &summaries)?;
            text.write_components(out, slices.iter().filter_map(|(_, found)| *found).flatten())
        }
        VersionFormat::Json => {
            slices.iter().try_for_each(|(summary, found)| json::write(out, origin, summary, *found))
        }
        VersionFormat::Csv => {
            slices.iter().try_for_each(|(summary, found)| csv::write(out, origin, summary, *found))
        }
        VersionFormat::GoJson => go_json::write(out, &summaries),
    }
}
