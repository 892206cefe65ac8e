//! `binspect size`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use super::console::{Console, Status, terminal_width};
use super::format::{FormatArgs, Formats};
use super::graph::all_nodes_named;
use super::lines::{Message, index_with};
use super::parts::{FoundPart, PartArgs};
use crate::debug::{DebugFinder, DebugSources, Lines};
use crate::format::Binary;
use crate::graph::Graph;
use crate::model::{Arch, Stage};
use crate::report::size::SizeReport;
use crate::scan::{Found, Origin};
use crate::size::{Account, Accountant, Accounted, Grouping};
use crate::symbols::Index;

/// Show where a binary's bytes go, and what each symbol keeps alive
///
/// Every byte of the file is in one row. A symbol's retained size is what would be saved without it:
/// its own memory, and that of all which the roots reach only through it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  binspect size firmware.elf
  binspect size --by symbol --previous old/firmware.elf firmware.elf
  binspect size --by package --format svg app > app.svg")]
pub struct Args {
    /// A binary, a static library, or a member such as 'a.whl!/x.so'
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// What a row stands for
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "GROUPING")]
    by: Grouping,

    /// By symbol, start from this one in place of the entry point and the exports; may be repeated
    #[arg(long, value_name = "SYMBOL")]
    root: Vec<String>,

    /// An earlier build; what changed since then comes first
    #[arg(long, value_name = "OLD")]
    previous: Option<PathBuf>,

    /// How many rows the text shows; JSON has them all
    #[arg(long, value_name = "N", default_value_t = 40)]
    top: usize,

    /// Also seek debug files in this folder or package; may be repeated
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,

    #[command(flatten)]
    format: FormatArgs<SizeFormat>,

    #[command(flatten)]
    parts: PartArgs,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum SizeFormat {
    #[default]
    Text,
    Json,
    Svg,
}

impl Formats for SizeFormat {
    const JSON: Self = Self::Json;
}

/// The account of one file, or of one of its architectures.
struct Measured {
    file: Origin,
    account: Account,
}

/// Runs the command.
pub fn run(args: Args, console: &mut Console) -> Result<()> {
    ensure!(args.root.is_empty() || args.by == Grouping::Symbol, "--root is for --by symbol");
    let finder = DebugFinder::for_lines(&args.debug_dir, args.parts.open.options())?;
    let reader = SizeReader { args: &args, finder };
    let mut builds = reader.measure(&args.file, Retaining::Wanted, console)?;
    if let Some(path) = &args.previous {
        let earlier = reader.measure(path, Retaining::Skipped, console)?;
        compare(&mut builds, &earlier, path, console)?;
    }
    ensure!(
        args.format.get() != SizeFormat::Svg || builds.len() <= 1,
        "a picture shows one binary, and {} holds {}; name a member, or give --arch",
        args.file.display(),
        builds.len()
    );
    for build in &builds {
        write(&args, build, builds.len() > 1, console)?;
        for doubt in &build.account.doubts {
            console.message(Status::Trouble, &build.file, doubt)?;
        }
    }
    Ok(())
}

fn write(args: &Args, build: &Measured, has_title: bool, console: &mut Console) -> io::Result<()> {
    let Measured { file, account } = build;
    let palette = console.palette;
    let report = SizeReport { account, palette, demangles: !args.parts.no_demangle };
    match args.format.get() {
        SizeFormat::Json => report.write_json(&mut console.out, file),
        SizeFormat::Svg => report.write_svg(&mut console.out, file),
        SizeFormat::Text => {
            if has_title {
                let heading = palette.heading;
                writeln!(console.out, "\n{heading}{file} ({}):{heading:#}", account.arch.name())?;
            }
            report.write_text(&mut console.out, args.top, terminal_width())
        }
    }
}

/// The slices of universal files are paired by their architectures.
fn compare(
    builds: &mut [Measured],
    earlier: &[Measured],
    earlier_path: &Path,
    console: &mut Console,
) -> Result<()> {
    let is_one_to_one = builds.len() == 1 && earlier.len() == 1;
    for Measured { file, account } in builds {
        let mut partners =
            earlier.iter().filter(|old| is_one_to_one || old.account.arch == account.arch);
        let (Some(old), None) = (partners.next(), partners.next()) else {
            bail!(
                "{} does not hold exactly one binary for {}; name a member, or use binspect diff",
                earlier_path.display(),
                account.arch.name()
            );
        };
        if old.account.has_local_names != account.has_local_names {
            let message = "only one of the two builds is stripped, so most names seem new or gone";
            console.message(Status::AllWell, &file, message)?;
        }
        account.compare_with(&old.account);
    }
    Ok(())
}

/// Whether the graph is read. An earlier build needs none.
#[derive(Clone, Copy, PartialEq)]
enum Retaining {
    Wanted,
    Skipped,
}

struct SizeReader<'a> {
    args: &'a Args,
    finder: DebugFinder,
}

impl SizeReader<'_> {
    fn measure(
        &self,
        path: &Path,
        retaining: Retaining,
        console: &mut Console,
    ) -> Result<Vec<Measured>> {
        let mut accountants = Vec::new();
        self.args.parts.open.for_each_binary(&[path.to_owned()], console, |console, found| {
            let by_arch = self.read_file(&found, retaining, console)?;
            accountants.extend(by_arch.into_values().map(|one| (found.origin.clone(), one)));
            Ok(())
        })?;
        let roots = &self.args.root;
        let find_roots = |graph: &Graph| all_nodes_named(graph, roots);
        let is_all_read = console.status == Status::AllWell;
        let mut builds = Vec::new();
        for (file, accountant) in accountants {
            builds.push(Measured {
                file,
                account: accountant.finish(roots, is_all_read, find_roots)?,
            });
        }
        Ok(builds)
    }

    fn read_file(
        &self,
        found: &Found,
        retaining: Retaining,
        console: &mut Console,
    ) -> io::Result<BTreeMap<Arch, Accountant>> {
        let mut by_arch = BTreeMap::new();
        let mut outside_parts = found.source.size();
        self.args.parts.for_each_part(found, console, |console, part| {
            let binary = match Binary::parse(&part.source) {
                Ok(binary) => binary,
                Err(cause) => return console.damage(&part.origin, [cause]),
            };
            outside_parts = outside_parts.saturating_sub(part.source.size());
            let new_accountant = || Accountant::new(self.args.by, binary.arch);
            let accountant = by_arch.entry(binary.arch).or_insert_with(new_accountant);
            if self.args.by == Grouping::Section {
                accountant.add_sections(&part.origin, &binary);
            } else {
                self.add_named(accountant, &part, &binary, retaining, console)?;
            }
            console.damage(&part.origin, binary.take_warnings())
        })?;
        if !self.args.parts.picks_an_arch()
            && let Some(first) = by_arch.values_mut().next()
        {
            first.add_container(outside_parts);
        }
        Ok(by_arch)
    }

    fn add_named(
        &self,
        accountant: &mut Accountant,
        part: &FoundPart,
        binary: &Binary<'_>,
        retaining: Retaining,
        console: &mut Console,
    ) -> io::Result<()> {
        let origin = &part.origin;
        let wants_graph = self.args.by == Grouping::Symbol && retaining == Retaining::Wanted;
        let stage = if wants_graph { Stage::Link } else { Stage::Load };
        let sources = DebugSources::find(binary, origin, &self.finder);
        let index =
            index_with(&sources, binary, |file| Index::with_debug_file(binary, Some(stage), file));
        let wants_lines = self.args.by == Grouping::Source;
        let lines = wants_lines.then(|| Lines::new(binary, &index.relocations, &sources));
        let has_local_names = accountant.add_named(&Accounted {
            origin,
            index: &index,
            lines: lines.as_ref(),
            wants_graph,
        });
        if !has_local_names && !wants_lines {
            let message = format!("it is stripped of its names, and {}", sources.why_no_names());
            console.message(Status::AllWell, origin, message)?;
        }
        for message in sources.take_notes().into_iter().map(Message::from) {
            console.message(message.status, origin, message.text)?;
        }
        Ok(())
    }
}
